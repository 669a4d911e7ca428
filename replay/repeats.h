/* Runs a call several times, each from its inputs: for its time, and to see whether its results vary. */
#ifndef REPLAY_REPEATS_H
#define REPLAY_REPEATS_H

#include "analysis/result.h"
#include "replay/engine.h"

struct repeat_plan {
    uint64_t runs; /* at least 1 */
    bool timed, guard;
    const struct trial *trial;   /* may be null */
    const struct call *original; /* to time in turns with an edited call; may be null */
    struct version expected;     /* its blobs may be null */
    const struct tolerance *tolerance;
};

/* As engine_run for types->call. The outcome is that of a run that failed, or else of one that differs if
 * such a run can be had again, or else of the last. Fills in the result's `repeats` and findings. */
void repeats_run(struct engine *engine, struct reader *reader, struct lazy_types *types,
                 const struct repeat_plan *plan, struct outcome *outcome, struct result *result);

/* After the outcome has been compared: results that vary are no match, and a missing time is trouble. */
void repeats_conclude(const struct repeat_plan *plan, struct result *result);

#endif
