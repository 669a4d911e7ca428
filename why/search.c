/* Finds the call to explain when the user names none. */
#include "why/inquiry.h"

#include "replay/guarding.h"
#include "viewer/terminal.h"
#include "why/bytes.h"
#include "why/host.h"

#include <inttypes.h>

enum { MOST_FAILURES = 3, MOST_LATER_CALLS = 64 };

struct later_calls {
    uint64_t numbers[MOST_LATER_CALLS], shapes[MOST_LATER_CALLS];
    size_t count;
};

struct search {
    struct lab *lab;
    struct answer *best; /* has a summary once any call was examined */
    int rank;
    uint64_t *firsts; /* the first complete call of each kernel */
    size_t first_count;
    struct later_calls varied, alike; /* launched in a way of their own, and as one of those was */
    size_t later_examined;
    size_t examined[DEPTH_FULL + 1];
    uint64_t unfinished, refused, replayed;
    bool cut_short;
};

static bool is_settled(const struct search *search)
{
    return search->best->cause > CAUSE_UNDECIDED;
}

/* Keeps the answer if it says more than the best so far. `urgency` orders the undecided ones. */
static void consider(struct search *search, struct answer *answer, int urgency, const char *reason)
{
    int rank = answer->cause > CAUSE_UNDECIDED    ? 100
               : answer->cause == CAUSE_UNDECIDED ? 10 + urgency
                                                  : (int)answer->cause;
    bool same = answer->number == search->best->number && answer->is_build == search->best->is_build;
    if (!search->best->summary || rank > search->rank || (rank == search->rank && same)) {
        answer_free(search->best);
        *search->best = *answer;
        search->best->chosen = reason ? COPY(reason) : nullptr;
        search->rank = rank;
    } else {
        answer_free(answer);
    }
}

static void examine(struct search *search, uint64_t number, enum depth depth, int urgency, const char *reason)
{
    struct answer answer;
    if (!number || is_settled(search))
        return;
    inquire_call(search->lab, number, depth, &answer);
    /* A quick look that raises a doubt is followed up at once. */
    if (depth == DEPTH_CHECKS_ONLY && answer.cause == CAUSE_UNDECIDED && lab_time_left(search->lab)) {
        answer_free(&answer);
        inquire_call(search->lab, number, DEPTH_FULL, &answer);
    }
    bool hurried = answer.cause == CAUSE_UNDECIDED && !urgency && !lab_time_left(search->lab);
    search->cut_short |= hurried;
    if (hurried && search->best->summary)
        answer_free(&answer);
    else
        consider(search, &answer, urgency, reason);
}

static void examine_builds(struct search *search, bool unfinished)
{
    struct reader *reader = search->lab->reader;
    struct failure ignored;
    for (uint64_t number = 0; !is_settled(search) && (number = reader_next(reader, RECORD_BUILD, number));) {
        const Cap__BuildResult *result = reader_definition(reader, RECORD_BUILD_RESULT, number, &ignored);
        /* A program may try options until some work, so only a last build that failed is a suspect. */
        if (unfinished ? result || reader_count(reader, RECORD_STOP)
                       : !result || !result->status || number != reader_last(reader, RECORD_BUILD))
            continue;
        struct answer answer;
        inquire_build(search->lab, number, &answer);
        consider(search, &answer, 5,
                 unfinished ? "picked because it was under way when the recording ended"
                            : "picked because it is the program's last build, and failed");
        return;
    }
}

/* A digest of all that a launch is given, but for the contents of its memory. */
static uint64_t shape_of(const struct call *call)
{
    struct grid grid = grid_of(call->launch);
    uint64_t shape = hash_seeded(call->kernel->name, strlen(call->kernel->name), call->kernel->build);
    shape = hash_seeded(grid.global, sizeof grid.global, shape);
    shape = hash_seeded(grid.local, sizeof grid.local, shape);
    shape = hash_seeded(grid.offset, sizeof grid.offset, shape);
    for (size_t i = 0; i < call->launch->n_arguments; i++) {
        const Cap__Argument *argument = call->launch->arguments[i];
        uint64_t place[] = {argument->size, argument->offset,
                            argument_has_memory(argument) ? call->regions[argument->region].shape->allocation
                                                          : 0};
        shape = hash_seeded(place, sizeof place, shape);
        if (argument->value.len)
            shape = hash_seeded(argument->value.data, argument->value.len, shape);
    }
    return shape;
}

