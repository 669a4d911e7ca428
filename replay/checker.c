#include "replay/checker.h"

#include "base/clock.h"

#include <inttypes.h>
#include <unistd.h>

/* Race detection takes 48 bytes for each byte of a buffer, so large launches get a quicker pass first. The
 * check for uninitialised values dies on some functions, and would take the others with it. */
enum pass { PASS_BOUNDS, PASS_RACES, PASS_UNINITIALIZED, PASSES };
enum {
    RACE_BYTES_PER_BYTE = 48,
    SMALL_LAUNCH = 16384,
    SMALL_MEMORY = 4 << 20,
    SAMPLED_GROUPS = 32,
    CHOSEN_GROUP_SIZE = 64,
    MOST_ERRORS = 10000
};

struct checker {
    struct fleet *fleet;
    struct target *target;
    const Cap__Device *limits; /* the recorded device that the engines imitate */
    struct engine *engines[PASSES];
    char *variables[PASSES][10];
    size_t reported[PASSES];
    struct outcome whole; /* of the last complete run */
    uint64_t *recorded;
};

struct check {
    struct checker *checker;
    const struct check_plan *plan;
    struct lazy_types *types;
    struct result *result;
    struct call call; /* a copy, with a local size */
    struct grid grid;
    struct trial trial;
    uint64_t deadline, memory, last_time;
    bool out_of_time;
    struct failure trouble;
    enum verdict trouble_verdict;
};

struct checker *checker_create(struct fleet *fleet, struct failure *why)
{
    struct target *target = fleet_oclgrind(fleet, why);
    struct checker *checker = target ? NEW(struct checker) : NULL;
    if (checker)
        *checker = (struct checker){.fleet = fleet, .target = target};
    return checker;
}

static void stop_engines(struct checker *checker)
{
    for (enum pass pass = 0; pass < PASSES; pass++) {
        engine_free(checker->engines[pass]);
        checker->engines[pass] = NULL;
        for (size_t i = 0; i < COUNT(*checker->variables); i++) {
            free(checker->variables[pass][i]);
            checker->variables[pass][i] = NULL;
        }
    }
}

void checker_free(struct checker *checker)
{
    if (!checker)
        return;
    stop_engines(checker);
    outcome_free(&checker->whole);
    free(checker->recorded);
    free(checker);
}

static char *limit(const char *name, uint64_t recorded, uint64_t least)
{
    /* Oclgrind reads these into 32 bits. */
    uint64_t value = recorded > least ? recorded : least;
    return FORMAT("OCLGRIND_%s=%" PRIu64, name, value < UINT32_MAX ? value : UINT32_MAX);
}

static struct engine *engine_for(struct check *check, enum pass pass)
{
    static const char *const switches[PASSES] = {"OCLGRIND_QUICK", "OCLGRIND_DATA_RACES=1",
                                                 "OCLGRIND_UNINITIALIZED=1"};
    struct checker *checker = check->checker;
    const Cap__Device *device = checker->limits, *own = checker->target->description;
    if (checker->engines[pass])
        return checker->engines[pass];
    /* Optimised code hides uninitialised reads, and has instructions that the simulator dies on. */
    char *variables[] = {COPY("OCLGRIND_BUILD_OPTIONS=-cl-opt-disable"),
                         COPY("OCLGRIND_LOG"),
                         COPY("OCLGRIND_QUICK"),
                         limit("MAX_ERRORS", MOST_ERRORS, 0),
                         COPY(check->plan->debug ? "OCLGRIND_INTERACTIVE=1" : switches[pass]),
                         limit("MAX_WGSIZE", device->max_group_size, own->max_group_size),
                         limit("LOCAL_MEM_SIZE", device->local_memory, own->local_memory),
                         limit("CONSTANT_MEM_SIZE", device->constant_memory, own->constant_memory),
                         limit("GLOBAL_MEM_SIZE", UINT32_MAX, 0),
                         NULL};
    memcpy(checker->variables[pass], variables, sizeof variables);
    const char *wrapper = check->plan->wrapper ? check->plan->wrapper : check->plan->debug ? "exec" : NULL;
    return checker->engines[pass] =
               engine_create(checker->fleet, checker->target,
                             (struct engine_options){0, wrapper, checker->variables[pass]});
}

