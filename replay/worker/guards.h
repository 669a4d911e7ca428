/* Guard bands: known bytes on both sides of each region, which only a kernel that overruns it changes. */
#ifndef REPLAY_WORKER_GUARDS_H
#define REPLAY_WORKER_GUARDS_H

#include "replay/worker/transfer.h"

/* Does nothing for a place without bands. */
bool guards_fill(struct bench *bench, const struct place *place);

/* Opens one view of the region and any bands. Returns where the region's bytes will be, or null. */
const char *guards_open(struct bench *bench, const struct place *place, struct view *view);

/* Adds what changed around those bytes to the reply. */
void guards_check(struct bench *bench, const struct place *place, size_t region, const char *bytes);

#endif
