#include "replay/fleet.h"

#include "base/must.h"
#include "replay/drivers.h"

#include <ctype.h>
#include <fcntl.h>
#include <unistd.h>

void fleet_open(struct fleet *fleet, struct reader *reader)
{
    struct drivers found = drivers_find();
    *fleet = (struct fleet){.reader = reader,
                            .edits = memory_file("edits"),
                            .drivers = NEW_ARRAY(struct driver, found.count),
                            .driver_count = found.count};
    fcntl(fleet->edits, F_SETFL, 0);
    if (reader)
        reader_annex(reader, fleet->edits);
    for (size_t i = 0; i < found.count; i++)
        fleet->drivers[i].library = COPY(found.libraries[i]);
    drivers_free(&found);
}

void fleet_close(struct fleet *fleet)
{
    for (struct driver *driver = fleet->drivers; driver < fleet->drivers + fleet->driver_count; driver++) {
        worker_free(driver->spare);
        record_free(driver->offer);
        free(driver->library);
        free(driver->trouble);
        free(driver->targets);
    }
    if (fleet->reader)
        reader_unannex(fleet->reader, ANNEX_EDITS);
    writer_destroy(fleet->edits_writer);
    close(fleet->edits);
    free(fleet->drivers);
    free(fleet->targets);
}

static void start_asking(struct fleet *fleet, struct driver *driver)
{
    struct failure why;
    struct worker_plan plan = {driver->library, fleet->reader ? reader_descriptor(fleet->reader) : 0,
                               fleet->edits, driver->variables, nullptr};
    if (!driver->asked && !driver->spare && !(driver->spare = worker_start(&plan, &why))) {
        driver->trouble = COPY(why.text);
        driver->asked = true;
    }
}

static void ask(struct fleet *fleet, struct driver *driver)
{
    struct failure why;
    start_asking(fleet, driver);
    if (driver->asked)
        return;
    bool greeted = worker_greet(driver->spare, &why);
    const Work__Hello *offer = driver->offer = greeted ? message_copy(driver->spare->hello) : nullptr;
    for (uint32_t p = 0; offer && p < offer->n_platforms; p++)
        for (uint32_t d = 0; d < offer->platforms[p]->n_devices; d++)
            APPEND(driver->targets, driver->target_count,
                   (struct target){driver, p, d, 0, offer->platforms[p]->devices[d]});
    if ((driver->asked = driver->target_count))
        return;
    worker_free(driver->spare);
    driver->spare = nullptr;
    /* Rusticl offers its CPU device only when asked to. */
    if (strcasestr(driver->library, "rusticl") && !getenv("RUSTICL_ENABLE") && !*driver->variables) {
        record_free(driver->offer);
        *driver->variables = "RUSTICL_ENABLE=llvmpipe";
        ask(fleet, driver);
        return;
    }
    driver->asked = true;
    driver->trouble = COPY(!offer               ? why.text
                           : offer->n_platforms ? "it has no device"
                                                : "it does not load, or has no platform");
}

bool fleet_ask_all(struct fleet *fleet, struct failure *why)
{
    if (fleet->count)
        return true;
    for (size_t i = 0; i < fleet->driver_count; i++)
        start_asking(fleet, &fleet->drivers[i]);
    size_t platforms = 0;
    for (struct driver *driver = fleet->drivers; driver < fleet->drivers + fleet->driver_count; driver++) {
        ask(fleet, driver);
        for (struct target *target = driver->targets; target < driver->targets + driver->target_count;
             target++) {
            platforms += target->device == 0;
            target->platform_number = platforms - 1;
            APPEND(fleet->targets, fleet->count, target);
        }
    }
    if (!fleet->driver_count)
        return FAIL(
            why, "no OpenCL driver is installed; for one that runs on the CPU: apt install pocl-opencl-icd");
    return fleet->count || FAIL(why,
                                "no OpenCL device was found (%s: %s); for one that runs on the CPU: apt "
                                "install pocl-opencl-icd",
                                fleet->drivers->library, fleet->drivers->trouble);
}

const char *device_nickname(const Cap__Device *device)
{
    static const char *const nicknames[] = {"pocl",   "oclgrind", "rusticl", "clover",
                                            "nvidia", "intel",    "amd",     "arm"};
    for (size_t i = 0; i < COUNT(nicknames); i++)
        if (strcasestr(device->platform_name, nicknames[i]) ||
            strcasestr(device->platform_vendor, nicknames[i]))
            return nicknames[i];
    return device->platform_name;
}

static bool part_matches(const char *part, size_t number, const char *name, const char *vendor)
{
    if (*part && strspn(part, "0123456789") == strlen(part))
        return strtoull(part, nullptr, 10) == number;
    return strcasestr(name, part) || strcasestr(vendor, part);
}

