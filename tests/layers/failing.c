/* Makes the driver fail the calls that clcap makes on its own account, and no call of the program's.
 * FAIL_CALL names the function, and FAIL_AFTER how many of those calls succeed first.
 * With FAIL_CALL=fingerprints, clcap's fingerprint kernel is built wrongly instead. */
#include "layer.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_icd_dispatch own;
static const cl_icd_dispatch *below;

static int fails(const char *name)
{
    static atomic_int calls;
    const char *chosen = getenv("FAIL_CALL"), *after = getenv("FAIL_AFTER");
    return chosen && !strcmp(chosen, name) && calls++ >= (after ? atoi(after) : 0);
}

static cl_int native_kernel(cl_command_queue queue, void (*function)(void *), void *data, size_t size,
                            cl_uint objects, const cl_mem *list, const void **places, cl_uint count,
                            const cl_event *waits, cl_event *event)
{
    return fails("clEnqueueNativeKernel") ? CL_OUT_OF_RESOURCES
                                          : below->clEnqueueNativeKernel(queue, function, data, size, objects,
                                                                         list, places, count, waits, event);
}

static cl_int marker(cl_command_queue queue, cl_uint count, const cl_event *waits, cl_event *event)
{
    return fails("clEnqueueMarkerWithWaitList")
               ? CL_OUT_OF_RESOURCES
               : below->clEnqueueMarkerWithWaitList(queue, count, waits, event);
}

static cl_int set_callback(cl_event event, cl_int trigger, void (*function)(cl_event, cl_int, void *),
                           void *data)
{
    return fails("clSetEventCallback") ? CL_OUT_OF_HOST_MEMORY
                                       : below->clSetEventCallback(event, trigger, function, data);
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                          void *to, cl_uint count, const cl_event *waits, cl_event *event)
{
    return !blocking && fails("clEnqueueReadBuffer")
               ? CL_OUT_OF_RESOURCES
               : below->clEnqueueReadBuffer(queue, buffer, blocking, offset, size, to, count, waits, event);
}

static void *refuse(cl_int *status)
{
    if (status)
        *status = CL_OUT_OF_RESOURCES;
    return nullptr;
}

static cl_event user_event(cl_context context, cl_int *status)
{
    return fails("clCreateUserEvent") ? refuse(status) : below->clCreateUserEvent(context, status);
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties properties, cl_int *status)
{
    return !status && fails("clCreateCommandQueue")
               ? nullptr
               : below->clCreateCommandQueue(context, device, properties, status);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status)
{
    return !(flags == CL_MEM_COPY_HOST_PTR && status) && fails("clCreateBuffer")
               ? refuse(status)
               : below->clCreateBuffer(context, flags, size, host, status);
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                            const char *options, void (*callback)(cl_program, void *), void *data)
{
    char source[4096] = "";
    below->clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof source, source, nullptr);
    if (strstr(source, "kernel void fingerprint") && fails("fingerprints")) {
        fputs("the fingerprint kernel is miscompiled\n", stderr);
        options = "-Dget_group_id=get_global_offset"; /* every print is then of the first chunk */
    }
    return below->clBuildProgram(program, count, devices, options, callback, data);
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch, cl_uint *num_entries_ret,
                   const cl_icd_dispatch **layer_dispatch_ret)
{
    below = target_dispatch;
    own.clEnqueueNativeKernel = native_kernel;
    own.clEnqueueMarkerWithWaitList = marker;
    own.clSetEventCallback = set_callback;
    own.clEnqueueReadBuffer = read_buffer;
    own.clCreateUserEvent = user_event;
    own.clCreateCommandQueue = create_queue;
    own.clCreateBuffer = create_buffer;
    own.clBuildProgram = build_program;
    *num_entries_ret = num_entries < sizeof own / sizeof(void *) ? num_entries : sizeof own / sizeof(void *);
    *layer_dispatch_ret = &own;
    return CL_SUCCESS;
}
