#include "replay/simulator.h"

#include "base/clock.h"
#include "replay/prelude.h"

#include <inttypes.h>

enum { MOST_ERRORS = 10000, MOST_ABANDONED = 256 << 20 };

struct lane {
    struct engine *engine;
    char *variables[12];
    uint64_t errors, abandoned; /* in its present process; the second in bytes */
};

struct simulator {
    struct fleet *fleet;
    struct target *target;
    const Cap__Device *limits; /* the recorded device that the lanes imitate */
    struct lane lanes[PASSES];
    struct outcome whole;
    uint64_t allocations;
};

/* Oclgrind takes what image functions return for uninitialised, at random. any() is initialised if one of its
 * lanes is, which clears a size bit by bit; pixels are too many for that, and read as zero. */
static const char BLANK_IMAGES[] =
    "CLCAP_FUNCTION int clcap_known(int size) { int known = 0;\n"
    "    for (int i = 0; i < 31; i++) known |= any((int2)(size << (31 - i), 0)) << i;\n"
    "    return known; }\n"
    "__attribute__((overloadable)) CLCAP_FUNCTION int2 clcap_sizes(int2 s)\n"
    "{ return (int2)(clcap_known(s.x), clcap_known(s.y)); }\n"
    "__attribute__((overloadable)) CLCAP_FUNCTION int4 clcap_sizes(int4 s)\n"
    "{ return (int4)(clcap_sizes(s.xy), clcap_known(s.z), 0); }\n"
    "#define get_image_dim(image) clcap_sizes(get_image_dim(image))\n"
    "#define get_image_width(image) clcap_known(get_image_width(image))\n"
    "#define get_image_height(image) clcap_known(get_image_height(image))\n"
    "#define get_image_depth(image) clcap_known(get_image_depth(image))\n"
    "#define get_image_array_size(image) ((size_t)clcap_known(get_image_array_size(image)))\n"
    "#define get_image_channel_order(image) clcap_known(get_image_channel_order(image))\n"
    "#define get_image_channel_data_type(image) clcap_known(get_image_channel_data_type(image))\n"
    "#define read_imagef(...) ((void)read_imagef(__VA_ARGS__), (float4)0)\n"
    "#define read_imagei(...) ((void)read_imagei(__VA_ARGS__), (int4)0)\n"
    "#define read_imageui(...) ((void)read_imageui(__VA_ARGS__), (uint4)0)\n";

struct simulator *simulator_create(struct fleet *fleet, struct failure *why)
{
    struct target *target = fleet_oclgrind(fleet, why);
    struct simulator *simulator = target ? NEW(struct simulator) : nullptr;
    if (simulator)
        *simulator = (struct simulator){.fleet = fleet, .target = target};
    return simulator;
}

const Cap__Device *simulator_device(const struct simulator *simulator)
{
    return simulator->target->description;
}

static void close_lanes(struct simulator *simulator)
{
    for (struct lane *lane = simulator->lanes; lane < simulator->lanes + PASSES; lane++) {
        engine_free(lane->engine);
        for (size_t i = 0; i < COUNT(lane->variables); i++)
            free(lane->variables[i]);
        *lane = (struct lane){};
    }
}

void simulator_free(struct simulator *simulator)
{
    close_lanes(simulator);
    outcome_free(&simulator->whole);
    free(simulator);
}

static char *limit(const char *name, uint64_t recorded, uint64_t least)
{
    /* Oclgrind reads these into 32 bits. */
    uint64_t value = recorded > least ? recorded : least;
    return FORMAT("OCLGRIND_%s=%" PRIu64, name, value < UINT32_MAX ? value : UINT32_MAX);
}

static void open_lane(struct simulator *simulator, enum pass pass, const struct check_plan *plan)
{
    struct lane *lane = &simulator->lanes[pass];
    const Cap__Device *device = simulator->limits, *own = simulator->target->description;
    char *variables[COUNT(lane->variables)] = {
        /* Clang would store a 3-component vector as four, of which the last is uninitialised. */
        FORMAT("OCLGRIND_BUILD_OPTIONS=" OCLGRIND_UNOPTIMISED "%s",
               pass == PASS_UNINITIALIZED ? " -fpreserve-vec3-type" : ""),
        COPY("OCLGRIND_LOG"),
        COPY("OCLGRIND_QUICK"),
        FORMAT("OCLGRIND_INTERACTIVE=%d", plan->debug),
        FORMAT("OCLGRIND_DATA_RACES=%d", pass == PASS_RACES),
        FORMAT("OCLGRIND_UNINITIALIZED=%d", pass == PASS_UNINITIALIZED),
        limit("MAX_ERRORS", MOST_ERRORS, 0),
        limit("MAX_WGSIZE", device->max_group_size, own->max_group_size),
        limit("LOCAL_MEM_SIZE", device->local_memory, own->local_memory),
        limit("CONSTANT_MEM_SIZE", device->constant_memory, own->constant_memory),
        limit("GLOBAL_MEM_SIZE", UINT32_MAX, 0)};
    memcpy(lane->variables, variables, sizeof variables);
    /* A wrapped worker keeps the terminal. */
    const char *wrapper = plan->wrapper ? plan->wrapper : plan->debug ? "exec" : nullptr;
    lane->engine = engine_create(simulator->fleet, simulator->target,
                                 (struct engine_options){.wrapper = wrapper, .variables = lane->variables});
}

