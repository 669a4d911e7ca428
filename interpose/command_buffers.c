/* The life of a command buffer, and enqueuing it step by step. */
#include "interpose/command_buffers.h"

#include "format/array.h"
#include "interpose/events.h"
#include "interpose/races.h"
#include "interpose/recorder.h"

struct command_buffer {
    struct object object;
    cl_platform_id platform;
    cl_command_queue queue;
    pthread_mutex_t lock;
    struct step *steps;
    size_t count;
    bool finalized;
    const char *opaque;
};

static atomic_bool unknown_commands;

/* The program may release what it has put in a buffer, so the buffer takes references in its name. */
static void keep_objects(const struct step *step, cl_int (*keep)(cl_mem))
{
    if (step->from)
        keep(step->from);
    if (step->to)
        keep(step->to);
    struct kernel *kernel = step->kernel ? kernel_get(step->kernel) : nullptr;
    for (cl_uint i = 0; kernel && i < kernel->argument_count; i++)
        if (kernel->arguments[i].memory && kernel->arguments[i].memory->handle)
            keep(kernel->arguments[i].memory->handle);
    object_drop(kernel);
}

static void free_step(struct step *step)
{
    keep_objects(step, hook_clReleaseMemObject);
    if (step->kernel)
        hook_clReleaseKernel(step->kernel);
    free(step->after);
}

static void destroy(void *object)
{
    struct command_buffer *buffer = object;
    for (size_t i = 0; i < buffer->count; i++)
        free_step(&buffer->steps[i]);
    free(buffer->steps);
    hook_clReleaseCommandQueue(buffer->queue);
    pthread_mutex_destroy(&buffer->lock);
    free(buffer);
}

static struct registry buffers = {.destroy = destroy};

/* For buffers that clcap did not see made: the platform of the last one that it did. */
static _Atomic(cl_platform_id) last_platform;

cl_platform_id platform_of_command_buffer(cl_command_buffer_khr handle)
{
    struct command_buffer *buffer = object_find(&buffers, handle);
    cl_platform_id platform = buffer ? buffer->platform : last_platform;
    object_drop(buffer);
    return platform;
}

void command_buffer_give_up(cl_command_buffer_khr handle, const char *reason)
{
    struct command_buffer *buffer = object_find(&buffers, handle);
    if (buffer)
        buffer->opaque = reason;
    object_drop(buffer);
}

void command_buffers_give_up(void)
{
    unknown_commands = true;
}

/* A step waits for those that it names and for the last barrier; a barrier that names none, for all. */
static bool link_step(const struct command_buffer *buffer, struct step *step, struct placement placement)
{
    bool everything = step->type == CL_COMMAND_BARRIER && !placement.count, fenced = false;
    cl_uint unmatched = placement.count;
    for (size_t i = buffer->count; i-- > 0 && (!fenced || unmatched);) {
        const struct step *earlier = &buffer->steps[i];
        bool needed = !fenced && (everything || earlier->type == CL_COMMAND_BARRIER);
        fenced |= earlier->type == CL_COMMAND_BARRIER;
        for (cl_uint w = 0; w < placement.count; w++)
            if (placement.waits[w] == earlier->sync_point) {
                needed = true;
                unmatched--;
            }
        if (needed && !ARRAY_ADD(step->after, step->after_count, i))
            return false;
    }
    return true;
}

void command_buffer_add(cl_command_buffer_khr handle, struct step step, struct placement placement)
{
    struct command_buffer *buffer = object_find(&buffers, handle);
    if (!buffer)
        return;
    pthread_mutex_lock(&buffer->lock);
    step.sync_point = placement.sync_point;
    bool cloned = !step.kernel || (step.kernel = hook_clCloneKernel(step.kernel, nullptr));
    keep_objects(&step, hook_clRetainMemObject);
    if (!cloned || !link_step(buffer, &step, placement) || !ARRAY_ADD(buffer->steps, buffer->count, step)) {
        free_step(&step);
        recorder_fail("a command of a command buffer could not be copied");
    }
    pthread_mutex_unlock(&buffer->lock);
    object_drop(buffer);
}

static struct launch_request launch_of(const struct step *step, struct waits waits, cl_event *event)
{
    return (struct launch_request){.type = CL_COMMAND_NDRANGE_KERNEL,
                                   .dimensions = step->dimensions,
                                   .offset = step->has_offset ? step->from_origin : nullptr,
                                   .global = step->region,
                                   .local = step->has_local ? step->to_origin : nullptr,
                                   .waits = waits,
                                   .event = event};
}

