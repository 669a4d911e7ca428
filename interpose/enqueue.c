/* The hooks of launches: numbering, filters, and the choice of a route. */
#include "interpose/launch.h"

#include "interpose/events.h"
#include "interpose/races.h"
#include "interpose/recorder.h"
#include "interpose/routes.h"
#include "interpose/snapshot.h"

static atomic_uint_fast64_t launch_count;

static cl_int submit(const struct launch_request *request, struct waits waits, cl_event *event)
{
    cl_command_queue queue = request->queue->handle;
    cl_kernel kernel = request->kernel->handle;
    if (request->type == CL_COMMAND_TASK)
        return next.clEnqueueTask(queue, kernel, waits.count, waits.events, event);
    return next.clEnqueueNDRangeKernel(queue, kernel, request->dimensions, request->offset, request->global,
                                       request->local, waits.count, waits.events, event);
}

static void flush_call(void)
{
    struct writer *writer = recorder_begin();
    if (writer)
        recorder_end(writer, true);
}

cl_int launch_submit(const struct launch_request *request, struct waits waits, cl_event *event)
{
    flush_call();
    return submit(request, waits, event);
}

static bool is_wanted(const struct kernel *kernel, uint64_t number)
{
    struct kernel_name *name = kernel->definition->name;
    if (!recorder_started() ||
        (settings.calls.count && !name->selected && !selection_has_number(&settings.calls, number)))
        return false;
    return !settings.per_kernel ||
           (name->recorded < settings.per_kernel && name->recorded++ < settings.per_kernel);
}

/* Such a launch matters only for what it may do to recorded ones. */
static cl_int leave_out(const struct launch_request *request, uint64_t number)
{
    struct kernel *kernel = request->kernel;
    races_lose_sight();
    history_launch_left_out();
    if (kernel->build && (!kernel->build->globals_known || kernel->build->globals)) {
        pthread_mutex_lock(&kernel->build->lock);
        build_note_call(kernel->build, request->queue->device, number);
        kernel->build->history_broken = true;
        pthread_mutex_unlock(&kernel->build->lock);
    }
    if (!queues_may_overlap() || !recorder_active())
        return submit(request, request->waits, request->event);
    struct command command = command_start(CAP__COMMAND__TYPE__LEFT_OUT, request->queue->handle,
                                           request->waits.count, request->waits.events, request->event);
    command.unlisted = true;
    for (cl_uint i = 0; i < kernel->argument_count; i++)
        command_access(&command, object_hold(kernel->arguments[i].memory), 0, UINT64_MAX, EFFECT_MAY_WRITE);
    return command_finish(&command, submit(request, request->waits, command_event(&command)));
}

/* Whether the launch may wait for ever on something that the program has yet to do. */
static bool awaits_the_host(const struct launch_request *request)
{
    for (cl_uint i = 0; i < request->waits.count && events_await_the_host(); i++) {
        cl_command_queue queue = nullptr;
        next.clGetEventInfo(request->waits.events[i], CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue),
                            &queue, nullptr);
        if ((queue != request->queue->handle || request->queue->lane.out_of_order) &&
            event_status(request->waits.events[i]) > CL_COMPLETE)
            return true;
    }
    return false;
}

static bool native_kernels_can_read(const struct launch *launch, const struct queue *queue)
{
    for (size_t i = 0; i < launch->region_count; i++) {
        const struct region *region = &launch->regions[i];
        /* They see whole buffers only, which would move a parent between devices that share it. */
        if (region->root->is_image || (queue->shares_context && region->shape.size != region->root->size))
            return false;
        if (region->root->divided && queue->known_device->divides_buffers)
            return false;
    }
    return queue->known_device->runs_native_kernels;
}

static cl_int record(struct launch *launch, const struct launch_request *request)
{
    const struct device *device = request->queue->known_device;
    bool native = native_kernels_can_read(launch, request->queue), stalls = awaits_the_host(request);
    bool simulated = device->runs_only_in_waits;
    if (request->waits.count ? !request->waits.events : request->waits.events != nullptr)
        return route_unobserved(launch, request, "its wait list is not valid");
    if (settings.route == ROUTE_BLOCKING && !events_await_the_host())
        return route_blocking(launch, request);
    if (native && (simulated || (settings.route != ROUTE_GATED && !stalls)))
        return route_native(launch, request);
    if (!simulated)
        return route_gated(launch, request, stalls);
    if (!events_await_the_host())
        return route_blocking(launch, request);
    return route_unobserved(launch, request,
                            "under Oclgrind, images cannot be read while a command awaits a user event");
}

static cl_int enqueue_known(const struct launch_request *request, bool to_driver)
{
    pthread_mutex_lock(&request->queue->launching);
    uint64_t number = ++launch_count;
    for (cl_uint i = 0; i < request->kernel->argument_count; i++)
        memory_note_use(request->kernel->arguments[i].memory);
    bool wanted = recorder_active() && kernel_bind(request->kernel, request->queue->device) &&
                  is_wanted(request->kernel, number);
    struct launch *launch = wanted ? launch_create(request, number) : nullptr;
    cl_int status = CL_SUCCESS;
    if (launch) {
        history_launch_recorded();
        if (to_driver)
            status = record(launch, request);
        else
            snapshot_give_up(launch, CL_SUCCESS, request->incomplete);
        launch->span.left = sequence_latest();
        /* A blocking free of shared memory waits for the launch, and cannot know which queue to flush. */
        if (launch->reaches_pointers)
            next.clFlush(request->queue->handle);
        launch_drop(launch);
    } else if (to_driver) {
        status = leave_out(request, number);
    }
    pthread_mutex_unlock(&request->queue->launching);
    return status;
}

static cl_int enqueue(cl_command_queue queue, cl_kernel kernel, struct launch_request request, bool to_driver)
{
    events_note_waits(request.waits);
    request.queue = queue_get(queue);
    request.kernel = kernel_get(kernel);
    cl_int status = CL_SUCCESS;
    if (request.queue && request.kernel) {
        status = enqueue_known(&request, to_driver);
    } else if (to_driver) {
        struct launch_request bare = request;
        bare.queue = &(struct queue){.handle = queue};
        bare.kernel = &(struct kernel){.handle = kernel};
        status = submit(&bare, request.waits, request.event);
    }
    object_drop(request.queue);
    object_drop(request.kernel);
    return status;
}

cl_int launch_enqueue(cl_command_queue queue, cl_kernel kernel, struct launch_request request)
{
    return enqueue(queue, kernel, request, true);
}

void launch_note_unseen(cl_command_queue queue, cl_kernel kernel, struct launch_request request)
{
    races_lose_sight();
    enqueue(queue, kernel, request, false);
}

cl_int hook_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                   const size_t *offset, const size_t *global, const size_t *local,
                                   cl_uint count, const cl_event *waits, cl_event *event)
{
    return launch_enqueue(queue, kernel,
                          (struct launch_request){nullptr,
                                                  nullptr,
                                                  CL_COMMAND_NDRANGE_KERNEL,
                                                  dimensions,
                                                  offset,
                                                  global,
                                                  local,
                                                  {count, waits},
                                                  event,
                                                  nullptr});
}

cl_int hook_clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event *waits,
                          cl_event *event)
{
    static const size_t one = 1;
    return launch_enqueue(
        queue, kernel,
        (struct launch_request){
            nullptr, nullptr, CL_COMMAND_TASK, 1, nullptr, &one, &one, {count, waits}, event, nullptr});
}
