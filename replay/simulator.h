/* Runs a call under Oclgrind with one of its checks on, and turns its log into findings. */
#ifndef REPLAY_SIMULATOR_H
#define REPLAY_SIMULATOR_H

#include "replay/checker.h"

/* Optimised code hides uninitialised reads, and has instructions that the simulator dies on. So does
 * code that was inlined by force. */
#define OCLGRIND_UNOPTIMISED "-cl-opt-disable -Dalways_inline= -D__always_inline__="

/* Every pass checks bounds and barriers. Race detection takes 48 bytes for each byte of a buffer, and the
 * check for uninitialised values dies on some functions, so each has a pass and a process of its own. */
enum pass { PASS_BOUNDS, PASS_RACES, PASS_UNINITIALIZED, PASSES };

struct simulator;

/* Fails if Oclgrind is not installed. */
struct simulator *simulator_create(struct fleet *fleet, struct failure *why);
void simulator_free(struct simulator *simulator);
const Cap__Device *simulator_device(const struct simulator *simulator);

/* The runs of one call. The caller sets the first group of fields, and zeroes the rest. */
struct simulation {
    struct simulator *simulator;
    const struct check_plan *plan;
    struct lazy_types *types;
    struct result *result;   /* gains findings, notes and what was printed */
    const struct call *call; /* with a local size */
    struct grid grid;

    struct trial trials[2][2]; /* by whether groups run alone, and whether images are blank */

    /* Of the last run. */
    enum verdict verdict; /* ran, timeout, unsupported or error */
    struct failure trouble;
    uint64_t device_time;
};

/* Runs the whole launch, or `width` groups from `group`, until `deadline` at most. Returns whether it ended,
 * with all of it checked. */
bool simulation_run(struct simulation *simulation, enum pass pass, const struct group *group, uint64_t width,
                    uint64_t deadline);

/* The blobs that the whole launch left in its first pass; valid until the simulator's next call. */
const uint64_t *simulation_outputs(const struct simulation *simulation);

void simulation_free(struct simulation *simulation);

#endif