static void read_log(struct check *check, const struct outcome *outcome, enum pass pass)
{
    struct oclgrind_log log = oclgrind_log_parse(outcome->complaints);
    struct findings *findings = &check->result->findings;
    const Work__Reply *reply = outcome->reply;
    struct scene scene = {check->checker->fleet->reader, check->types->call, NULL,
                          reply && reply->n_addresses == check->call.region_count ? reply->addresses : NULL};
    for (const struct log_entry *entry = log.entries;
         entry && entry < log.entries + log.count && !*check->trouble.text; entry++) {
        bool invalid_read = false;
        for (size_t i = 0; entry->kind && i < findings->count; i++)
            invalid_read |= !strcmp(findings->items[i].kind, "invalid-read") &&
                            findings->items[i].line == entry->actors->line;
        /* Every pass checks bounds; and what is read out of bounds is uninitialised too, which is no news. */
        bool wanted = entry->kind && (pass != PASS_UNINITIALIZED ||
                                      (!strcmp(entry->kind, "uninitialized") && !invalid_read));
        if (!entry->kind)
            failure_set(&check->trouble, "Oclgrind cannot simulate the kernel: %s", entry->headline);
        if (wanted) {
            scene.typed = lazy_types_get(check->types);
            findings_add_entry(findings, &scene, entry);
        }
    }
    findings->cut_short |= log.cut_short;
    free(log.entries);
    check->checker->reported[pass] += log.count;
}

/* One run of check->call as it stands. False if it did not end well; `trouble` or `out_of_time` say why. */
static bool run(struct check *check, enum pass pass, uint64_t time_limit, bool keep)
{
    struct checker *checker = check->checker;
    struct outcome own = {0}, *outcome = keep ? &checker->whole : &own;
    uint64_t now = clock_now();
    if ((check->out_of_time = now >= check->deadline))
        return false;
    struct engine *engine = engine_for(check, pass);
    /* Oclgrind's count of errors, at the end of which it falls silent, never starts again. */
    if (checker->reported[pass] > MOST_ERRORS / 2) {
        engine_restart(engine);
        checker->reported[pass] = 0;
    }
    check->trial.timeout = time_limit < check->deadline - now ? time_limit : check->deadline - now;
    check->trial.no_outputs = !keep;
    outcome_free(outcome);
    engine_run(engine, &check->call, &check->trial, outcome);
    read_log(check, outcome, pass);
    struct result *result = check->result;
    if (outcome->note && !(result->note && strstr(result->note, outcome->note)))
        text_append(&result->note, "; ", "%s", outcome->note);
    if (outcome->log && !result->log)
        result->log = COPY(outcome->log);
    if (outcome->printed && pass != PASS_UNINITIALIZED)
        text_append(&result->printed, "", "%s", outcome->printed);
    check->last_time = outcome->device_time;
    check->out_of_time = outcome->verdict == VERDICT_TIMEOUT;
    check->trouble_verdict = outcome->verdict == VERDICT_UNSUPPORTED ? VERDICT_UNSUPPORTED : VERDICT_ERROR;
    if (outcome->verdict != VERDICT_RAN && !check->out_of_time && !*check->trouble.text)
        failure_set(&check->trouble, outcome->verdict == VERDICT_CRASHED ? "Oclgrind crashed %s" : "%s",
                    outcome->reason.text);
    bool ended = outcome->verdict == VERDICT_RAN && !*check->trouble.text;
    outcome_free(&own);
    return ended;
}