static cl_int enqueue_step(cl_command_queue queue, const struct step *s, cl_uint count, const cl_event *waits,
                           cl_event *event)
{
    switch (s->type) {
    case CL_COMMAND_NDRANGE_KERNEL:
        return launch_enqueue(queue, s->kernel, launch_of(s, (struct waits){count, waits}, event));
    case CL_COMMAND_COPY_BUFFER:
        return hook_clEnqueueCopyBuffer(queue, s->from, s->to, *s->from_origin, *s->to_origin, *s->region,
                                        count, waits, event);
    case CL_COMMAND_COPY_BUFFER_RECT:
        return hook_clEnqueueCopyBufferRect(queue, s->from, s->to, s->from_origin, s->to_origin, s->region,
                                            s->from_pitches[0], s->from_pitches[1], s->to_pitches[0],
                                            s->to_pitches[1], count, waits, event);
    case CL_COMMAND_COPY_BUFFER_TO_IMAGE:
        return hook_clEnqueueCopyBufferToImage(queue, s->from, s->to, *s->from_origin, s->to_origin,
                                               s->region, count, waits, event);
    case CL_COMMAND_COPY_IMAGE:
        return hook_clEnqueueCopyImage(queue, s->from, s->to, s->from_origin, s->to_origin, s->region, count,
                                       waits, event);
    case CL_COMMAND_COPY_IMAGE_TO_BUFFER:
        return hook_clEnqueueCopyImageToBuffer(queue, s->from, s->to, s->from_origin, s->region,
                                               *s->to_origin, count, waits, event);
    case CL_COMMAND_FILL_BUFFER:
        return hook_clEnqueueFillBuffer(queue, s->to, s->pattern, s->pattern_size, *s->to_origin, *s->region,
                                        count, waits, event);
    case CL_COMMAND_FILL_IMAGE:
        return hook_clEnqueueFillImage(queue, s->to, s->pattern, s->to_origin, s->region, count, waits,
                                       event);
    case CL_COMMAND_SVM_MEMCPY:
        return hook_clEnqueueSVMMemcpy(queue, CL_FALSE, s->to_pointer, s->from_pointer, *s->region, count,
                                       waits, event);
    case CL_COMMAND_SVM_MEMFILL:
        return hook_clEnqueueSVMMemFill(queue, s->to_pointer, s->pattern, s->pattern_size, *s->region, count,
                                        waits, event);
    default:
        return hook_clEnqueueMarkerWithWaitList(queue, count, waits, event);
    }
}

/* Steps that wait for no other take the program's wait list, and a last marker stands for them all. */
static cl_int enqueue_steps(const struct command_buffer *buffer, cl_command_queue queue, struct waits waits,
                            cl_event *event)
{
    cl_event *events = calloc(2 * buffer->count, sizeof(cl_event)), *needed = events + buffer->count;
    if (!events)
        return CL_OUT_OF_HOST_MEMORY;
    cl_int status = CL_SUCCESS;
    size_t done = 0;
    for (; !status && done < buffer->count; done += !status) {
        const struct step *step = &buffer->steps[done];
        for (size_t i = 0; i < step->after_count; i++)
            needed[i] = events[step->after[i]];
        struct waits own = step->after_count ? (struct waits){(cl_uint)step->after_count, needed} : waits;
        status = enqueue_step(queue, step, own.count, own.events, &events[done]);
    }
    if (!status && event && !(status = hook_clEnqueueMarkerWithWaitList(queue, (cl_uint)done, events, event)))
        event_make_stand_in(*event, CL_COMMAND_COMMAND_BUFFER_KHR, event_underlying(events[0]),
                            event_underlying(events[done - 1]));
    for (size_t i = 0; i < done; i++)
        hook_clReleaseEvent(events[i]);
    free(events);
    return status;
}

static cl_int enqueue(cl_uint queue_count, cl_command_queue *queues, cl_command_buffer_khr handle,
                      cl_uint count, const cl_event *waits, cl_event *event)
{
    struct command_buffer *buffer = object_find(&buffers, handle);
    cl_command_queue queue = queue_count && queues ? *queues : buffer ? buffer->queue : nullptr;
    const char *opaque = buffer ? buffer->opaque : nullptr;
    if (buffer && unknown_commands)
        opaque = "it is in a command buffer that may hold commands which clcap does not know";
    cl_int status = CL_INVALID_COMMAND_BUFFER_KHR;
    clEnqueueCommandBufferKHR_fn real = REAL(platform_of_command_buffer(handle), clEnqueueCommandBufferKHR);
    if (buffer && buffer->finalized && buffer->count && !opaque && queue_count == (queues != nullptr) &&
        recorder_active()) {
        pthread_mutex_lock(&buffer->lock);
        status = enqueue_steps(buffer, queue, (struct waits){count, waits}, event);
        pthread_mutex_unlock(&buffer->lock);
    } else if (real) {
        races_lose_sight();
        struct command command = command_start(CAP__COMMAND__TYPE__OTHER, queue, count, waits, event);
        status = command_finish(&command, real(queue_count, queues, handle, count, waits, event));
        if (!status && !buffer)
            recorder_fail("the program ran a command buffer that clcap did not see made");
        for (size_t i = 0; !status && opaque && i < buffer->count; i++) {
            struct launch_request request = launch_of(&buffer->steps[i], (struct waits){}, nullptr);
            request.incomplete = opaque;
            if (buffer->steps[i].kernel)
                launch_note_unseen(queue, buffer->steps[i].kernel, request);
        }
    }
    object_drop(buffer);
    return status;
}

