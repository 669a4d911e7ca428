/* Command queues. */
#ifndef INTERPOSE_QUEUES_H
#define INTERPOSE_QUEUES_H

#include "interpose/devices.h"

#include <pthread.h>

/* Commands with the same `id` run one after another, unless `out_of_order`. */
struct lane {
    uint64_t id;
    bool out_of_order;
};

struct queue {
    struct object object;
    cl_command_queue handle;
    struct lane lane;
    cl_context context;
    cl_device_id device;
    cl_platform_id platform;
    bool shares_context; /* with other devices */
    /* Keeps a launch and the commands around it together. Recursive, since some drivers run callbacks
     * inside an enqueue. It also guards what follows. */
    pthread_mutex_t launching;
    const struct device *known_device;
    struct station *station;
    uint64_t drained_by; /* the sequence number of the last launch that was seen to leave it empty */
};

/* The program's wait list. */
struct waits {
    cl_uint count;
    const cl_event *events;
};

/* Held for the caller. Null if the handle is no queue, or for lack of memory. */
struct queue *queue_get(cl_command_queue handle);

bool queue_is_handle(const void *value);

/* Whether commands could run side by side: there has been a second queue, or one that is out of order. */
bool queues_may_overlap(void);

/* Whether the program has made a queue for kernels to enqueue kernels on. */
bool queues_on_device(void);

/* Enqueues a marker that completes when a command enqueued next with `waits` could start, and orders
 * nothing that such a command would not. Null on failure. */
cl_event queue_mark_entry(const struct queue *queue, struct waits waits);

static inline bool lanes_in_order(struct lane a, struct lane b)
{
    return a.id == b.id && !a.out_of_order;
}

#endif
