/* Runs recorded calls on one device, each from its own inputs, and survives what they do. */
#ifndef REPLAY_ENGINE_H
#define REPLAY_ENGINE_H

#include "analysis/verdict.h"
#include "format/call.h"
#include "replay/fleet.h"

struct engine_options {
    uint64_t timeout;       /* nanoseconds for a kernel; 0 for a generous limit from its recorded time */
    const char *wrapper;    /* as in worker_plan; there is no time limit then */
    char *const *variables; /* likewise; they must outlive the engine */
};

/* How to run one call, beyond what the call itself says. Zero is a plain replay. */
struct trial {
    Work__EditedBuild **builds;
    size_t build_count;
    uint64_t edition; /* the same number must always come with the same builds */
    bool tight, timed, checking, no_outputs, digest; /* as in the protocol */
    uint64_t guard;
    uint32_t guard_seed;
    uint64_t timeout; /* overrides the engine's */
};

struct outcome {
    /* RAN if the kernel ended and there are `outputs`; comparing them is the caller's part. For a build,
     * MATCH or DIFFERS say whether it succeeded or failed as recorded. */
    enum verdict verdict;
    struct failure reason;
    bool in_build;              /* where it crashed, hung or failed */
    uint64_t *outputs;          /* a blob for each region, valid until the engine's next run */
    bool identical;             /* to the recorded outputs, of which there are some */
    char *note, *log, *printed; /* each may be null */
    char *complaints;           /* the driver's standard error */
    uint64_t device_time;
    Work__Reply *reply; /* null unless the worker answered */
};

struct engine;

struct engine *engine_create(struct fleet *fleet, struct target *target, struct engine_options options);
void engine_free(struct engine *engine);

/* Ends the worker, so that the next run has a new process. */
void engine_restart(struct engine *engine);

const struct target *engine_target(const struct engine *engine);

/* The call may have been edited, with blobs from the fleet's edits. `trial` may be null. */
void engine_run(struct engine *engine, const struct call *call, const struct trial *trial,
                struct outcome *outcome);

void engine_build(struct engine *engine, uint64_t build, const struct trial *trial, struct outcome *outcome);

void outcome_free(struct outcome *outcome);

#endif