/* With `anywhere`, a lone word may name the device instead of the platform. */
static bool selects(const char *selector, const struct target *target, bool anywhere)
{
    const Cap__Device *device = target->description;
    char *copy = COPY(selector), *colon = strchr(copy, ':');
    if (colon)
        *colon = '\0';
    bool matches =
        anywhere
            ? !colon && !isdigit((unsigned char)*copy) && strcasestr(device->name, copy)
            : part_matches(copy, target->platform_number, device->platform_name, device->platform_vendor) &&
                  (!colon || part_matches(colon + 1, target->device, device->name, device->vendor));
    free(copy);
    return matches;
}

static size_t count_selected(const struct fleet *fleet, const char *selector, bool anywhere,
                             struct target **last)
{
    size_t count = 0;
    for (size_t i = 0; i < fleet->count; i++)
        if (selects(selector, fleet->targets[i], anywhere)) {
            *last = fleet->targets[i];
            count++;
        }
    return count;
}

char *fleet_selector(struct fleet *fleet, const struct target *target)
{
    struct failure ignored;
    struct target *only = nullptr;
    fleet_ask_all(fleet, &ignored);
    const char *nickname = device_nickname(target->description);
    char *choices[] = {COPY(nickname), FORMAT("%s:%u", nickname, target->device),
                       FORMAT("%zu:%u", target->platform_number, target->device)};
    size_t chosen = nickname == target->description->platform_name ? 2 : 0;
    while (chosen < 2 && (count_selected(fleet, choices[chosen], false, &only) != 1 || only != target))
        chosen++;
    for (size_t i = 0; i < COUNT(choices); i++)
        if (i != chosen)
            free(choices[i]);
    return choices[chosen];
}

struct target *fleet_select(struct fleet *fleet, const char *selector, struct failure *why)
{
    struct target *target = nullptr;
    if (!strcasecmp(selector, "oclgrind"))
        return fleet_oclgrind(fleet, why);
    if (!fleet_ask_all(fleet, why))
        return nullptr;
    bool anywhere = !count_selected(fleet, selector, false, &target);
    size_t count = *selector ? count_selected(fleet, selector, anywhere, &target) : 0;
    if (count == 1)
        return target;
    char *list = nullptr;
    for (size_t i = 0; i < fleet->count; i++)
        if (!count || selects(selector, fleet->targets[i], anywhere)) {
            char *own = fleet_selector(fleet, fleet->targets[i]);
            text_append(&list, ", ", "%s (%s)", own, fleet->targets[i]->description->name);
            free(own);
        }
    failure_set(why, count ? "'%s' matches several devices: %s" : "no device matches '%s'; there are: %s",
                selector, list);
    free(list);
    return nullptr;
}

/* 3 for the very same, 2 for another version of its driver, 1 for its platform. */
static int likeness(const Cap__Device *a, const Cap__Device *b)
{
    if (!a || strcmp(a->platform_name, b->platform_name) != 0)
        return 0;
    return strcmp(a->name, b->name) ? 1 : strcmp(a->driver_version, b->driver_version) ? 2 : 3;
}

struct target *fleet_default(struct fleet *fleet, const Cap__Device *recorded, bool *same,
                             struct failure *why)
{
    /* Loading a driver takes longer than most replays, so the likeliest is tried alone first. */
    *same = true;
    for (struct driver *driver = fleet->drivers; recorded && driver < fleet->drivers + fleet->driver_count;
         driver++) {
        if (strcasestr(driver->library, device_nickname(recorded)))
            ask(fleet, driver);
        for (size_t i = 0; i < driver->target_count; i++)
            if (likeness(recorded, driver->targets[i].description) == 3)
                return &driver->targets[i];
    }
    if (!fleet_ask_all(fleet, why))
        return nullptr;
    struct target *best = *fleet->targets;
    for (size_t i = 0; i < fleet->count; i++)
        if (likeness(recorded, fleet->targets[i]->description) > likeness(recorded, best->description))
            best = fleet->targets[i];
    *same = likeness(recorded, best->description) == 3;
    return best;
}

struct target *fleet_oclgrind(struct fleet *fleet, struct failure *why)
{
    for (struct driver *driver = fleet->drivers; driver < fleet->drivers + fleet->driver_count; driver++)
        if (strcasestr(driver->library, "oclgrind")) {
            ask(fleet, driver);
            return driver->target_count || FAIL(why, "Oclgrind does not work: %s", driver->trouble)
                       ? driver->targets
                       : nullptr;
        }
    failure_set(why, "Oclgrind is not installed: apt install oclgrind");
    return nullptr;
}
