#include "cli/command.h"

#include "base/opencl.h"
#include "replay/fleet.h"
#include "viewer/json.h"

#include <inttypes.h>

static const char *type_name(const Cap__Device *device)
{
    if (!strcmp(device_nickname(device), "oclgrind"))
        return "simulator";
    return device->type & CL_DEVICE_TYPE_GPU   ? "GPU"
           : device->type & CL_DEVICE_TYPE_CPU ? "CPU"
                                               : "accelerator";
}

static const char *traits_of(const Cap__Device *device)
{
    const struct {
        bool present;
        const char *name;
    } traits[] = {{text_has_word(device->extensions, "cl_khr_fp64"), "fp64"},
                  {text_has_word(device->extensions, "cl_khr_fp16"), "fp16"},
                  {device->image_support, "images"},
                  {device->svm_capabilities, "SVM"},
                  {text_has_word(device->extensions, "cl_intel_unified_shared_memory"), "USM"},
                  {*device->il_version, "SPIR-V"}};
    char *text = COPY("");
    for (size_t i = 0; i < COUNT(traits); i++)
        if (traits[i].present)
            text_append(&text, " ", "%s", traits[i].name);
    return transient(text);
}

static char *trimmed(const char *text)
{
    size_t length = strlen(text);
    while (length && text[length - 1] == ' ')
        length--;
    return must(strndup(text, length));
}

static void print_device(struct fleet *fleet, const struct target *target, bool json)
{
    const Cap__Device *device = target->description;
    const char *selector = transient(fleet_selector(fleet, target)),
               *index = transient(FORMAT("%zu:%u", target->platform_number, target->device));
    if (!json) {
        printf("%s%-10s%s %-5s %s (%s)\n", color(BOLD), selector, color(PLAIN), index, safe(device->name),
               type_name(device));
        printf("%17s%s, driver %s, %s\n", "", safe(device->platform_name), safe(device->driver_version),
               safe(transient(trimmed(device->language_version))));
        printf("%17swork-groups to %" PRIu64 ", %s local, allocations to %s; %s\n", "",
               device->max_group_size, human_size(device->local_memory), human_size(device->max_allocation),
               traits_of(device));
        return;
    }
    json_object *row = json_new();
    json_add_text(row, "selector", selector);
    json_add_text(row, "index", index);
    json_add_text(row, "name", device->name);
    json_add_text(row, "type", type_name(device));
    json_add_text(row, "platform", device->platform_name);
    json_add_text(row, "driver", device->driver_version);
    json_add_text(row, "library", target->driver->library);
    json_add_text(row, "traits", traits_of(device));
    json_add_count(row, "max_work_group", device->max_group_size);
    json_add_count(row, "local_memory", device->local_memory);
    json_add_count(row, "max_allocation", device->max_allocation);
    json_print(row);
}

static int command_devices(int count, char **words)
{
    static const struct argp_option options[] = {OPTION_JSON, {}};
    static const struct syntax syntax = {
        options, "", "List the OpenCL devices, each with the selectors that pick it and what it can run.",
        0,       0,  nullptr,
        false};
    struct request request;
    struct fleet fleet;
    struct failure why;
    bool listed = request_parse(&request, &syntax, nullptr, count, words);
    if (listed) {
        fleet_open(&fleet, nullptr);
        if (!(listed = fleet_ask_all(&fleet, &why)))
            complain("%s", why.text);
        for (size_t i = 0; i < fleet.count; i++)
            print_device(&fleet, fleet.targets[i], request.json);
        for (size_t i = 0; listed && i < fleet.driver_count; i++)
            if (fleet.drivers[i].trouble)
                complain("%s is left out: %s", fleet.drivers[i].library, fleet.drivers[i].trouble);
        fleet_close(&fleet);
    }
    request_free(&request);
    return listed ? EXIT_WELL : EXIT_TROUBLE;
}

COMMAND(devices, 60, "List the devices, with the selectors that pick them");
