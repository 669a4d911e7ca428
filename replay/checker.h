/* Checks calls under Oclgrind, for accesses out of bounds, races, barrier divergence and uninitialised
 * values. */
#ifndef REPLAY_CHECKER_H
#define REPLAY_CHECKER_H

#include "analysis/result.h"
#include "replay/groups.h"

struct check_plan {
    uint64_t budget;            /* nanoseconds for the call */
    const struct group *groups; /* to run instead of the whole launch or a sample; may be null */
    size_t group_count;
    const struct trial *trial; /* its edited builds are used; may be null */
    const struct tolerance *tolerance;
    const char *wrapper; /* as for an engine */
    bool debug;          /* opens Oclgrind's debugger instead of checking */
};

struct checker;

/* Fails if Oclgrind is not installed. */
struct checker *checker_create(struct fleet *fleet, struct failure *why);
void checker_free(struct checker *checker);

/* Fills in the result of types->call. Its status is 1 for a finding, else 2 if something was not checked,
 * else 0. Its outputs are valid until the next run. */
void checker_run(struct checker *checker, struct lazy_types *types, const struct check_plan *plan,
                 struct result *result);

#endif