static cl_command_buffer_khr create(cl_uint queue_count, const cl_command_queue *queues,
                                    const cl_command_buffer_properties_khr *properties, cl_int *status)
{
    cl_platform_id platform = queue_count && queues ? platform_of_queue(*queues) : nullptr;
    clCreateCommandBufferKHR_fn real = REAL(platform, clCreateCommandBufferKHR);
    if (!real && status)
        *status = queue_count && queues ? CL_INVALID_COMMAND_QUEUE : CL_INVALID_VALUE;
    cl_command_buffer_khr handle = real ? real(queue_count, queues, properties, status) : nullptr;
    struct command_buffer *buffer = handle && queues ? object_allocate(sizeof *buffer) : nullptr;
    if (buffer) {
        last_platform = buffer->platform = platform;
        hook_clRetainCommandQueue(buffer->queue = *queues);
        buffer->opaque = queue_count > 1 ? "it is in a command buffer that spans several queues" : nullptr;
        pthread_mutex_init(&buffer->lock, nullptr);
        object_register(&buffers, buffer, handle);
    }
    return handle;
}

static cl_int finalize(cl_command_buffer_khr handle)
{
    clFinalizeCommandBufferKHR_fn real = REAL(platform_of_command_buffer(handle), clFinalizeCommandBufferKHR);
    cl_int status = real ? real(handle) : CL_INVALID_COMMAND_BUFFER_KHR;
    struct command_buffer *buffer = status ? nullptr : object_find(&buffers, handle);
    if (buffer)
        buffer->finalized = true;
    object_drop(buffer);
    return status;
}

static cl_int retain(cl_command_buffer_khr handle)
{
    clRetainCommandBufferKHR_fn real = REAL(platform_of_command_buffer(handle), clRetainCommandBufferKHR);
    return real ? object_retained(&buffers, handle, real(handle)) : CL_INVALID_COMMAND_BUFFER_KHR;
}

static cl_int release(cl_command_buffer_khr handle)
{
    clReleaseCommandBufferKHR_fn real = REAL(platform_of_command_buffer(handle), clReleaseCommandBufferKHR);
    object_drop(object_releasing(&buffers, handle));
    return real ? real(handle) : CL_INVALID_COMMAND_BUFFER_KHR;
}

/* Earlier versions take two parameters. The other two are then only passed along. */
static cl_int update(cl_command_buffer_khr handle, void *second, void *third, void *fourth)
{
    cl_int (*real)(cl_command_buffer_khr, void *, void *, void *) =
        extension_real(platform_of_command_buffer(handle), "clUpdateMutableCommandsKHR");
    command_buffer_give_up(handle,
                           "it is in a command buffer that was changed by clUpdateMutableCommandsKHR");
    return real ? real(handle, second, third, fourth) : CL_INVALID_COMMAND_BUFFER_KHR;
}

#define EACH_FUNCTION(X)                                                                              \
    X(cl_command_buffer_khr, clCreateCommandBufferKHR, create, cl_uint, const cl_command_queue *,     \
      const cl_command_buffer_properties_khr *, cl_int *)                                             \
    X(cl_int, clFinalizeCommandBufferKHR, finalize, cl_command_buffer_khr)                            \
    X(cl_int, clRetainCommandBufferKHR, retain, cl_command_buffer_khr)                                \
    X(cl_int, clReleaseCommandBufferKHR, release, cl_command_buffer_khr)                              \
    X(cl_int, clUpdateMutableCommandsKHR, update, cl_command_buffer_khr, void *, void *, void *)      \
    X(cl_int, clEnqueueCommandBufferKHR, enqueue, cl_uint, cl_command_queue *, cl_command_buffer_khr, \
      cl_uint, const cl_event *, cl_event *)

EACH_FUNCTION(EXTENSION_HOOK)

#define ROW(result, name, ...) {#name, name##_hook},
const struct extension_hook COMMAND_BUFFER_HOOKS[] = {EACH_FUNCTION(ROW){nullptr, nullptr}};
