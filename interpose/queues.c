/* Also the commands that only order others: markers, barriers and clFinish. */
#include "interpose/queues.h"

#include "interpose/commands.h"
#include "interpose/races.h"
#include "interpose/station.h"

static void destroy(void *object)
{
    struct queue *queue = object;
    pthread_mutex_destroy(&queue->launching);
    free(queue);
}

static struct registry queues = {.destroy = destroy};
static atomic_bool may_overlap, on_device;

bool queues_may_overlap(void)
{
    return may_overlap;
}

bool queues_on_device(void)
{
    return on_device;
}

bool queue_is_handle(const void *value)
{
    return object_exists(&queues, value);
}

static cl_command_queue note_queue(cl_command_queue handle)
{
    static atomic_uint_fast64_t count;
    cl_command_queue_properties properties = 0;
    struct queue *queue = nullptr;
    if (!handle ||
        next.clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr) ||
        !(queue = object_allocate(sizeof *queue)))
        return handle;
    queue->handle = handle;
    queue->lane = (struct lane){++count, properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE};
    next.clGetCommandQueueInfo(handle, CL_QUEUE_CONTEXT, sizeof(cl_context), &queue->context, nullptr);
    next.clGetCommandQueueInfo(handle, CL_QUEUE_DEVICE, sizeof(cl_device_id), &queue->device, nullptr);
    cl_uint devices = 1;
    next.clGetContextInfo(queue->context, CL_CONTEXT_NUM_DEVICES, sizeof devices, &devices, nullptr);
    queue->shares_context = devices > 1;
    queue->platform = platform_of_device(queue->device);
    queue->launching = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    if (queue->lane.id > 1 || queue->lane.out_of_order)
        may_overlap = true;
    if (properties & CL_QUEUE_ON_DEVICE)
        on_device = true;
    object_register(&queues, queue, handle);
    return handle;
}

/* A queue made by an extension is first seen when it is used. */
struct queue *queue_get(cl_command_queue handle)
{
    struct queue *queue = object_find(&queues, handle);
    return queue ? queue : object_find(&queues, note_queue(handle));
}

static void do_nothing(void *)
{
}

cl_event queue_mark_entry(const struct queue *queue, struct waits waits)
{
    /* On an out-of-order queue PoCL's markers wait for all earlier commands, whatever their wait list. */
    const struct device *device = queue->lane.out_of_order ? device_get(queue->device) : nullptr;
    cl_event marker = nullptr;
    if (device && device->runs_native_kernels)
        return next.clEnqueueNativeKernel(queue->handle, do_nothing, nullptr, 0, 0, nullptr, nullptr,
                                          waits.count, waits.events, &marker)
                   ? nullptr
                   : marker;

    /* With no wait list, a marker on an out-of-order queue would wait for all earlier commands. */
    cl_event nothing = nullptr;
    if (queue->lane.out_of_order && !waits.count) {
        if (!(nothing = next.clCreateUserEvent(queue->context, nullptr)))
            return nullptr;
        next.clSetUserEventStatus(nothing, CL_COMPLETE);
        waits = (struct waits){1, &nothing};
    }
    cl_int status = next.clEnqueueMarkerWithWaitList(queue->handle, waits.count, waits.events, &marker);
    if (nothing)
        next.clReleaseEvent(nothing);
    return status ? nullptr : marker;
}

cl_command_queue hook_clCreateCommandQueue(cl_context context, cl_device_id device,
                                           cl_command_queue_properties properties, cl_int *status)
{
    return note_queue(next.clCreateCommandQueue(context, device, properties, status));
}

cl_command_queue hook_clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                         const cl_queue_properties *properties,
                                                         cl_int *status)
{
    return note_queue(next.clCreateCommandQueueWithProperties(context, device, properties, status));
}

cl_int hook_clRetainCommandQueue(cl_command_queue handle)
{
    return object_retained(&queues, handle, next.clRetainCommandQueue(handle));
}

cl_int hook_clReleaseCommandQueue(cl_command_queue handle)
{
    struct queue *gone = object_releasing(&queues, handle);
    struct station *station = gone ? gone->station : nullptr;
    if (gone) {
        gone->station = nullptr;
        races_settle();
        object_drop(gone);
    }
    cl_int status = next.clReleaseCommandQueue(handle);
    station_drop(station);
    return status;
}

cl_int hook_clFinish(cl_command_queue queue)
{
    struct command command = command_start(CAP__COMMAND__TYPE__FINISH, queue, 0, nullptr, nullptr);
    command.blocking = true;
    cl_int status = command_finish(&command, next.clFinish(queue));
    races_settle();
    return status;
}

cl_int hook_clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint count, const cl_event *waits,
                                        cl_event *event)
{
    struct command command = command_start(CAP__COMMAND__TYPE__MARKER, queue, count, waits, event);
    return command_finish(&command, next.clEnqueueMarkerWithWaitList(queue, count, waits, event));
}

cl_int hook_clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint count, const cl_event *waits,
                                         cl_event *event)
{
    struct command command = command_start(CAP__COMMAND__TYPE__BARRIER, queue, count, waits, event);
    return command_finish(&command, next.clEnqueueBarrierWithWaitList(queue, count, waits, event));
}

cl_int hook_clEnqueueMarker(cl_command_queue queue, cl_event *event)
{
    struct command command = command_start(CAP__COMMAND__TYPE__MARKER, queue, 0, nullptr, event);
    return command_finish(&command, next.clEnqueueMarker(queue, event));
}

cl_int hook_clEnqueueBarrier(cl_command_queue queue)
{
    struct command command = command_start(CAP__COMMAND__TYPE__BARRIER, queue, 0, nullptr, nullptr);
    return command_finish(&command, next.clEnqueueBarrier(queue));
}

cl_int hook_clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *waits)
{
    struct command command = command_start(CAP__COMMAND__TYPE__BARRIER, queue, count, waits, nullptr);
    return command_finish(&command, next.clEnqueueWaitForEvents(queue, count, waits));
}
