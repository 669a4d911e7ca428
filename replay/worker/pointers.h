/* Shared allocations have other addresses in a replay, so the pointers stored in memory and in by-value
 * arguments are moved there, and moved back before comparing. Any aligned word that falls in one of the
 * call's allocations, or just past its end, is taken for a pointer. */
#ifndef REPLAY_WORKER_POINTERS_H
#define REPLAY_WORKER_POINTERS_H

#include "replay/worker/residents.h"

struct relocation {
    struct move {
        uint64_t from, size, to; /* `to` is 0 where the device has no addresses */
    } *moves;
    size_t count;
};

/* Towards the replay's addresses, or back to the recorded ones. Free `moves`. */
struct relocation relocation_create(const struct place *places, size_t count, bool back);

bool relocation_finds(const struct relocation *relocation, const void *data, size_t size);

/* False if a pointer has nowhere to go. */
bool relocation_apply(const struct relocation *relocation, void *data, size_t size);

#endif
