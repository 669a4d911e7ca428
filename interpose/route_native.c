/* On a CPU device a native kernel is a host function that runs in queue order and sees buffers where they
 * are. So a launch becomes a chain of three commands, with no copy, no gate and no thread of ours.
 *
 * PoCL 3 hands a native kernel its buffers in the wrong order, and a sub-buffer as its parent. So only whole
 * buffers are passed; each one's address is learnt once, from a native kernel of its own; and the addresses
 * that a later one gets only confirm, as a set, that nothing has moved. */
#include "interpose/routes.h"

#include "interpose/events.h"
#include "interpose/snapshot.h"

/* The driver copies this, and replaces each handle with the buffer's address. */
struct stop {
    struct launch *launch;
    struct memory *only; /* the buffer, if there is just one */
    size_t count;
    void *buffers[];
};

static void locate(void *context)
{
    const struct stop *stop = context;
    if (stop->only)
        stop->only->native_address = *stop->buffers;
}

static struct launch *see_buffers(struct stop *stop)
{
    struct launch *launch = stop->launch;
    locate(stop);
    for (struct region *region = launch->regions; region < launch->regions + launch->listed_regions;
         region++) {
        const char *address = region->root->native_address;
        region->bytes = nullptr;
        for (size_t i = 0; address && i < stop->count; i++)
            if (stop->buffers[i] == address)
                region->bytes = address + region->shape.offset;
    }
    return launch;
}

static void before_kernel(void *stop)
{
    WITH_GUARD(true, snapshot_inputs(see_buffers(stop), nullptr));
}

static void after_kernel(void *stop)
{
    WITH_GUARD(true, snapshot_outputs(see_buffers(stop), nullptr));
}

/* The commands of one launch, each waiting for the last. */
struct chain {
    struct launch *launch;
    cl_command_queue queue;
    struct waits waits; /* of the first */
    cl_event last;
    struct memory **roots; /* the launch's distinct buffers */
    size_t count;
    void *room; /* for the parameters of a native kernel with all of them */
};

static bool chain_start(struct chain *chain, struct launch *launch, const struct launch_request *request)
{
    size_t most = launch->region_count;
    *chain = (struct chain){launch,
                            request->queue->handle,
                            request->waits,
                            nullptr,
                            malloc(sizeof(struct stop) + 4 * most * sizeof(void *)),
                            0,
                            nullptr};
    for (size_t i = 0; chain->roots && i < most; i++) {
        struct memory *root = launch->regions[i].root;
        size_t known = 0;
        while (known < chain->count && chain->roots[known] != root)
            known++;
        if (root->handle && known == chain->count)
            chain->roots[chain->count++] = root;
    }
    chain->room = chain->roots ? chain->roots + most : nullptr;
    return chain->roots != nullptr;
}

static void chain_advance(struct chain *chain, cl_event event)
{
    event_release(chain->last);
    chain->last = event;
    chain->waits = (struct waits){1, &chain->last};
}

static bool chain_add(struct chain *chain, native_kernel function, struct memory **roots, size_t count)
{
    struct stop *stop = chain->room;
    cl_mem *handles = (cl_mem *)(stop->buffers + count);
    const void **places = (const void **)(handles + count);
    *stop = (struct stop){chain->launch, count == 1 ? *roots : nullptr, count};
    for (size_t i = 0; i < count; i++) {
        stop->buffers[i] = handles[i] = roots[i]->handle;
        places[i] = &stop->buffers[i];
    }
    cl_event event = nullptr;
    if (next.clEnqueueNativeKernel(chain->queue, function, stop, sizeof *stop + count * sizeof(void *),
                                   (cl_uint)count, count ? handles : nullptr, count ? places : nullptr,
                                   chain->waits.count, chain->waits.events, &event))
        return false;
    chain_advance(chain, event);
    return true;
}

static bool chain_add_inputs(struct chain *chain)
{
    for (size_t i = 0; chain->count > 1 && i < chain->count; i++) {
        struct memory *root = chain->roots[i];
        /* An earlier launch on the same in-order queue will have found it by then. */
        uint64_t lane = chain->launch->span.lane.out_of_order ? 0 : chain->launch->span.lane.id;
        if (!root->native_address && !(lane && atomic_exchange(&root->located_on, lane) == lane) &&
            !chain_add(chain, locate, &root, 1))
            return false;
    }
    return chain_add(chain, before_kernel, chain->roots, chain->count);
}

/* If the launch is not over by now, a command of its chain failed. Not every driver says how. */
static void on_chain_end(cl_event, cl_int status, void *context)
{
    struct launch *launch = context;
    for (size_t i = 0; i < launch->listed_regions; i++)
        if (!launch->regions[i].root->native_address)
            launch->regions[i].root->located_on = 0;
    WITH_GUARD(true,
               (snapshot_give_up(launch, status < 0 ? status : CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                                 nullptr),
                launch_drop(launch)));
}

static cl_int chain_add_kernel(struct chain *chain, const struct launch_request *request)
{
    cl_event kernel = nullptr;
    cl_int status = launch_submit(request, chain->waits, &kernel);
    if (status) {
        snapshot_reject(chain->launch, status, !events_await_the_host() && !next.clFlush(chain->queue));
        return status;
    }
    next.clRetainEvent(kernel);
    chain_advance(chain, kernel);
    bool followed = chain_add(chain, after_kernel, chain->roots, chain->count);
    if (!followed)
        snapshot_give_up(chain->launch, CL_SUCCESS, "the driver refused the command that reads its outputs");
    route_hand_over(chain->launch, request, kernel, followed ? chain->last : nullptr);
    event_release(kernel);
    return status;
}

cl_int route_native(struct launch *launch, const struct launch_request *request)
{
    struct chain chain;
    cl_int status =
        chain_start(&chain, launch, request) && chain_add_inputs(&chain)
            ? chain_add_kernel(&chain, request)
            : route_unobserved(launch, request, "the driver refused the command that reads its inputs");
    /* If the driver takes no callback, this hold is never dropped: a command may still need the launch. */
    if (chain.last)
        next.clSetEventCallback(chain.last, CL_COMPLETE, on_chain_end, launch_hold(launch));
    event_release(chain.last);
    free(chain.roots);
    return status;
}
