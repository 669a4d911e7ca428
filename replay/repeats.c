#include "replay/repeats.h"

#include "replay/guarding.h"

#include <inttypes.h>

struct series {
    struct engine *engine;
    struct reader *reader;
    struct lazy_types *types;
    const struct repeat_plan *plan;
    struct outcome *outcome;
    struct result *result;
    char *note; /* a worker tells of a build only once */
    uint64_t *times, *original_times, *prints;
    size_t time_count, original_count, print_count;
    bool original_failed;
};

static int by_value(const void *left, const void *right)
{
    const uint64_t *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

/* Sorts the times. */
static struct timing summarize(uint64_t *times, size_t count)
{
    if (!count)
        return (struct timing){};
    qsort(times, count, sizeof *times, by_value);
    return (struct timing){.runs = count,
                           .minimum = *times,
                           .median = (times[(count - 1) / 2] + times[count / 2]) / 2,
                           .maximum = times[count - 1],
                           .spread = times[count - 1 - count / 4] - times[count / 4]};
}

static bool run_edited(struct series *series)
{
    const struct repeat_plan *plan = series->plan;
    struct trial trial = plan->trial ? *plan->trial : (struct trial){};
    struct result later = {};
    trial.timed = plan->timed;
    outcome_free(series->outcome);
    if (plan->guard)
        guarding_run(series->engine, series->types, &trial, series->outcome,
                     series->result->findings.count ? &later : series->result);
    else
        engine_run(series->engine, series->types->call, &trial, series->outcome);
    result_free(&later);
    if (!series->note) {
        series->note = series->outcome->note;
        series->outcome->note = nullptr;
    }
    return series->outcome->outputs != nullptr;
}

/* It runs in turns with the edit, so that a change of clock speed or load falls on both. */
static void run_original(struct series *series, bool counts)
{
    const struct call *original = series->plan->original;
    if (!original || series->original_failed)
        return;
    struct outcome outcome;
    engine_run(series->engine, original, &(struct trial){.timed = true, .no_outputs = true}, &outcome);
    if ((series->original_failed = outcome.verdict != VERDICT_RAN)) {
        text_append(&series->result->note, "; ", "the original could not be timed: %s", outcome.reason.text);
        series->original_count = 0;
    } else if (counts) {
        APPEND(series->original_times, series->original_count, outcome.device_time);
    }
    outcome_free(&outcome);
}

/* Whether the last run gave what is expected. Its fingerprint is 0 if it did so with no tolerance. */
static bool judge(struct series *series, uint64_t *print)
{
    struct result own = {.verdict = VERDICT_RAN};
    struct failure ignored;
    const uint64_t *outputs = series->outcome->outputs;
    if (series->plan->expected.blobs)
        result_compare(&own, series->types, series->plan->expected, (struct version){series->reader, outputs},
                       series->plan->tolerance);
    bool matches = own.verdict == VERDICT_MATCH;
    *print = 0;
    for (size_t i = 0; (!matches || own.comparison.tolerated) && i < series->types->call->region_count; i++) {
        struct blob_prefix key;
        contents_peek(series->reader, outputs[i], &key, &ignored);
        *print = hash_seeded(&key, sizeof key, *print);
    }
    result_free(&own);
    return matches;
}

static uint64_t count_distinct(uint64_t *values, size_t count)
{
    uint64_t distinct = 0;
    if (count)
        qsort(values, count, sizeof *values, by_value);
    for (size_t i = 0; i < count; i++)
        distinct += !i || values[i] != values[i - 1];
    return distinct;
}

static void run_series(struct series *series)
{
    const struct repeat_plan *plan = series->plan;
    struct repeats *repeats = &series->result->repeats;
    uint64_t print = 0;
    bool matches = false;
    /* A first launch pays for compiling and for page faults: its results count, and its time does not. */
    for (uint64_t run = !plan->timed; run <= plan->runs; run++) {
        run_original(series, run);
        if (!run_edited(series))
            return;
        repeats->runs++;
        if (plan->runs == 1 && !plan->timed)
            return;
        repeats->matches += matches = judge(series, &print);
        APPEND(series->prints, series->print_count, print);
        if (run && plan->timed)
            APPEND(series->times, series->time_count, series->outcome->device_time);
    }
    /* Outputs last only until the next run, so a difference that is to be shown must be had again. */
    for (uint64_t run = 0; matches && repeats->matches < repeats->runs && run < plan->runs; run++)
        matches = run_edited(series) && judge(series, &print);
}

void repeats_run(struct engine *engine, struct reader *reader, struct lazy_types *types,
                 const struct repeat_plan *plan, struct outcome *outcome, struct result *result)
{
    struct series series = {.engine = engine,
                            .reader = reader,
                            .types = types,
                            .plan = plan,
                            .outcome = outcome,
                            .result = result};
    struct repeats *repeats = &result->repeats;
    run_series(&series);
    if (!outcome->outputs && repeats->runs)
        failure_set(&outcome->reason, "after %" PRIu64 " run%s that ended: %s", repeats->runs,
                    repeats->runs == 1 ? "" : "s", outcome->reason.text);
    free(outcome->note);
    outcome->note = series.note;
    repeats->distinct = count_distinct(series.prints, series.print_count);
    repeats->time = summarize(series.times, series.time_count);
    repeats->original = summarize(series.original_times, series.original_count);
    if (!repeats->time.maximum || !outcome->outputs)
        repeats->time = repeats->original = (struct timing){};
    free(series.times);
    free(series.original_times);
    free(series.prints);
}

void repeats_conclude(const struct repeat_plan *plan, struct result *result)
{
    const struct repeats *repeats = &result->repeats;
    if (repeats->distinct > 1 && repeats->matches == repeats->runs) {
        text_append(&result->note, "; ", "its results vary from run to run, within the tolerance");
    } else if (repeats->distinct > 1) {
        result_conclude(result, VERDICT_DIFFERS,
                        "its results vary: %" PRIu64 " different ones in %" PRIu64 " runs", repeats->distinct,
                        repeats->runs);
        if (plan->expected.blobs)
            text_append(&result->reason, ", ", "of which %" PRIu64 " match", repeats->matches);
    }
    if (plan->timed && !repeats->time.runs) {
        text_append(&result->note, "; ", "not timed, since the driver gives no profiling times");
        result->status = status_combine(result->status, EXIT_TROUBLE);
    }
}