static void note_later_call(struct search *search, const struct call *call)
{
    if (search->varied.count == MOST_LATER_CALLS)
        return;
    uint64_t shape = shape_of(call);
    struct later_calls *list = &search->varied;
    for (size_t i = 0; i < search->varied.count; i++)
        if (search->varied.shapes[i] == shape)
            list = &search->alike;
    if (list->count < MOST_LATER_CALLS) {
        list->shapes[list->count] = shape;
        list->numbers[list->count++] = call->number;
    }
}

static void note_kernel(struct search *search, const struct call *call, const Cap__Kernel ***kernels,
                        size_t *count)
{
    for (size_t i = *count; i-- > 0;)
        if ((*kernels)[i]->build == call->kernel->build && !strcmp((*kernels)[i]->name, call->kernel->name)) {
            note_later_call(search, call);
            return;
        }
    APPEND(*kernels, *count, call->kernel);
    APPEND(search->firsts, search->first_count, call->number);
}

static void survey_calls(struct search *search)
{
    struct reader *reader = search->lab->reader;
    const Cap__Kernel **kernels = nullptr;
    size_t kernel_count = 0;
    uint64_t queued = 0;
    for (uint64_t number = 0; (number = reader_next(reader, RECORD_CALL, number));) {
        struct failure ignored;
        struct call call;
        if (!call_load(&call, reader, number, &ignored))
            continue;
        uint64_t *first = call.state == CALL_UNFINISHED ? &search->unfinished
                          : call.state == CALL_QUEUED   ? &queued
                          : call.state == CALL_COMPLETE ? nullptr
                                                        : &search->refused;
        if (first && !*first)
            *first = number;
        if (!first)
            note_kernel(search, &call, &kernels, &kernel_count);
        call_free(&call);
    }
    search->unfinished = search->unfinished ? search->unfinished : queued;
    free(kernels);
}

static bool bears_nan(struct search *search, const struct call *call)
{
    struct typed_call typed = {};
    typing_apply(search->lab->typing, call, &typed);
    bool born = call_new_nans(search->lab->reader, call, &typed) != 0;
    typed_call_free(&typed);
    return born;
}

static bool fails_between_guards(struct search *search, const struct call *call)
{
    struct lab *lab = search->lab;
    struct rig *rig = lab_home(lab, call->launch->device);
    struct sample sample;
    if (!rig || !lab_build(lab, rig, call->kernel->build, nullptr, &sample))
        return false;
    struct lazy_types types = {.typing = lab->typing, .call = call};
    struct outcome outcome;
    engine_run(rig->engine, call,
               &(struct trial){.guard = guarding_band(call), .timeout = lab_time_left(lab) + 1}, &outcome);
    struct sample recorded = {.outputs = call_blobs(call, true)}, replayed = {.outputs = outcome.outputs};
    bool fails = outcome.verdict == VERDICT_CRASHED ||
                 (outcome.outputs && (outcome.reply->n_breaches ||
                                      lab_compare(lab, &types, &recorded, &replayed, nullptr) == DISAGREE));
    search->replayed += outcome.outputs && !fails;
    sample_free(&recorded);
    outcome_free(&outcome);
    typed_call_free(&types.typed);
    return fails;
}

/* The next complete call after `number` that passes a test, or 0 if there is none before `until`. */
static uint64_t scan(struct search *search, uint64_t number,
                     bool (*test)(struct search *search, const struct call *call), const char *activity,
                     uint64_t until)
{
    struct reader *reader = search->lab->reader;
    bool found = false;
    while (!found && !is_settled(search) && (number = reader_next(reader, RECORD_CALL, number))) {
        struct failure ignored;
        struct call call;
        if (clock_now() >= until) {
            search->cut_short = true;
            break;
        }
        progress_show(activity, number, reader_last(reader, RECORD_CALL));
        found =
            call_load(&call, reader, number, &ignored) && call.state == CALL_COMPLETE && test(search, &call);
        call_free(&call);
    }
    progress_clear();
    return found ? number : 0;
}

