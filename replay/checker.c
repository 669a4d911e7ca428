/* Decides how much of a launch to simulate within the budget, and what may then be said of it. */
#include "replay/checker.h"

#include "base/clock.h"
#include "replay/simulator.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    RACE_BYTES_PER_BYTE = 48,
    SMALL_LAUNCH = 16384,
    SMALL_MEMORY = 4 << 20,
    SAMPLED_GROUPS = 32,
    FEW_GROUPS = 4,
    COST_OF_ALL_PASSES = 8
};

struct checker {
    struct reader *reader;
    struct simulator *simulator;
    uint64_t *recorded;
};

struct check {
    struct simulation simulation;
    uint64_t deadline, memory;
    bool watched; /* by a person at the terminal, where Oclgrind's reports then go */
};

enum reach { REACHED_NOTHING, REACHED_GROUPS, REACHED_ALL };

struct checker *checker_create(struct fleet *fleet, struct failure *why)
{
    struct simulator *simulator = simulator_create(fleet, why);
    struct checker *checker = simulator ? NEW(struct checker) : nullptr;
    if (checker)
        *checker = (struct checker){fleet->reader, simulator, nullptr};
    return checker;
}

void checker_free(struct checker *checker)
{
    if (!checker)
        return;
    simulator_free(checker->simulator);
    free(checker->recorded);
    free(checker);
}

/* The end of one of `parts` equal shares of the time that is left. */
static uint64_t share_of_time(const struct check *check, uint64_t parts)
{
    uint64_t now = clock_now();
    return now < check->deadline ? now + (check->deadline - now) / parts : now;
}

static const char *trouble_of(const struct simulation *simulation)
{
    return simulation->verdict == VERDICT_TIMEOUT ? "the time ran out (see --budget)"
                                                  : simulation->trouble.text;
}

static void note_unchecked(struct check *check, const char *what)
{
    text_append(&check->simulation.result->reason, "; ", "%s not checked: %s", what,
                trouble_of(&check->simulation));
}

