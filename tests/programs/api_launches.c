/* The forms that a launch can take. */
#include "cases.h"

#include <CL/cl_ext.h>

static cl_command_type type_of(cl_event event)
{
    cl_command_type type = 0;
    CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, nullptr));
    return type;
}

static void task(void)
{
    struct array a = new_array(), b = new_array();
    cl_kernel kernel = new_blend();
    cl_event event = nullptr;
    set_blend(kernel, a, b, 2);
    expect("complete match");
    *b.model = *b.model * 3 + *a.model * 2;
    holds(1, "after", b.model, BYTES);
    CHECK(clEnqueueTask(queue, kernel, 0, nullptr, &event));
    REQUIRE(type_of(event) == CL_COMMAND_TASK || type_of(event) == CL_COMMAND_NDRANGE_KERNEL);
    require_model(b);
}

static void clones(void)
{
    need(!is_opencl_1());
    struct array a = new_array(), b = new_array();
    cl_kernel kernel = new_blend();
    set_blend(kernel, a, b, 2);
    cl_kernel clone = clCloneKernel(kernel, nullptr);
    REQUIRE(clone);
    blend(kernel, b, a, 3, nullptr);
    CHECK(clReleaseKernel(kernel));
    expect_blend(a.model, b.model, 2);
    start(clone, nullptr);
    require_model(b);
}

static void empty_range(void)
{
    struct array a = new_array(), b = new_array();
    cl_kernel kernel = new_blend();
    cl_event event = nullptr;
    set_blend(kernel, a, b, 2);
    cl_int status =
        clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &(size_t){0}, nullptr, 0, nullptr, &event);
    expect(status ? "rejected unsupported" : "complete match");
    holds(1, "before", b.model, BYTES);
    blend(kernel, a, b, 3, status ? nullptr : event);
    require_model(b);
}

static void refuse(cl_kernel kernel, cl_uint dimensions, size_t group, cl_event after, cl_int error)
{
    cl_event event = nullptr;
    expect("rejected any");
    cl_int status = clEnqueueNDRangeKernel(queue, kernel, dimensions, nullptr, (size_t[4]){N, 1, 1, 1},
                                           (size_t[4]){group, 1, 1, 1}, after != nullptr,
                                           after ? &after : nullptr, &event);
    REQUIRE(status == error && !event);
}

/* A launch that is refused leaves nothing in the queue, not even its wait list. */
static void refused(void)
{
    struct array a = new_array(), b = new_array();
    cl_kernel kernel = new_blend();
    refuse(kernel, 1, GROUP, nullptr, CL_INVALID_KERNEL_ARGS);
    set_blend(kernel, a, b, 2);
    refuse(kernel, 1, 7, nullptr, CL_INVALID_WORK_GROUP_SIZE);
    holds(1, "before", b.model, BYTES);
    refuse(kernel, 4, GROUP, nullptr, CL_INVALID_WORK_DIMENSION);
    refuse(kernel, 1, 7, clCreateUserEvent(context, nullptr), CL_INVALID_WORK_GROUP_SIZE);
    blend(kernel, a, b, 3, nullptr);
    require_model(b);
}

/* Version 0.9.5 of the extension gave this function a parameter for properties. */
static void add_copy(void *commands, cl_mem from, cl_mem to, cl_uint after, cl_uint *point)
{
    cl_name_version extensions[256] = {}, *own = extensions;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof extensions, extensions, nullptr));
    while (own->version && strcmp(own->name, "cl_khr_command_buffer") != 0)
        own++;
    void *function = clGetExtensionFunctionAddressForPlatform(platform, "clCommandCopyBufferKHR");
    cl_int (*early)(void *, void *, cl_mem, cl_mem, size_t, size_t, size_t, cl_uint, cl_uint *, cl_uint *,
                    void *) = function;
    cl_int (*late)(void *, void *, void *, cl_mem, cl_mem, size_t, size_t, size_t, cl_uint, cl_uint *,
                   cl_uint *, void *) = function;
    CHECK(own->version < CL_MAKE_VERSION(0, 9, 5)
              ? early(commands, nullptr, from, to, 0, 4, 4, 1, &after, point, nullptr)
              : late(commands, nullptr, nullptr, from, to, 0, 4, 4, 1, &after, point, nullptr));
}

