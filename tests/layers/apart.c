/* Imitates NVIDIA's driver, which gives each sub-buffer storage of its own until a command names the parent.
 * Where a kernel's first two arguments are two such objects, the second is a copy, written back afterwards.
 * For one kernel at a time, on an in-order queue. */
#include "layer.h"

enum { MOST_NAMED = 4096 };

static const cl_icd_dispatch *below;
static cl_mem _Atomic named[MOST_NAMED];
static _Atomic size_t named_count;
static thread_local struct {
    cl_kernel kernel;
    cl_mem objects[2];
} pair;

static cl_mem name(cl_mem memory)
{
    size_t place = named_count++;
    if (place < MOST_NAMED)
        named[place] = memory;
    return memory;
}

static bool is_apart(cl_mem memory)
{
    cl_mem parent = nullptr;
    if (memory)
        below->clGetMemObjectInfo(memory, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent, nullptr);
    for (size_t i = 0; i < named_count && i < MOST_NAMED; i++)
        if (named[i] == parent)
            return false;
    return parent != nullptr;
}

/* A new buffer may have the address of an old one. */
static cl_mem create(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status)
{
    cl_mem made = below->clCreateBuffer(context, flags, size, host, status);
    for (size_t i = 0; i < named_count && i < MOST_NAMED; i++)
        if (named[i] == made)
            named[i] = nullptr;
    return made;
}

static cl_int read_buffer(cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset, size_t size,
                          void *to, cl_uint count, const cl_event *waits, cl_event *event)
{
    return below->clEnqueueReadBuffer(queue, name(memory), blocking, offset, size, to, count, waits, event);
}

static cl_int write_buffer(cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset,
                           size_t size, const void *from, cl_uint count, const cl_event *waits,
                           cl_event *event)
{
    return below->clEnqueueWriteBuffer(queue, name(memory), blocking, offset, size, from, count, waits,
                                       event);
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    if (index < 2) {
        pair.kernel = kernel;
        pair.objects[index] = value && size == sizeof(cl_mem) ? *(const cl_mem *)value : nullptr;
    }
    return below->clSetKernelArg(kernel, index, size, value);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local, cl_uint count, const cl_event *waits,
                     cl_event *event)
{
    cl_mem second = pair.objects[1];
    if (kernel != pair.kernel || pair.objects[0] == second || !is_apart(pair.objects[0]) || !is_apart(second))
        return below->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count, waits,
                                             event);
    cl_context context = nullptr;
    size_t size = 0;
    below->clGetMemObjectInfo(second, CL_MEM_CONTEXT, sizeof(cl_context), &context, nullptr);
    below->clGetMemObjectInfo(second, CL_MEM_SIZE, sizeof size, &size, nullptr);
    cl_mem copy = below->clCreateBuffer(context, 0, size, nullptr, nullptr);
    below->clEnqueueCopyBuffer(queue, second, copy, 0, 0, size, count, waits, nullptr);
    below->clSetKernelArg(kernel, 1, sizeof(cl_mem), &copy);
    cl_int status =
        below->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, 0, nullptr, nullptr);
    below->clSetKernelArg(kernel, 1, sizeof(cl_mem), &second);
    if (!status)
        status = below->clEnqueueCopyBuffer(queue, copy, second, 0, 0, size, 0, nullptr, event);
    below->clReleaseMemObject(copy);
    return status;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
                   const cl_icd_dispatch **out)
{
    static cl_icd_dispatch own = {.clCreateBuffer = create,
                                  .clEnqueueReadBuffer = read_buffer,
                                  .clEnqueueWriteBuffer = write_buffer,
                                  .clSetKernelArg = set_argument,
                                  .clEnqueueNDRangeKernel = launch};
    below = target;
    *count_out = count < sizeof own / sizeof(void *) ? count : sizeof own / sizeof(void *);
    *out = &own;
    return CL_SUCCESS;
}
