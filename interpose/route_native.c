/* On a CPU device a native kernel is a host function that runs in queue order and sees buffers where they
 * are. So a launch becomes a chain of three commands, with no copy, no gate and no thread of ours. */
#include "interpose/routes.h"

#include "interpose/events.h"
#include "interpose/snapshot.h"

/* The driver copies this, and replaces each handle with the buffer's address. */
struct stop {
    struct launch *launch;
    void *buffers[];
};

static struct launch *see_buffers(const struct stop *stop)
{
    struct launch *launch = stop->launch;
    for (size_t i = 0, seen = 0; i < launch->listed_regions; i++) {
        struct region *region = &launch->regions[i];
        if (!region->root->handle)
            continue;
        size_t earlier = 0;
        while (launch->regions[earlier].root != region->root)
            earlier++;
        const char *base = earlier < i
                               ? launch->regions[earlier].bytes - launch->regions[earlier].shape.offset
                               : stop->buffers[seen++];
        region->bytes = base + region->shape.offset;
    }
    return launch;
}

static void before_kernel(void *stop)
{
    WITH_GUARD(true, snapshot_inputs(see_buffers(stop), NULL));
}

static void after_kernel(void *stop)
{
    WITH_GUARD(true, snapshot_outputs(see_buffers(stop), NULL));
}

/* Parents stand for their sub-buffers, whose offsets PoCL would drop. */
static cl_int enqueue_stop(struct launch *launch, cl_command_queue queue, native_kernel function,
                           struct waits waits, cl_event *event)
{
    size_t most = launch->listed_regions;
    struct stop *stop = malloc(sizeof *stop + 3 * most * sizeof(void *));
    if (!stop)
        return CL_OUT_OF_HOST_MEMORY;
    cl_mem *handles = (cl_mem *)(stop->buffers + most);
    const void **places = (const void **)(handles + most);
    cl_uint count = 0;
    stop->launch = launch;
    pthread_mutex_lock(&launch->lock);
    for (size_t i = 0; i < most; i++) {
        cl_mem handle = launch->regions[i].root->handle;
        cl_uint known = 0;
        while (known < count && handles[known] != handle)
            known++;
        if (handle && known == count) {
            stop->buffers[count] = handles[count] = handle;
            places[count] = &stop->buffers[count];
            count++;
        }
    }
    pthread_mutex_unlock(&launch->lock);
    cl_int status = next.clEnqueueNativeKernel(queue, function, stop, sizeof *stop + count * sizeof(void *),
                                               count, count ? handles : NULL, count ? places : NULL,
                                               waits.count, waits.events, event);
    free(stop);
    return status;
}

/* If the launch is not over by now, a command of its chain failed. Not every driver says how. */
static void on_chain_end(cl_event event, cl_int status, void *launch)
{
    (void)event;
    WITH_GUARD(true, (snapshot_give_up(
                          launch, status < 0 ? status : CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, NULL),
                      launch_drop(launch)));
}

cl_int route_native(struct launch *launch, const struct launch_request *request)
{
    cl_command_queue queue = request->queue->handle;
    cl_event before = NULL, kernel = NULL, after = NULL;
    if (enqueue_stop(launch, queue, before_kernel, request->waits, &before))
        return route_unobserved(launch, request, "the driver refused the command that reads its inputs");
    cl_int status = launch_submit(request, (struct waits){1, &before}, &kernel);
    if (status) {
        bool inputs_coming = !events_await_the_host();
        snapshot_reject(launch, status, inputs_coming && !next.clFlush(queue));
    } else {
        if (enqueue_stop(launch, queue, after_kernel, (struct waits){1, &kernel}, &after))
            snapshot_give_up(launch, CL_SUCCESS, "the driver refused the command that reads its outputs");
        route_hand_over(launch, request, kernel, after);
    }
    /* If the driver takes no callback, this hold is never dropped: a command may still need the launch. */
    next.clSetEventCallback(after ? after : before, CL_COMPLETE, on_chain_end, launch_hold(launch));
    event_release(before);
    event_release(kernel);
    event_release(after);
    return status;
}
