/* Events, queues, contexts and devices: what is ordered must stay so, and what is not must be told. */
#include "cases.h"

static cl_int status_of(cl_event event)
{
    cl_int status = 0;
    CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr));
    return status;
}

static cl_event overwrite(struct array array, cl_event after)
{
    /* Each write has bytes of its own, since it may not have begun when the next is enqueued. */
    static cl_uint store[16][N];
    static size_t used;
    REQUIRE(used < COUNT(store));
    cl_event event = nullptr;
    void *bytes = memcpy(store[used++], randomize(array.model, BYTES), BYTES);
    CHECK(clEnqueueWriteBuffer(queue, array.memory, CL_FALSE, 0, BYTES, bytes, after != nullptr,
                               after ? &after : nullptr, &event));
    return event;
}

/* The inputs are written on another queue after the launch is enqueued. */
static void inputs_come_late(void)
{
    cl_kernel kernel = new_blend();
    struct array a = new_array(), b = new_array();
    cl_event go = clCreateUserEvent(context, nullptr);
    set_blend(kernel, a, b, 2);
    cl_event done = start(kernel, go);
    REQUIRE(status_of(done) > CL_RUNNING);
    cl_command_queue first = queue;
    queue = new_queue(0);
    overwrite(a, nullptr);
    CHECK(clFinish(queue));
    expect_blend(a.model, b.model, 2);
    CHECK(clSetUserEventStatus(go, CL_COMPLETE));
    queue = first;
    require_model(b);
}

/* A write that waits its turn behind a user event has no hand in a launch that ends before that is set. */
static void write_held_back(void)
{
    cl_kernel kernel = new_blend();
    struct array a = new_array(), b = new_array(), later = {a.memory, malloc(BYTES)};
    cl_event go = clCreateUserEvent(context, nullptr);
    cl_command_queue first = queue;
    CHECK(clEnqueueMarkerWithWaitList(queue, 1, &go, nullptr));
    overwrite(later, nullptr);
    queue = new_queue(0);
    blend(kernel, a, b, 2, nullptr);
    require_model(b);
    CHECK(clSetUserEventStatus(go, CL_COMPLETE));
    queue = first;
    blend(kernel, later, b, 3, nullptr);
    require_model(b);
}

static void failed_user_event(void)
{
    cl_kernel kernel = new_blend();
    struct array a = new_array(), b = new_array();
    cl_event go = clCreateUserEvent(context, nullptr);
    set_blend(kernel, a, b, 2);
    expect("queued error");
    cl_event done = start(kernel, go);
    CHECK(clSetUserEventStatus(go, -1));
    clWaitForEvents(1, &done);
    REQUIRE(status_of(done) < 0);
    queue = new_queue(0);
    blend(kernel, a, b, 3, nullptr);
    require_model(b);
}

static void never_ready(void)
{
    cl_kernel kernel = new_blend();
    set_blend(kernel, new_array(), new_array(), 2);
    expect("queued error");
    start(kernel, clCreateUserEvent(context, nullptr));
    _exit(0);
}

static void barriers(void)
{
    cl_kernel kernel = new_blend();
    struct array a = new_array(), b = new_array();
    queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    for (cl_uint round = 0; round < 8; round++) {
        blend(kernel, a, b, round, nullptr);
        CHECK(clEnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr));
        overwrite(a, nullptr);
        CHECK(clEnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr));
    }
    require_model(b);
}

/* The second launch overtakes the first, and the host lets that go only afterwards. */
static void overtaking(void)
{
    cl_kernel kernel = new_blend();
    struct array a = new_array(), b = new_array(), c = new_array();
    queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event go = clCreateUserEvent(context, nullptr), slow = blend(kernel, a, b, 2, go);
    cl_event quick = blend(kernel, a, c, 3, nullptr);
    CHECK(clFlush(queue));
    AWAIT(status_of(quick) == CL_COMPLETE);
    CHECK(clSetUserEventStatus(go, CL_COMPLETE));
    CHECK(clWaitForEvents(1, &slow));
    require_model(b);
}

/* Both launches wait for the host, which lets the first go only when the second has ended. */
static void released_in_reverse(void)
{
    cl_kernel kernel = new_blend();
    cl_event gates[2], ends[2];
    queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    for (int i = 0; i < 2; i++)
        ends[i] = blend(kernel, new_array(), new_array(), 2, gates[i] = clCreateUserEvent(context, nullptr));
    for (int i = 2; i-- > 0;) {
        CHECK(clSetUserEventStatus(gates[i], CL_COMPLETE));
        CHECK(clFlush(queue));
        AWAIT(status_of(ends[i]) == CL_COMPLETE);
    }
}