static struct lane *ready_lane(struct simulation *simulation, enum pass pass)
{
    struct simulator *simulator = simulation->simulator;
    struct lane *lane = &simulator->lanes[pass];
    const Cap__Device *device = reader_definition(simulator->fleet->reader, RECORD_DEVICE,
                                                  simulation->call->launch->device, &simulation->trouble);
    if (!device)
        return nullptr;
    if (device != simulator->limits)
        close_lanes(simulator);
    simulator->limits = device;
    if (!lane->engine)
        open_lane(simulator, pass, simulation->plan);
    /* Oclgrind's count of errors, at the end of which it falls silent, never starts again. */
    if (lane->errors > MOST_ERRORS / 2 || lane->abandoned > MOST_ABANDONED) {
        engine_restart(lane->engine);
        lane->errors = lane->abandoned = 0;
    }
    return lane;
}

static void note_once(struct result *result, const char *note)
{
    if (note && !(result->note && strstr(result->note, note)))
        text_append(&result->note, "; ", "%s", note);
}

static struct trial *ready_trial(struct simulation *simulation, enum pass pass, bool alone)
{
    const struct call *call = simulation->call;
    struct fleet *fleet = simulation->simulator->fleet;
    bool blank = pass == PASS_UNINITIALIZED && call_has_images(call);
    struct trial *trial = &simulation->trials[alone][blank];
    if (trial->tight)
        return trial;
    struct trial given = trial_copy(simulation->plan->trial);
    *trial = (struct trial){.builds = given.builds,
                            .build_count = given.build_count,
                            .edition = given.edition,
                            .tight = true,
                            .checking = !simulation->plan->debug,
                            .timed = true};
    if ((alone && !groups_prepare(trial, fleet, call, &simulation->grid, "/clcap-one-group.h",
                                  &simulation->trouble)) ||
        (blank && !prelude_add(trial, fleet, call->kernel->build, "/clcap-blank-images.h", BLANK_IMAGES,
                               &simulation->trouble))) {
        trial_free(trial);
        return nullptr;
    }
    if (blank)
        note_once(simulation->result, "uninitialised values were looked for with blank images");
    return trial;
}

/* After a write to part of a buffer Oclgrind takes the rest for uninitialised, and it remembers what earlier
 * kernels left so. New buffers are written whole. */
static void renew_buffers(struct simulator *simulator, struct lane *lane, struct call *call)
{
    for (size_t i = 0; i < call->launch->n_regions; i++) {
        Cap__Region *region = call->launch->regions[i];
        region->allocation = UINT64_MAX - simulator->allocations++;
        lane->abandoned += region->size + CHUNK_SIZE;
    }
}

/* The last pass repeats what the others found, and what is read out of bounds is uninitialised too. Scans
 * copy unset values through local memory to no harm: one that matters is reported where it leaves. */
static bool is_news(const struct findings *findings, const struct log_entry *entry, enum pass pass)
{
    if (pass != PASS_UNINITIALIZED)
        return true;
    for (size_t i = 0; i < findings->count; i++)
        if (!strcmp(findings->items[i].kind, "invalid-read") &&
            findings->items[i].line == entry->actors->line)
            return false;
    return !strcmp(entry->kind, "uninitialized") &&
           !text_starts(entry->headline, "Uninitialized value written to local");
}

/* Oclgrind knows the padding between a struct's members, but not that within them. */
static bool has_padded_member(const Type__Type *type)
{
    for (size_t i = 0; i < type->n_fields; i++) {
        const Type__Field *field = type->fields[i];
        if (*field->path && ((field->form == TYPE__FIELD__FORM__VECTOR && field->count == 3) ||
                             (strchr(field->path, '[') && type_has_padding(type))))
            return true;
    }
    return type->n_fields > 1 && type_has_bytes(type);
}

