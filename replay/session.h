/* Replays chosen calls on one or more devices, and compares them with the recording and with each other. */
#ifndef REPLAY_SESSION_H
#define REPLAY_SESSION_H

#include "analysis/choice.h"
#include "replay/checker.h"
#include "replay/revision.h"

struct seat {
    struct target *target; /* null for the device that each call was recorded on, or the nearest to it */
    const char *name;
};

struct session {
    struct fleet *fleet;
    const struct choice *choice;
    struct typing *typing;
    const struct seat *seats;
    size_t seat_count;
    struct engine_options options;
    struct tolerance tolerance;
    uint64_t shard,
        shards; /* the calls are cut into `shards` equal runs; this one takes run `shard`, from 0 */

    bool guard, timed;
    uint64_t runs;                   /* of each call; 0 is one */
    const struct revision *revision; /* may be null */

    struct checker *checker; /* if given, it takes the place of the one seat */
    struct check_plan check;

    /* Called when a seat without a target first uses a device. */
    void (*announce)(const struct target *target, const Cap__Device *recorded, bool same);
};

/* Builds come first, then calls, each in order. */
void session_run(const struct session *session, struct result_sink sink);

#endif