static void alternate(cl_command_queue one, cl_command_queue other, cl_kernel kernel)
{
    struct array a = new_array(), b = new_array();
    cl_event last = nullptr;
    for (cl_uint round = 0; round < 10; round++) {
        queue = one;
        last = blend(kernel, a, b, round, last);
        CHECK(clFlush(queue));
        queue = other;
        last = blend(kernel, b, a, round, overwrite(a, last));
        CHECK(clFlush(queue));
    }
    require_model(a);
}

static void two_queues(void)
{
    alternate(queue, new_queue(0), new_blend());
}

static void two_devices(void)
{
    cl_device_id devices[2];
    cl_uint count = 0;
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, &count));
    need(count >= 2);
    context = clCreateContext(nullptr, 2, devices, nullptr, nullptr, nullptr);
    cl_program program =
        clCreateProgramWithSource(context, 1, &(const char *){BLEND_SOURCE}, nullptr, nullptr);
    CHECK(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    cl_command_queue first = new_queue(0);
    device = devices[1];
    alternate(first, new_queue(0), kernel_of(program, "blend"));
}

/* One context for each platform and a second on the first, all with a launch pending at once. */
static void contexts_and_platforms(void)
{
    cl_platform_id platforms[8] = {platform};
    cl_uint count = 0, used = 0;
    cl_event gates[8], ends[8];
    CHECK(clGetPlatformIDs(COUNT(platforms) - 1, platforms + 1, &count));
    for (cl_uint i = 0; i <= count && i < COUNT(platforms); i++) {
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, nullptr))
            continue;
        context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
        queue = new_queue(0);
        gates[used] = clCreateUserEvent(context, nullptr);
        ends[used] = blend(new_blend(), new_array(), new_array(), i, gates[used]);
        used++;
    }
    while (used--) {
        CHECK(clSetUserEventStatus(gates[used], CL_COMPLETE));
        CHECK(clWaitForEvents(1, &ends[used]));
    }
}

static void shared_but_unchanged(void)
{
    cl_kernel kernel = new_blend();
    struct array table = new_array();
    cl_command_queue queues[] = {new_queue(0), new_queue(0), new_queue(0)};
    cl_event go = clCreateUserEvent(context, nullptr);
    for (cl_uint i = 0; i < 12; i++) {
        queue = queues[i % COUNT(queues)];
        blend(kernel, table, new_array(), i, go);
    }
    CHECK(clSetUserEventStatus(go, CL_COMPLETE));
    for (size_t i = 0; i < COUNT(queues); i++)
        CHECK(clFinish(queues[i]));
}

/* A kernel runs until it sees the work of another queue, or gives up. */
static void race(bool with_a_launch)
{
    cl_program program = build("kernel void spin(volatile global uint *a) {\n"
                               "    for (uint i = 0; i < 1 << 30 && a[0] != 7; i++) a[1] = i;\n"
                               "    a[2] = a[0];\n"
                               "}\n"
                               "kernel void stop(global uint *a) { *a = 7; }\n",
                               "");
    cl_kernel spin = kernel_of(program, "spin"), stop = kernel_of(program, "stop");
    need(device_number(CL_DEVICE_TYPE) == CL_DEVICE_TYPE_CPU);
    cl_uint *host = memset(aligned_alloc(4096, 4096), 0, 4096);
    cl_mem data = buffer(CL_MEM_USE_HOST_PTR, BYTES, host);
    cl_command_queue first = queue;
    ARG(spin, 0, data), ARG(stop, 0, data);
    expect("partial error not ordered");
    launch(spin, 1);
    CHECK(clFlush(queue));
    for (int tries = 0; !((volatile cl_uint *)host)[1]; usleep(1000))
        need(++tries < 20000);
    queue = new_queue(0);
    if (with_a_launch) {
        expect("partial error not ordered");
        launch(stop, 1);
    } else {
        CHECK(clEnqueueWriteBuffer(queue, data, CL_TRUE, 0, 4, &(cl_uint){7}, 0, nullptr, nullptr));
    }
    CHECK(clFinish(queue));
    CHECK(clFinish(first));
    need(host[2] == 7);
}

static void racing_write(void)
{
    race(false);
}

static void racing_launch(void)
{
    race(true);
}

