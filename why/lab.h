/* What experiments on one capture share: the devices, the time, and runs whose outputs can be compared. */
#ifndef WHY_LAB_H
#define WHY_LAB_H

#include "base/clock.h"
#include "replay/agreement.h"
#include "replay/checker.h"
#include "why/history.h"
#include "why/variants.h"

/* A device in use. */
struct rig {
    struct target *target;
    struct engine *engine;
    uint64_t build, edition; /* the program that it built last */
};

struct lab {
    struct fleet fleet;
    struct reader *reader;
    struct typing *typing;
    const char *path;
    struct target *chosen; /* by the user; null for each call's own device */
    struct tolerance tolerance;
    uint64_t budget, deadline;
    struct history history;
    struct checker *checker; /* after lab_checker */
    struct rig **rigs;
    size_t rig_count;
};

/* The caller has set `reader`, `typing`, `path`, `budget` and `tolerance`. `selector` may be null. Close it
 * also on failure. The lab must not move. */
bool lab_open(struct lab *lab, const char *selector, struct failure *why);
void lab_close(struct lab *lab);

uint64_t lab_time_left(const struct lab *lab);

/* A `parts`-th of the budget, or what is left if that is less. */
uint64_t lab_share(const struct lab *lab, uint64_t parts);

struct rig *lab_rig(struct lab *lab, struct target *target);

/* The chosen device, or else the nearest to a recorded one. */
struct rig *lab_home(struct lab *lab, uint64_t recorded_device);

/* Null if Oclgrind is not installed. */
struct checker *lab_checker(struct lab *lab, struct failure *why);

/* Whether Oclgrind ran the call, though perhaps not with every check. */
static inline bool was_simulated(const struct result *result)
{
    return result->checked && verdict_status(result->verdict) != EXIT_TROUBLE;
}

static inline bool is_write(const struct finding *finding)
{
    return !strcmp(finding->kind, "invalid-write");
}

/* The device's selector. Transient. */
const char *lab_name(struct lab *lab, const struct target *target);

/* Those of the user's --type options that fit a call, each after a space. Transient. */
const char *lab_type_options(struct lab *lab, uint64_t number);

/* What became of one run. */
struct sample {
    enum verdict verdict; /* RAN, CRASHED, TIMEOUT, UNSUPPORTED or ERROR */
    bool in_build;
    struct failure reason;
    uint64_t *outputs; /* a blob for each region, valid until the lab closes; null unless it ran */
    uint64_t time;
};

/* Builds within the time left, which a launch alone would not. False, with `sample` saying why, if the
 * compiler crashed or the time ran out. */
bool lab_build(struct lab *lab, struct rig *rig, uint64_t build, const struct trial *trial,
               struct sample *sample);

/* `trial` may be null. The kernel gets `limit`; if the budget ends first, the verdict is ERROR. */
struct sample lab_run(struct lab *lab, struct rig *rig, const struct call *call, const struct trial *trial,
                      uint64_t limit);

/* The same between guard bands, with what they show added to `findings`. */
struct sample lab_run_guarded(struct lab *lab, struct rig *rig, struct lazy_types *types,
                              const struct trial *trial, uint64_t limit, struct findings *findings);

/* Copies outputs that would last only until an engine's next run. Null if that fails. */
uint64_t *lab_keep(struct lab *lab, const struct call *call, const uint64_t *outputs);

void sample_free(struct sample *sample);

/* Whether it ran, or its kernel crashed or hung. */
bool sample_is_telling(const struct sample *sample);

/* Of two telling samples. `comparison` may be null; else it is the caller's to free. */
enum agreement lab_compare(struct lab *lab, struct lazy_types *types, const struct sample *a,
                           const struct sample *b, struct comparison *comparison);

#endif