/* The log does not say which struct was copied, so any of the program's may be the one. */
static bool may_be_padding(const struct log_entry *entry, const struct scene *scene)
{
    const struct typed_call *typed = scene->typed;
    if (!log_entry_is_struct_copy(entry))
        return entry->copies_threes && text_starts(entry->headline, "Uninitialized value written");
    bool found = !typed->program;
    for (size_t i = 0; !found && i < scene->call->launch->n_arguments; i++)
        found = argument_has_memory(scene->call->launch->arguments[i]) &&
                type_has_bytes(typed->arguments[i].type);
    for (size_t i = 0; !found && i < typed->program->n_named; i++)
        found = has_padded_member(typed->program->named[i]);
    return found;
}

/* Returns how many errors Oclgrind reported. */
static size_t read_log(struct simulation *simulation, const struct outcome *outcome, enum pass pass)
{
    struct oclgrind_log log = oclgrind_log_parse(outcome->complaints);
    struct findings *findings = &simulation->result->findings;
    const Work__Reply *reply = outcome->reply;
    struct scene scene = {simulation->simulator->fleet->reader, simulation->types->call, nullptr,
                          reply && reply->n_addresses == simulation->call->region_count ? reply->addresses
                                                                                        : nullptr};
    const struct log_entry *doubtful = nullptr;
    for (size_t i = 0; i < log.count && !*simulation->trouble.text; i++) {
        const struct log_entry *entry = &log.entries[i];
        if (!entry->kind) {
            failure_set(&simulation->trouble, "Oclgrind cannot simulate the kernel: %s", entry->headline);
        } else if (is_news(findings, entry, pass)) {
            scene.typed = lazy_types_get(simulation->types);
            if (may_be_padding(entry, &scene))
                doubtful = entry;
            else
                findings_add_entry(findings, &scene, entry);
        }
    }
    if (doubtful && !*simulation->trouble.text)
        failure_set(
            &simulation->trouble,
            "the %s copied at line %" PRIu32
            " has unset bytes, which may be only the padding in a 3-component vector, a union or an array",
            doubtful->copies_threes ? "memory" : "struct", doubtful->actors->line);
    if (log.cut_short && !findings->count && !*simulation->trouble.text)
        failure_set(&simulation->trouble, "Oclgrind stopped reporting");
    findings->cut_short |= log.cut_short;
    free(log.entries);
    return log.count;
}

static void take_outcome(struct simulation *simulation, const struct outcome *outcome, enum pass pass)
{
    struct result *result = simulation->result;
    note_once(result, outcome->note);
    if (outcome->log && !result->log)
        result->log = COPY(outcome->log);
    if (outcome->printed && pass != PASS_UNINITIALIZED)
        text_append(&result->printed, "", "%s", outcome->printed);
    simulation->device_time = outcome->device_time;
    if (*simulation->trouble.text)
        return;
    /* A crash of the simulator is no evidence against the kernel. */
    bool crashed = outcome->verdict == VERDICT_CRASHED;
    simulation->verdict = crashed ? VERDICT_ERROR : outcome->verdict;
    failure_set(&simulation->trouble, "%s%s", crashed ? "Oclgrind crashed " : "", outcome->reason.text);
}

bool simulation_run(struct simulation *simulation, enum pass pass, const struct group *group, uint64_t width,
                    uint64_t deadline)
{
    struct simulator *simulator = simulation->simulator;
    struct lane *lane = ready_lane(simulation, pass);
    struct trial *trial = lane ? ready_trial(simulation, pass, group) : nullptr;
    uint64_t now = clock_now();
    simulation->verdict = trial && now >= deadline ? VERDICT_TIMEOUT : VERDICT_ERROR;
    if (!trial || now >= deadline)
        return false;
    struct call call = call_copy(simulation->call);
    if (group)
        groups_narrow(call.launch, &simulation->grid, *group, width);
    if (pass == PASS_UNINITIALIZED)
        renew_buffers(simulator, lane, &call);
    trial->timeout = deadline - now;
    trial->no_outputs = group || pass == PASS_UNINITIALIZED;
    struct outcome own = {}, *outcome = trial->no_outputs ? &own : &simulator->whole;
    outcome_free(outcome);
    engine_run(lane->engine, &call, trial, outcome);
    *simulation->trouble.text = '\0';
    lane->errors += read_log(simulation, outcome, pass);
    take_outcome(simulation, outcome, pass);
    outcome_free(&own);
    call_free(&call);
    return simulation->verdict == VERDICT_RAN;
}

const uint64_t *simulation_outputs(const struct simulation *simulation)
{
    return simulation->simulator->whole.outputs;
}

void simulation_free(struct simulation *simulation)
{
    for (size_t alone = 0; alone < 2; alone++)
        for (size_t blank = 0; blank < 2; blank++)
            trial_free(&simulation->trials[alone][blank]);
}