static void written_while_mapped(void)
{
    cl_kernel kernel = new_blend();
    struct array b = new_array();
    void *view =
        clEnqueueMapBuffer(queue, b.memory, CL_TRUE, CL_MAP_WRITE, 0, BYTES, 0, nullptr, nullptr, nullptr);
    set_blend(kernel, new_array(), b, 1);
    expect("partial error mapped for writing");
    start(kernel, nullptr);
    CHECK(clEnqueueUnmapMemObject(queue, b.memory, view, 0, nullptr, nullptr));
}

struct watch {
    cl_event event;
    cl_int trigger;
    _Atomic int seen, wrong;
};

static void CL_CALLBACK note_status(cl_event event, cl_int status, void *data)
{
    struct watch *watch = data;
    watch->wrong += event != watch->event || status > watch->trigger;
    watch->seen++;
}

static void events_keep_their_meaning(void)
{
    static struct watch watches[3];
    queue = new_queue(CL_QUEUE_PROFILING_ENABLE);
    cl_event go = clCreateUserEvent(context, nullptr),
             done = blend(new_blend(), new_array(), new_array(), 1, go);
    cl_ulong times[4] = {};
    cl_command_type type = 0;
    cl_command_queue owner = nullptr;
    for (cl_int trigger = CL_COMPLETE; trigger <= CL_SUBMITTED; trigger++) {
        watches[trigger] = (struct watch){.event = done, .trigger = trigger};
        CHECK(clSetEventCallback(done, trigger, note_status, &watches[trigger]));
    }
    REQUIRE(!watches[CL_COMPLETE].seen && !watches[CL_RUNNING].seen);
    CHECK(clSetUserEventStatus(go, CL_COMPLETE));
    CHECK(clWaitForEvents(1, &done));
    CHECK(clGetEventInfo(done, CL_EVENT_COMMAND_TYPE, sizeof type, &type, nullptr));
    CHECK(clGetEventInfo(done, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &owner, nullptr));
    REQUIRE(type == CL_COMMAND_NDRANGE_KERNEL && owner == queue && status_of(done) == CL_COMPLETE);
    for (cl_uint i = 0; i < COUNT(times); i++)
        CHECK(clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_QUEUED + i, sizeof *times, &times[i],
                                      nullptr));
    REQUIRE(times[0] <= times[2] && times[2] < times[3]);
    for (size_t i = 0; i < COUNT(watches); i++) {
        AWAIT(watches[i].seen);
        REQUIRE(watches[i].seen == 1 && !watches[i].wrong);
    }
}

static struct {
    cl_kernel kernel;
    struct array a, b;
    _Atomic cl_uint left;
} relay;

static void CL_CALLBACK launch_next(cl_event, cl_int status, void *)
{
    CHECK(status);
    if (--relay.left) {
        cl_event next = blend(relay.kernel, relay.a, relay.b, relay.left, nullptr);
        CHECK(clSetEventCallback(next, CL_COMPLETE, launch_next, nullptr));
        CHECK(clFlush(queue));
    }
}

static void from_callbacks(void)
{
    relay.kernel = new_blend(), relay.a = new_array(), relay.b = new_array(), relay.left = 6;
    launch_next(nullptr, CL_COMPLETE, nullptr);
    AWAIT(!relay.left);
    require_model(relay.b);
}

/* However the host learns that the kernel has ended, the outputs are in the file by then. */
static void poll_then_exit(void)
{
    cl_event done = blend(new_blend(), new_array(), new_array(), 1, nullptr);
    CHECK(clFlush(queue));
    while (status_of(done) != CL_COMPLETE) {
    }
    _exit(0);
}

static void queue_released_while_pending(void)
{
    cl_command_queue first = queue;
    struct array b = new_array();
    queue = new_queue(0);
    cl_event done = blend(new_blend(), new_array(), b, 1, nullptr);
    CHECK(clReleaseCommandQueue(queue));
    CHECK(clWaitForEvents(1, &done));
    queue = first;
    require_model(b);
}

MAIN(CASE(inputs_come_late), CASE(write_held_back), CASE(failed_user_event), CASE(never_ready),
     CASE(barriers), CASE(overtaking), CASE(released_in_reverse), CASE(two_queues), CASE(two_devices),
     CASE(contexts_and_platforms), CASE(shared_but_unchanged), CASE(racing_write), CASE(racing_launch),
     CASE(written_while_mapped), CASE(events_keep_their_meaning), CASE(from_callbacks), CASE(poll_then_exit),
     CASE(queue_released_while_pending))
