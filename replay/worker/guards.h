/* Guard bands: known bytes on both sides of each region, which only a kernel that overruns it changes. */
#ifndef REPLAY_WORKER_GUARDS_H
#define REPLAY_WORKER_GUARDS_H

#include "replay/worker/transfer.h"

/* All do nothing for a place without bands. `views` are the two bands'. */
bool guards_fill(struct bench *bench, const struct place *place);
bool guards_open(struct bench *bench, const struct place *place, struct view *views);

/* Adds what changed to the reply. */
void guards_check(struct bench *bench, const struct place *place, size_t region, const struct view *views);

#endif
