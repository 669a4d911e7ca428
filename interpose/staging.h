/* Reads device memory through a queue of clcap's own and a fixed amount of pinned host memory.
 * One thread uses a staging area at a time. */
#ifndef INTERPOSE_STAGING_H
#define INTERPOSE_STAGING_H

#include "interpose/launch.h"

struct staging;

/* NULL if the driver gives no queue. */
struct staging *staging_create(cl_context context, cl_device_id device);
void staging_destroy(struct staging *staging);

/* Takes a piece of a region, as store_feed does; false to stop. */
typedef bool staging_consumer(void *context, uint64_t offset, const void *data, size_t length);

/* Passes the whole region to `consume`, in order. Returns the driver's error, if any. */
cl_int staging_read(struct staging *staging, const struct region *region, staging_consumer *consume,
                    void *context);

#endif