static void examine_kernels(struct search *search, enum depth depth)
{
    for (size_t i = 0; i < search->first_count && !is_settled(search); i++) {
        if (!lab_time_left(search->lab)) {
            search->cut_short = true;
            return;
        }
        examine(search, search->firsts[i], depth, 0, "picked by examining the first call of each kernel");
        search->examined[depth] += lab_time_left(search->lab) != 0;
    }
}

/* A kernel may be sound with the arguments of its first call only. This takes just the time that is spare. */
static void examine_later_calls(struct search *search)
{
    uint64_t until = clock_now() + lab_share(search->lab, 4);
    bool cut_short = search->cut_short;
    size_t varied = search->varied.count, count = varied + search->alike.count;
    for (size_t i = 0; i < count && i < MOST_LATER_CALLS && clock_now() < until; i++) {
        examine(search, i < varied ? search->varied.numbers[i] : search->alike.numbers[i - varied],
                DEPTH_CHECKS_ONLY, 0, "picked by examining the later calls of each kernel");
        search->later_examined += lab_time_left(search->lab) != 0;
    }
    search->cut_short = cut_short;
}

/* With nothing found, the answer is about the capture as much as about the call. */
static void sum_up(struct search *search)
{
    struct answer *best = search->best;
    struct lab *lab = search->lab;
    if (best->cause >= CAUSE_UNDECIDED)
        return;
    free(best->chosen);
    best->chosen = FORMAT(
        "no call is a suspect: of %s, %s replayed as recorded between guard bands, %zu went through the "
        "checks and %zu through every experiment",
        counted(reader_count(lab->reader, RECORD_CALL), "call"), human_count(search->replayed),
        search->examined[search->first_count > 1 ? DEPTH_CHECKS_ONLY : DEPTH_FULL] + search->later_examined,
        search->examined[DEPTH_FULL]);
    if (search->cut_short) {
        answer_conclude(best, CAUSE_UNDECIDED, "no fault was found in the capture before the time ran out");
        answer_suggest(best, "clcap why %s --budget %" PRIu64, shell_word(lab->path),
                       5 * (lab->budget / SECOND + 1));
        for (size_t i = 0; typing_override(lab->typing, i); i++)
            text_append(&best->next, " ", "--type %s", shell_word(typing_override(lab->typing, i)));
    }
}

bool inquire_capture(struct lab *lab, struct answer *answer)
{
    struct search search = {.lab = lab, .best = answer};
    *answer = (struct answer){};
    survey_calls(&search);
    examine_builds(&search, true);
    examine(&search, search.unfinished, DEPTH_FULL, 4,
            "picked because it had not ended when the recording did");
    if (!is_settled(&search))
        examine(&search, host_first_suspect(&lab->history, lab->reader), DEPTH_FULL, 3,
                "picked as the first call with a fault in the history of commands");
    examine_builds(&search, false);
    examine(&search, scan(&search, 0, bears_nan, "looking for a NaN", clock_now() + lab_share(lab, 5)),
            DEPTH_FULL, 3, "picked as the first call that brings in a NaN");
    uint64_t until = clock_now() + lab_share(lab, 2), failing = 0;
    for (int tries = 0; tries < MOST_FAILURES &&
                        (failing = scan(&search, failing, fails_between_guards, "replaying", until));
         tries++)
        examine(&search, failing, DEPTH_FULL, 2,
                "picked because a replay of it differs, crashes or overruns");
    search.cut_short |= failing != 0;
    examine(&search, search.refused, DEPTH_FULL, 1,
            "picked as the first call that was refused, or not recorded whole");
    if (search.first_count > 1)
        examine_kernels(&search, DEPTH_CHECKS_ONLY);
    examine_kernels(&search, DEPTH_FULL);
    examine_later_calls(&search);
    if (!answer->summary)
        examine(&search, reader_next(lab->reader, RECORD_CALL, 0), DEPTH_FULL, 0, nullptr);
    if (answer->summary)
        sum_up(&search);
    free(search.firsts);
    return answer->summary != nullptr;
}