static void run_command_buffer(cl_command_queue on)
{
    need(device_says(CL_DEVICE_EXTENSIONS, "cl_khr_command_buffer"));
    /* These have the same parameters in every version of the extension. */
    void *(*create)(cl_uint, const cl_command_queue *, const void *, cl_int *) =
        clGetExtensionFunctionAddressForPlatform(platform, "clCreateCommandBufferKHR");
    cl_int (*add)(void *, cl_command_queue, const void *, cl_kernel, cl_uint, const size_t *, const size_t *,
                  const size_t *, cl_uint, const cl_uint *, cl_uint *, void *) =
        clGetExtensionFunctionAddressForPlatform(platform, "clCommandNDRangeKernelKHR");
    cl_int (*finalize)(void *) =
        clGetExtensionFunctionAddressForPlatform(platform, "clFinalizeCommandBufferKHR");
    cl_int (*enqueue)(cl_uint, cl_command_queue *, void *, cl_uint, const cl_event *, cl_event *) =
        clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueCommandBufferKHR");
    cl_int (*release)(void *) =
        clGetExtensionFunctionAddressForPlatform(platform, "clReleaseCommandBufferKHR");
    struct array a = new_array(), b = new_array();
    cl_kernel kernel = new_blend();
    void *commands = create(1, &on, nullptr, nullptr);
    cl_uint first = 0;
    need(commands);
    set_blend(kernel, a, b, 2);
    CHECK(add(commands, nullptr, nullptr, kernel, 1, nullptr, &(size_t){N}, &(size_t){GROUP}, 0, nullptr,
              &first, nullptr));
    add_copy(commands, a.memory, b.memory, first, &first);
    set_blend(kernel, b, a, 3);
    CHECK(add(commands, nullptr, nullptr, kernel, 1, nullptr, &(size_t){N}, &(size_t){GROUP}, 1, &first,
              nullptr, nullptr));
    CHECK(finalize(commands));
    set_blend(kernel, a, a, 9);
    for (int round = 0; round < 2; round++) {
        cl_event go = clCreateUserEvent(context, nullptr), done = nullptr;
        expect_blend(a.model, b.model, 2);
        b.model[1] = a.model[0];
        expect_blend(b.model, a.model, 3);
        CHECK(enqueue(0, nullptr, commands, 1, &go, &done));
        CHECK(clSetUserEventStatus(go, CL_COMPLETE));
        CHECK(clWaitForEvents(1, &done));
        REQUIRE(type_of(done) == CL_COMMAND_COMMAND_BUFFER_KHR);
        require_model(a);
    }
    CHECK(release(commands));
}

static void command_buffer(void)
{
    run_command_buffer(queue);
}

static void command_buffer_out_of_order(void)
{
    run_command_buffer(new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
}

static void pipe_argument(void)
{
    need(!is_opencl_1() && device_number(CL_DEVICE_PIPE_SUPPORT));
    cl_mem ends = clCreatePipe(context, 0, sizeof(cl_int), N, nullptr, nullptr);
    cl_kernel kernel =
        kernel_of(build("kernel void k(write_only pipe int out) { int one = 1; write_pipe(out, &one); }",
                        "-cl-std=CL2.0"),
                  "k");
    ARG(kernel, 0, ends);
    expect("partial error a pipe");
    launch(kernel, 1);
}

static void device_queue(void)
{
    need(!is_opencl_1() && device_number(CL_DEVICE_MAX_ON_DEVICE_QUEUES));
    cl_queue_properties properties[] = {
        CL_QUEUE_PROPERTIES,
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT, 0};
    need(clCreateCommandQueueWithProperties(context, device, properties, nullptr));
    cl_kernel kernel =
        kernel_of(build("kernel void k(global int *a) {\n"
                        "    enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ *a = 1; });\n"
                        "}\n",
                        "-cl-std=CL2.0"),
                  "k");
    cl_mem data = new_array().memory;
    ARG(kernel, 0, data);
    expect("partial error device-side queue");
    launch(kernel, 1);
}

/* Without argument info, only the driver's answers tell a number from the handle that it equals. */
static void number_equal_to_a_handle(void)
{
    struct array out = new_array();
    cl_kernel kernel =
        kernel_of(build("kernel void k(global ulong *out, ulong n, global int *none, local long *one) {\n"
                        "    *one = n; out[0] = *one; out[1] = !none;\n"
                        "}\n",
                        "-w"),
                  "k");
    cl_ulong words[] = {(uintptr_t)out.memory, 1};
    ARG(kernel, 0, out.memory), ARG(kernel, 1, words[0]);
    CHECK(clSetKernelArg(kernel, 2, sizeof(cl_mem), nullptr));
    CHECK(clSetKernelArg(kernel, 3, sizeof(cl_long), nullptr));
    expect("complete match");
    holds(0, "after", memcpy(out.model, words, sizeof words), BYTES);
    launch(kernel, 1);
    require_model(out);
}

MAIN(CASE(task), CASE(clones), CASE(empty_range), CASE(refused), CASE(command_buffer),
     CASE(command_buffer_out_of_order), CASE(pipe_argument), CASE(device_queue),
     CASE(number_equal_to_a_handle))