/* Says so if they do not. */
static bool races_fit(struct check *check)
{
    uint64_t needed = check->memory * RACE_BYTES_PER_BYTE;
    bool fit = needed < (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 4;
    if (!fit)
        text_append(&check->simulation.result->reason, "; ",
                    "races not checked: that needs %" PRIu64 " MB of memory", needed / 1000000);
    return fit;
}

/* Before a run that will find the same again. */
static void start_over(struct result *result)
{
    findings_free(&result->findings);
    free(result->printed);
    free(result->reason);
    result->printed = result->reason = nullptr;
}

/* Goes by the time of the last work-group. */
static bool whole_fits(struct check *check)
{
    struct simulation *simulation = &check->simulation;
    const struct grid *grid = &simulation->grid;
    struct group last = {{grid->groups[0] - 1, grid->groups[1] - 1, grid->groups[2] - 1}};
    if (check->watched || grid->count <= 1 ||
        grid->count <= SMALL_LAUNCH / grid->local[0] / grid->local[1] / grid->local[2])
        return true;
    bool ran = simulation_run(simulation, PASS_BOUNDS, &last, 1, check->deadline);
    /* A program whose groups cannot run alone may still run whole. */
    if (!ran && simulation->verdict != VERDICT_TIMEOUT) {
        start_over(simulation->result);
        free(simulation->result->log);
        simulation->result->log = nullptr;
        return true;
    }
    if (ran)
        start_over(simulation->result);
    return ran && simulation->device_time * COST_OF_ALL_PASSES < simulation->plan->budget / grid->count;
}

static bool check_whole(struct check *check)
{
    struct simulation *simulation = &check->simulation;
    if (!simulation_run(simulation, !simulation->plan->debug && races_fit(check) ? PASS_RACES : PASS_BOUNDS,
                        nullptr, 0, share_of_time(check, simulation->grid.count > 1 ? 2 : 1)))
        return false;
    if (!check->watched && !simulation_run(simulation, PASS_UNINITIALIZED, nullptr, 0, check->deadline))
        note_unchecked(check, "uninitialised values");
    return true;
}

/* Runs groups one by one, and returns how many ended. Those of a sample stop after a share of the time. */
static size_t run_groups(struct check *check, enum pass pass, const struct group *groups, size_t count)
{
    struct simulation *simulation = &check->simulation;
    const struct grid *grid = &simulation->grid;
    bool sample = !simulation->plan->groups;
    uint64_t until = sample ? share_of_time(check, 1 + PASSES - pass) : UINT64_MAX;
    /* A race between groups shows only if they run together, so each takes a neighbour along. */
    bool paired =
        pass == PASS_RACES && sample && grid->groups[0] > 1 && grid->global[0] % grid->local[0] == 0;
    size_t done = 0;
    for (; done < count && (!done || clock_now() < until); done++) {
        struct group group = groups[done];
        group.at[0] -= paired && group.at[0] + 1 == grid->groups[0];
        if (!simulation_run(simulation, pass, &group, paired ? 2 : 1, check->deadline))
            break;
    }
    return done;
}

static void check_further(struct check *check, enum pass pass, const struct group *groups, size_t count,
                          size_t of)
{
    const char *what = pass == PASS_RACES ? "races" : "uninitialised values";
    size_t done = run_groups(check, pass, groups, count);
    if (check->simulation.verdict != VERDICT_RAN)
        note_unchecked(check, what);
    else if (done < of)
        text_append(&check->simulation.result->coverage, "; ", "%s in %zu of those", what, done);
}

/* With much memory the dearer passes are slow to start, so bounds come first and may settle the matter. */
static bool check_groups(struct check *check, const struct group *groups, size_t count)
{
    struct simulation *simulation = &check->simulation;
    struct result *result = simulation->result;
    bool large = check->memory > SMALL_MEMORY, sample = !simulation->plan->groups;
    size_t done =
        run_groups(check, large || simulation->plan->debug ? PASS_BOUNDS : PASS_RACES, groups, count);
    if (!done || check->watched)
        return done;
    result->coverage = FORMAT("checked %zu of %" PRIu64 " work-groups%s", done, simulation->grid.count,
                              sample ? " (the last, the first, the edges and a spread)" : "");
    size_t again = large && sample && done > FEW_GROUPS ? FEW_GROUPS : done;
    if (simulation->verdict != VERDICT_RAN) {
        note_unchecked(check, "further work-groups and uninitialised values");
    } else if (large && result->findings.count) {
        text_append(&result->coverage, ", ", "for bounds and barriers only");
    } else {
        if (large && races_fit(check))
            check_further(check, PASS_RACES, groups, again, done);
        check_further(check, PASS_UNINITIALIZED, groups, again, done);
    }
    return true;
}

static bool groups_exist(struct simulation *simulation)
{
    const uint64_t *size = simulation->grid.groups;
    for (size_t g = 0; g < simulation->plan->group_count; g++)
        for (size_t i = 0; i < 3; i++)
            if (simulation->plan->groups[g].at[i] >= size[i])
                return FAIL(&simulation->trouble,
                            "there is no such work-group: the launch has %" PRIu64 " x %" PRIu64 " x %" PRIu64
                            ", counted from 0",
                            size[0], size[1], size[2]);
    return true;
}

static enum reach simulate(struct check *check)
{
    struct simulation *simulation = &check->simulation;
    const struct check_plan *plan = simulation->plan;
    if (plan->groups)
        return groups_exist(simulation) && check_groups(check, plan->groups, plan->group_count)
                   ? REACHED_GROUPS
                   : REACHED_NOTHING;
    if (whole_fits(check)) {
        if (check_whole(check))
            return REACHED_ALL;
        /* What it found before the time ran out is enough. */
        if (simulation->verdict != VERDICT_TIMEOUT || simulation->grid.count <= 1 ||
            simulation->result->findings.count)
            return REACHED_NOTHING;
        start_over(simulation->result);
    }
    size_t count = 0;
    struct group *sample = grid_sample(&simulation->grid, SAMPLED_GROUPS, &count);
    bool checked = check_groups(check, sample, count);
    free(sample);
    return checked ? REACHED_GROUPS : REACHED_NOTHING;
}

/* Oclgrind would choose 1, which hides every race within a group. */
static void choose_local_size(Cap__Call *launch, struct result *result)
{
    if (!groups_fix_size(launch))
        return;
    text_append(&result->note, "; ", "the program gave no local size; checked with ");
    for (size_t i = 0; i < launch->n_local_size; i++)
        text_append(&result->note, i ? "x" : "", "%" PRIu64, launch->local_size[i]);
}

static void note_branches(struct checker *checker, struct lazy_types *types, struct result *result)
{
    struct failure ignored;
    const Cap__Device *own = simulator_device(checker->simulator),
                      *recorded = reader_definition(checker->reader, RECORD_DEVICE,
                                                    types->call->launch->device, &ignored);
    const Type__Reply *program = recorded && strcmp(recorded->platform_name, own->platform_name) != 0
                                     ? lazy_types_get(types)->program
                                     : nullptr;
    for (size_t i = 0; program && !result->steering && i < program->n_tested; i++) {
        const char *macro = program->tested[i];
        if (!text_starts(macro, "cl_") ||
            text_has_word(recorded->extensions, macro) != text_has_word(own->extensions, macro))
            result->steering = macro;
    }
    if (result->steering)
        text_append(&result->note, "; ",
                    "the source tests %s, so Oclgrind may have checked other lines than those that ran",
                    result->steering);
}

static void conclude(struct checker *checker, const struct check *check, enum reach reach)
{
    const struct simulation *simulation = &check->simulation;
    const struct call *call = simulation->types->call;
    struct result *result = simulation->result;
    bool partly = result->reason != nullptr;
    if (reach == REACHED_NOTHING) {
        result_conclude(
            result, simulation->verdict == VERDICT_UNSUPPORTED ? VERDICT_UNSUPPORTED : VERDICT_ERROR,
            "not checked%s: %s", result->findings.count ? " to the end" : "", trouble_of(simulation));
    } else if (reach == REACHED_ALL && call->state == CALL_COMPLETE) {
        free(checker->recorded);
        checker->recorded = call_blobs(call, true);
        result->reference = "recorded";
        result_compare(result, simulation->types, (struct version){checker->reader, checker->recorded},
                       (struct version){checker->reader, simulation_outputs(simulation)},
                       simulation->plan->tolerance);
    } else {
        result_conclude(result, VERDICT_RAN,
                        check->watched && reach == REACHED_GROUPS ? "only some work-groups" : nullptr);
    }
    if (reach != REACHED_NOTHING)
        note_branches(checker, simulation->types, result);
    result->checked = !check->watched;
    result->status = result->findings.count                                      ? EXIT_FOUND
                     : partly || verdict_status(result->verdict) == EXIT_TROUBLE ? EXIT_TROUBLE
                                                                                 : EXIT_WELL;
}

void checker_run(struct checker *checker, struct lazy_types *types, const struct check_plan *plan,
                 struct result *result)
{
    struct call call = call_copy(types->call);
    choose_local_size(call.launch, result);
    struct check check = {.simulation = {.simulator = checker->simulator,
                                         .plan = plan,
                                         .types = types,
                                         .result = result,
                                         .call = &call,
                                         .grid = grid_of(call.launch)},
                          .watched = plan->debug || plan->wrapper};
    check.deadline = check.watched ? UINT64_MAX : clock_now() + plan->budget;
    check.memory = call_memory(&call);
    conclude(checker, &check, simulate(&check));
    simulation_free(&check.simulation);
    call_free(&call);
}
