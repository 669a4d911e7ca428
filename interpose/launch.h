/* A recorded launch, from its enqueue until its outputs are in the file. */
#ifndef INTERPOSE_LAUNCH_H
#define INTERPOSE_LAUNCH_H

#include "interpose/kernels.h"

/* What else may have had a hand in a region while the launch ran. Only the last proves harm by itself;
 * the others do if the contents changed. */
enum disturbance {
    UNDISTURBED,
    DISTURBED_BY_HOST,
    DISTURBED_BY_MAPPING,
    DISTURBED_BY_LAUNCH,
    DISTURBED_BY_COMMAND,
    DISTURBED_BY_WRITE,
};

struct region {
    struct memory *root;   /* held */
    struct memory *member; /* held; an argument in it, which keeps the track of its snapshots */
    struct memory **parts; /* held; the sub-buffers that it is made of, if the root is unused */
    size_t part_count;
    Cap__Region shape;
    int argument;      /* the first that is in it, or -1 */
    const char *bytes; /* its contents, while a native kernel can see them */
    struct hash before;
    bool changed;
    enum disturbance disturbed; /* under the lock of races.c */
};

static inline bool region_overlaps(const struct region *region, const struct memory *root, uint64_t offset,
                                   uint64_t size)
{
    return region->root == root && region->shape.offset < offset + size &&
           offset < region->shape.offset + region->shape.size;
}

/* When an enqueue began and returned, in sequence numbers. */
struct span {
    struct lane lane;
    uint64_t entered;
    _Atomic uint64_t left;
};

/* What the program asked for. */
struct launch_request {
    struct queue *queue;
    struct kernel *kernel;
    cl_command_type type; /* NDRANGE_KERNEL or TASK */
    cl_uint dimensions;
    const size_t *offset, *global, *local;
    struct waits waits;
    cl_event *event;
    const char *incomplete; /* a reason to call it partial, or null */
};

struct launch {
    atomic_int holds;
    uint64_t number;
    struct span span;
    cl_context context;
    struct region *regions;
    size_t region_count, listed_regions; /* the latter are in its Call record */
    bool reaches_pointers; /* there was shared memory at its enqueue, to which its memory may point */
    bool has_unset_argument;
    bool needs_attention; /* it has its Attention record */

    struct launch *prev, *next; /* these four are of races.c */
    uint64_t start_count;
    bool claims;

    pthread_mutex_t lock; /* held through each snapshot; guards `phase` */
    pthread_cond_t advanced;
    enum { AWAITING_INPUTS, AWAITING_OUTPUTS, OVER } phase;
};

/* Writes the Call record, and returns the launch with one hold; null if recording has stopped. */
struct launch *launch_create(const struct launch_request *request, uint64_t number);

struct launch *launch_hold(struct launch *launch);
void launch_drop(struct launch *launch);

/* An object through which to read a region from some offset on. */
struct source {
    const struct memory *memory; /* its handle is null for shared memory */
    uint64_t start, length; /* where that offset is in it, and how much of the region it has from there */
};
struct source region_source(const struct region *region, uint64_t offset);

/* Hands the kernel to the driver, with another wait list and event. The Call record is flushed first, unless
 * it has gone with the inputs, which saves a write. */
cl_int launch_submit(const struct launch_request *request, struct waits waits, cl_event *event);

/* Numbers a launch, and records it unless the filters leave it out. Returns the driver's answer. */
cl_int launch_enqueue(cl_command_queue queue, cl_kernel kernel, struct launch_request request);

/* Records as partial a launch that the driver runs out of our sight. */
void launch_note_unseen(cl_command_queue queue, cl_kernel kernel, struct launch_request request);

#endif
