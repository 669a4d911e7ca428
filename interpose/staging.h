/* Reads device memory through a queue of clcap's own and a fixed amount of pinned host memory.
 * One thread uses a staging area at a time. */
#ifndef INTERPOSE_STAGING_H
#define INTERPOSE_STAGING_H

#include "interpose/launch.h"

struct staging;

/* Null if the driver gives no queue. */
struct staging *staging_create(cl_context context, cl_device_id device);
void staging_destroy(struct staging *staging);

/* Takes some chunks of a region, `length` bytes in all; false to stop. */
typedef bool staging_consumer(void *context, struct pieces pieces, size_t length);

/* Passes the region to `consume`. With `changes_only`, the track holds its last snapshot, and chunks that the
 * device shows to be as they were then may be left out. Call changes_confirm once the snapshot is stored.
 * Returns the driver's error, if any. */
cl_int staging_read(struct staging *staging, const struct region *region, struct track *track,
                    bool changes_only, staging_consumer *consume, void *context);

/* If the launch's regions are small buffers, enqueues their reads on an in-order queue, and points their
 * `bytes` at where they will be. Returns the last read's event, or null. That must end before the next call.
 */
cl_event staging_prefetch(struct staging *staging, struct launch *launch, cl_command_queue queue);

#endif
