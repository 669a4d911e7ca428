/* cl_intel_unified_shared_memory. */
#include "interpose/extensions.h"

#include "interpose/kernels.h"
#include "interpose/races.h"
#include "interpose/shared.h"

static void *refuse(cl_int *status)
{
    if (status)
        *status = CL_INVALID_CONTEXT;
    return nullptr;
}

static void *allocate_on_host(cl_context context, const cl_mem_properties_intel *properties, size_t size,
                              cl_uint alignment, cl_int *status)
{
    clHostMemAllocINTEL_fn real = REAL(platform_of_context(context), clHostMemAllocINTEL);
    return real ? shared_note(CAP__REGION__KIND__USM_HOST, context,
                              real(context, properties, size, alignment, status), size, 0)
                : refuse(status);
}

static void *allocate_on_device(cl_context context, cl_device_id device,
                                const cl_mem_properties_intel *properties, size_t size, cl_uint alignment,
                                cl_int *status)
{
    clDeviceMemAllocINTEL_fn real = REAL(platform_of_context(context), clDeviceMemAllocINTEL);
    return real ? shared_note(CAP__REGION__KIND__USM_DEVICE, context,
                              real(context, device, properties, size, alignment, status), size, 0)
                : refuse(status);
}

static void *allocate_shared(cl_context context, cl_device_id device,
                             const cl_mem_properties_intel *properties, size_t size, cl_uint alignment,
                             cl_int *status)
{
    clSharedMemAllocINTEL_fn real = REAL(platform_of_context(context), clSharedMemAllocINTEL);
    return real ? shared_note(CAP__REGION__KIND__USM_SHARED, context,
                              real(context, device, properties, size, alignment, status), size, 0)
                : refuse(status);
}

static cl_int free_now(cl_context context, void *pointer)
{
    clMemFreeINTEL_fn real = REAL(platform_of_context(context), clMemFreeINTEL);
    if (real)
        shared_forget(pointer);
    return real ? real(context, pointer) : CL_INVALID_CONTEXT;
}

/* The driver would wait for the kernels that use it, but not for their outputs to be read. */
static cl_int free_when_unused(cl_context context, void *pointer)
{
    clMemBlockingFreeINTEL_fn real = REAL(platform_of_context(context), clMemBlockingFreeINTEL);
    if (!real)
        return CL_INVALID_CONTEXT;
    struct memory *memory = shared_find(pointer);
    if (memory)
        races_await_launches(memory);
    object_drop(memory);
    shared_forget(pointer);
    return real(context, pointer);
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, const void *pointer)
{
    clSetKernelArgMemPointerINTEL_fn real = REAL(platform_of_kernel(kernel), clSetKernelArgMemPointerINTEL);
    cl_int status = real ? real(kernel, index, pointer) : CL_INVALID_KERNEL;
    if (!status)
        argument_set_pointer(kernel, index, pointer, nullptr);
    return status;
}

/* The body of a hook for a command that `command` describes. */
#define ENQUEUE(name, ...)                                                                                 \
    name##_fn real = REAL(platform_of_queue(queue), name);                                                 \
    return command_finish(&command, real ? real(queue, __VA_ARGS__, count, waits, command_event(&command)) \
                                         : CL_INVALID_COMMAND_QUEUE)

static cl_int copy(cl_command_queue queue, cl_bool blocking, void *to, const void *from, size_t size,
                   cl_uint count, const cl_event *waits, cl_event *event)
{
    struct command command = command_start(CAP__COMMAND__TYPE__COPY, queue, count, waits, event);
    command.blocking = blocking != CL_FALSE;
    shared_access(&command, from, size, EFFECT_READS);
    shared_access(&command, to, size, EFFECT_WRITES);
    ENQUEUE(clEnqueueMemcpyINTEL, blocking, to, from, size);
}

static cl_int fill(cl_command_queue queue, void *to, const void *pattern, size_t pattern_size, size_t size,
                   cl_uint count, const cl_event *waits, cl_event *event)
{
    struct command command = command_start(CAP__COMMAND__TYPE__FILL, queue, count, waits, event);
    shared_access(&command, to, size, EFFECT_WRITES);
    ENQUEUE(clEnqueueMemFillINTEL, to, pattern, pattern_size, size);
}

static cl_int set_bytes(cl_command_queue queue, void *to, cl_int value, size_t size, cl_uint count,
                        const cl_event *waits, cl_event *event)
{
    struct command command = command_start(CAP__COMMAND__TYPE__FILL, queue, count, waits, event);
    shared_access(&command, to, size, EFFECT_WRITES);
    ENQUEUE(clEnqueueMemsetINTEL, to, value, size);
}

static cl_int migrate(cl_command_queue queue, const void *pointer, size_t size, cl_mem_migration_flags flags,
                      cl_uint count, const cl_event *waits, cl_event *event)
{
    struct command command = command_start(CAP__COMMAND__TYPE__MIGRATE, queue, count, waits, event);
    ENQUEUE(clEnqueueMigrateMemINTEL, pointer, size, flags);
}

static cl_int advise(cl_command_queue queue, const void *pointer, size_t size, cl_mem_advice_intel advice,
                     cl_uint count, const cl_event *waits, cl_event *event)
{
    struct command command = command_start(CAP__COMMAND__TYPE__OTHER, queue, count, waits, event);
    ENQUEUE(clEnqueueMemAdviseINTEL, pointer, size, advice);
}

#define EVENTS cl_uint, const cl_event *, cl_event *
#define ALLOCATION const cl_mem_properties_intel *, size_t, cl_uint, cl_int *
#define EACH_FUNCTION(X)                                                                                    \
    X(void *, clHostMemAllocINTEL, allocate_on_host, cl_context, ALLOCATION)                                \
    X(void *, clDeviceMemAllocINTEL, allocate_on_device, cl_context, cl_device_id, ALLOCATION)              \
    X(void *, clSharedMemAllocINTEL, allocate_shared, cl_context, cl_device_id, ALLOCATION)                 \
    X(cl_int, clMemFreeINTEL, free_now, cl_context, void *)                                                 \
    X(cl_int, clMemBlockingFreeINTEL, free_when_unused, cl_context, void *)                                 \
    X(cl_int, clSetKernelArgMemPointerINTEL, set_argument, cl_kernel, cl_uint, const void *)                \
    X(cl_int, clEnqueueMemcpyINTEL, copy, cl_command_queue, cl_bool, void *, const void *, size_t, EVENTS)  \
    X(cl_int, clEnqueueMemFillINTEL, fill, cl_command_queue, void *, const void *, size_t, size_t, EVENTS)  \
    X(cl_int, clEnqueueMemsetINTEL, set_bytes, cl_command_queue, void *, cl_int, size_t, EVENTS)            \
    X(cl_int, clEnqueueMigrateMemINTEL, migrate, cl_command_queue, const void *, size_t,                    \
      cl_mem_migration_flags, EVENTS)                                                                       \
    X(cl_int, clEnqueueMemAdviseINTEL, advise, cl_command_queue, const void *, size_t, cl_mem_advice_intel, \
      EVENTS)

EACH_FUNCTION(EXTENSION_HOOK)

#define ROW(result, name, ...) {#name, name##_hook},
const struct extension_hook USM_HOOKS[] = {EACH_FUNCTION(ROW){nullptr, nullptr}};