static bool races_fit(const struct check *check)
{
    return check->memory * RACE_BYTES_PER_BYTE <
           (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 4;
}

static void note_unchecked(struct check *check, const char *what)
{
    text_append(&check->result->reason, "; ", "%s not checked: %s", what,
                check->out_of_time ? "the time ran out (see --budget)" : check->trouble.text);
    *check->trouble.text = '\0';
}

static bool check_whole(struct check *check, uint64_t time_limit)
{
    bool races = races_fit(check);
    if (!run(check, races ? PASS_RACES : PASS_BOUNDS, time_limit, true))
        return false;
    if (!races)
        text_append(&check->result->reason, "; ", "races not checked: that needs %" PRIu64 " MB of memory",
                    check->memory * RACE_BYTES_PER_BYTE / 1000000);
    if (!check->plan->debug && !run(check, PASS_UNINITIALIZED, UINT64_MAX, false))
        note_unchecked(check, "uninitialised values");
    return true;
}

/* Returns how many of the groups ran. A race between groups shows only if they run together, so each takes a
 * neighbour along when that is looked for. */
static size_t check_groups(struct check *check, enum pass pass, const struct group *groups, size_t count,
                           uint64_t until)
{
    size_t done = 0;
    for (; done < count && (!done || clock_now() < until); done++) {
        struct group group = groups[done];
        bool pair =
            pass == PASS_RACES && !check->plan->groups && check->grid.global[0] % check->grid.local[0] == 0;
        group.at[0] -= pair && group.at[0] && group.at[0] + 1 == check->grid.groups[0];
        groups_narrow(check->call.launch, &check->grid, group, pair ? 2 : 1);
        if (!run(check, pass, UINT64_MAX, false))
            break;
    }
    return done;
}

/* Returns false, with nothing found, if the groups turn out quick enough for the whole launch to fit. */
static bool check_sample(struct check *check, bool may_widen)
{
    enum { COST_OF_ALL_PASSES = 8, FEW = 4 };
    const struct check_plan *plan = check->plan;
    size_t count = plan->group_count, done = 0;
    struct group *sample = plan->groups ? NULL : grid_sample(&check->grid, SAMPLED_GROUPS, &count);
    const struct group *groups = plan->groups ? plan->groups : sample;
    bool large = check->memory > SMALL_MEMORY;
    enum pass first = large ? PASS_BOUNDS : PASS_RACES;
    uint64_t until = plan->groups ? UINT64_MAX : clock_now() + plan->budget / 3;
    if ((done = check_groups(check, first, groups, 1, until)) && may_widen && check->last_time &&
        check->last_time * COST_OF_ALL_PASSES < plan->budget / check->grid.count) {
        findings_free(&check->result->findings);
        free(check->result->printed);
        check->result->printed = NULL;
        free(sample);
        return false;
    }
    if (done)
        done += check_groups(check, first, groups + 1, count - 1, until);
    bool found = check->result->findings.count;
    size_t again = large && !plan->groups && done > FEW ? FEW : done;
    if (done && !*check->trouble.text && !plan->debug && !(found && large)) {
        if (large && !races_fit(check))
            text_append(&check->result->reason, "; ",
                        "races not checked: that needs %" PRIu64 " MB of memory",
                        check->memory * RACE_BYTES_PER_BYTE / 1000000);
        else if (large && !check_groups(check, PASS_RACES, groups, again, until + plan->budget / 3))
            note_unchecked(check, "races");
        if (!check_groups(check, PASS_UNINITIALIZED, groups, again, check->deadline))
            note_unchecked(check, "uninitialised values");
    }
    if (done)
        check->result->coverage =
            FORMAT("checked %zu of %" PRIu64 " work-groups%s%s", done, check->grid.count,
                   plan->groups ? "" : " (the last, the first, the edges and a spread)",
                   found && large ? ", for bounds and barriers only"
                   : again < done ? "; races and uninitialised values in the first 4"
                                  : "");
    check->out_of_time = check->out_of_time && (!done || plan->groups);
    free(sample);
    return true;
}

static void choose_local_size(struct check *check)
{
    Cap__Call *launch = check->call.launch;
    uint64_t local[3] = {1, 1, 1};
    if (launch->n_local_size || !launch->n_global_size)
        return;
    /* Oclgrind would choose 1, which hides every race within a group. */
    grid_choose_local(launch, CHOSEN_GROUP_SIZE, local);
    sizes_set(&launch->local_size, &launch->n_local_size, local, launch->n_global_size);
    char *sizes = NULL;
    for (size_t i = 0; i < launch->n_local_size; i++)
        text_append(&sizes, "x", "%" PRIu64, local[i]);
    text_append(&check->result->note, "; ", "the program gave no local size; checked with %s", sizes);
    free(sizes);
}

static void start_trial(struct check *check)
{
    const struct trial *given = check->plan->trial;
    trial_free(&check->trial);
    check->trial = (struct trial){
        .tight = true, .checking = !check->plan->debug, .timed = true, .edition = given ? given->edition : 0};
    for (size_t i = 0; given && i < given->build_count; i++)
        APPEND(check->trial.builds, check->trial.build_count, message_copy(given->builds[i]));
}

/* Returns whether the whole launch ran. */
static bool simulate(struct check *check)
{
    const struct check_plan *plan = check->plan;
    const struct grid *grid = &check->grid;
    for (size_t g = 0; g < plan->group_count; g++)
        for (size_t i = 0; i < 3; i++)
            if (plan->groups[g].at[i] >= grid->groups[i])
                return FAIL(&check->trouble,
                            "there is no such work-group: the launch has %" PRIu64 " x %" PRIu64 " x %" PRIu64
                            ", counted from 0",
                            grid->groups[0], grid->groups[1], grid->groups[2]);
    bool small = grid->count <= 1 ||
                 grid->count <= SMALL_LAUNCH / (grid->local[0] * grid->local[1] * grid->local[2]) ||
                 plan->debug;
    struct call whole = call_copy(&check->call);
    bool ran = false;
    for (int attempt = 0; attempt < 2 && !ran && !*check->trouble.text; attempt++) {
        if (!plan->groups && (small || attempt)) {
            call_free(&check->call);
            check->call = call_copy(&whole);
            start_trial(check);
            if ((ran = check_whole(check, grid->count > 1 ? plan->budget / 2 : UINT64_MAX)) ||
                grid->count <= 1 || *check->trouble.text)
                break;
        }
        start_trial(check);
        if (!groups_prepare(&check->trial, check->checker->fleet, &check->call, grid, &check->trouble) ||
            check_sample(check, !plan->groups && !small && !attempt))
            break;
    }
    call_free(&whole);
    return ran;
}

void checker_run(struct checker *checker, struct lazy_types *types, const struct check_plan *plan,
                 struct result *result)
{
    const struct call *call = types->call;
    struct reader *reader = checker->fleet->reader;
    struct check check = {.checker = checker,
                          .plan = plan,
                          .types = types,
                          .result = result,
                          .call = call_copy(call),
                          .trouble_verdict = VERDICT_ERROR};
    const Cap__Device *device =
        reader_definition(reader, RECORD_DEVICE, call->launch->device, &check.trouble);
    if (device != checker->limits)
        stop_engines(checker);
    checker->limits = device;
    check.deadline = plan->debug || plan->wrapper ? UINT64_MAX : clock_now() + plan->budget;
    for (size_t i = 0; i < call->region_count; i++)
        check.memory += call->regions[i].shape->size;
    choose_local_size(&check);
    check.grid = grid_of(check.call.launch);
    bool whole = device && simulate(&check), partly = result->reason != NULL;
    if (*check.trouble.text || (check.out_of_time && !whole)) {
        result_conclude(result, check.trouble_verdict, "not checked: %s",
                        *check.trouble.text
                            ? check.trouble.text
                            : "the kernel did not end within the time allowed (see --budget)");
    } else if (whole && call->state == CALL_COMPLETE) {
        free(checker->recorded);
        checker->recorded = call_blobs(call, true);
        result->reference = "recorded";
        result_compare(result, types, (struct version){reader, checker->recorded},
                       (struct version){reader, checker->whole.outputs}, plan->tolerance);
    } else {
        result_conclude(result, VERDICT_RAN, NULL);
    }
    result->checked = true;
    result->status = result->findings.count                                      ? EXIT_FOUND
                     : partly || verdict_status(result->verdict) == EXIT_TROUBLE ? EXIT_TROUBLE
                                                                                 : EXIT_WELL;
    trial_free(&check.trial);
    call_free(&check.call);
}
