/* Buffers, and every way to change one between two launches. */
#include "cases.h"

/* Each change follows a launch whose snapshot a recorder would like to reuse. */
static void transfers(void)
{
    cl_kernel kernel = new_blend();
    struct array a = new_array(), b = new_array(), other = new_array();
    const size_t corner[] = {8, 1, 0}, origin[] = {0, 0, 0}, extent[] = {4, 2, 1};
    const cl_uint pattern = 77;
    blend(kernel, a, b, 1, nullptr);
    blend(kernel, b, a, 2, nullptr);
    CHECK(clEnqueueWriteBuffer(queue, a.memory, CL_TRUE, BYTES - 4, 4, &pattern, 0, nullptr, nullptr));
    a.model[N - 1] = pattern;
    blend(kernel, a, b, 3, nullptr);
    CHECK(clEnqueueFillBuffer(queue, b.memory, &pattern, 4, 16, 8, 0, nullptr, nullptr));
    b.model[4] = b.model[5] = pattern;
    blend(kernel, a, b, 4, nullptr);
    CHECK(clEnqueueCopyBuffer(queue, other.memory, a.memory, 0, 40, 4, 0, nullptr, nullptr));
    a.model[10] = other.model[0];
    blend(kernel, a, b, 5, nullptr);
    CHECK(clEnqueueWriteBufferRect(queue, b.memory, CL_FALSE, corner, origin, extent, 64, 0, 0, 0,
                                   other.model, 0, nullptr, nullptr));
    b.model[18] = other.model[0], b.model[34] = other.model[1];
    blend(kernel, a, b, 6, nullptr);
    CHECK(clEnqueueCopyBufferRect(queue, other.memory, a.memory, origin, corner, extent, 0, 0, 64, 0, 0,
                                  nullptr, nullptr));
    a.model[18] = other.model[0], a.model[34] = other.model[1];
    blend(kernel, a, b, 7, nullptr);
    blend(kernel, b, b, 8, nullptr);
    require_model(b);
}

static void change_through_map(struct array array, cl_map_flags flags)
{
    cl_uint *view =
        clEnqueueMapBuffer(queue, array.memory, CL_TRUE, flags, 128, 4, 0, nullptr, nullptr, nullptr);
    REQUIRE(view);
    *view = array.model[32] = next_random();
    CHECK(clEnqueueUnmapMemObject(queue, array.memory, view, 0, nullptr, nullptr));
}

static void maps(void)
{
    cl_kernel kernel = new_blend();
    struct array a = new_array(), b = array_of(CL_MEM_ALLOC_HOST_PTR, BYTES), own = new_array();
    own.memory = buffer(CL_MEM_USE_HOST_PTR, BYTES, memcpy(aligned_alloc(4096, 4096), own.model, BYTES));
    blend(kernel, a, b, 1, nullptr);
    change_through_map(a, CL_MAP_WRITE);
    blend(kernel, a, b, 2, nullptr);
    change_through_map(b, CL_MAP_WRITE_INVALIDATE_REGION);
    blend(kernel, b, own, 3, nullptr);
    change_through_map(own, CL_MAP_READ | CL_MAP_WRITE);
    /* A kernel may read what is mapped for reading. */
    void *view =
        clEnqueueMapBuffer(queue, a.memory, CL_TRUE, CL_MAP_READ, 0, BYTES, 0, nullptr, nullptr, nullptr);
    blend(kernel, a, own, 4, nullptr);
    CHECK(clEnqueueUnmapMemObject(queue, a.memory, view, 0, nullptr, nullptr));
    require_model(own);
}

/* Undefined, and common: on a CPU the buffer is the host's memory. */
static void host_writes_without_a_map(void)
{
    cl_kernel kernel = new_blend();
    struct array a = new_array(), b = new_array();
    cl_uint *host = memcpy(aligned_alloc(4096, 4096), a.model, BYTES), seen[N];
    a.memory = buffer(CL_MEM_USE_HOST_PTR, BYTES, host);
    blend(kernel, a, b, 1, nullptr);
    CHECK(clFinish(queue));
    host[7] = a.model[7] = 7;
    blend(kernel, a, b, 2, nullptr);
    read_back(b.memory, BYTES, seen);
    need(!memcmp(seen, b.model, BYTES));
}

static void host_may_not_read(void)
{
    cl_kernel kernel = new_blend();
    struct array hidden = array_of(CL_MEM_HOST_NO_ACCESS, BYTES), result = new_array();
    blend(kernel, array_of(CL_MEM_HOST_WRITE_ONLY | CL_MEM_READ_ONLY, BYTES), hidden, 1, nullptr);
    blend(kernel, hidden, result, 2, nullptr);
    require_model(result);
}

static struct array part_of(struct array parent, size_t place, cl_mem_flags flags)
{
    cl_buffer_region range = {place * BYTES, BYTES};
    cl_mem part = clCreateSubBuffer(parent.memory, flags, CL_BUFFER_CREATE_TYPE_REGION, &range, nullptr);
    REQUIRE(part);
    return (struct array){part, parent.model + place * N};
}

static void sub_buffers(void)
{
    cl_kernel kernel = new_blend();
    struct array parent = array_of(0, (size_t)4 * BYTES), first = part_of(parent, 0, 0);
    struct array second = part_of(parent, 1, CL_MEM_HOST_NO_ACCESS), last = part_of(parent, 3, 0);
    blend(kernel, second, last, 1, nullptr);
    CHECK(clEnqueueWriteBuffer(queue, parent.memory, CL_TRUE, BYTES, 4, &(cl_uint){9}, 0, nullptr, nullptr));
    *second.model = 9;
    blend(kernel, last, second, 2, nullptr);
    CHECK(clFinish(queue));
    CHECK(clReleaseMemObject(parent.memory));
    blend(kernel, second, first, 3, nullptr);
    require_model(first);
}

/* Nothing names the parent, so the contents must be pieced together. The launch outlives all the handles. */
static void overlapping_parts(void)
{
    static const struct {
        cl_buffer_region range;
        cl_mem_flags flags;
    } shapes[] = {{{MIB + 4096, 4096}, 0},
                  {{4096, 3 * MIB + 12}, 0},
                  {{5 * MIB, 2 * MIB + 4}, CL_MEM_READ_ONLY},
                  {{3 * MIB, 2 * MIB + 4100}, CL_MEM_HOST_NO_ACCESS}};
    cl_kernel kernel =
        kernel_of(build("#define IN global const uint *\n"
                        "kernel void sum(IN a, IN b, IN c, IN d, IN again, global uint *out) {\n"
                        "    size_t i = get_global_id(0);\n"
                        "    out[i] = a[i] + b[i] + c[i] + d[i] + again[i];\n"
                        "}\n",
                        ""),
                  "sum");
    struct array parent = array_of(0, 8 * MIB), out = new_array();
    cl_mem parts[COUNT(shapes)];
    expect("complete match");
    memcpy(out.model, (char *)parent.model + shapes[1].range.origin, BYTES);
    for (cl_uint k = 0; k < COUNT(shapes); k++) {
        const cl_uint *model = parent.model + shapes[k].range.origin / sizeof *model;
        parts[k] = clCreateSubBuffer(parent.memory, shapes[k].flags, CL_BUFFER_CREATE_TYPE_REGION,
                                     &shapes[k].range, nullptr);
        REQUIRE(parts[k]);
        ARG(kernel, k, parts[k]);
        holds((int)k, "before", model, shapes[k].range.size);
        holds((int)k, "after", model, shapes[k].range.size);
        for (size_t i = 0; i < N; i++)
            out.model[i] += model[i];
    }
    ARG(kernel, 4, parts[1]), ARG(kernel, 5, out.memory);
    cl_event gate = clCreateUserEvent(context, nullptr);
    start(kernel, gate);
    for (size_t k = 0; k < COUNT(shapes); k++)
        CHECK(clReleaseMemObject(parts[k]));
    CHECK(clReleaseMemObject(parent.memory));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    require_model(out);
}

/* What a kernel does to a part must show in the whole, and the other way round. */
static void part_then_whole(void)
{
    cl_kernel kernel = new_blend();
    struct array whole = new_array(), other = new_array();
    blend(kernel, other, whole, 1, nullptr);
    struct array part = part_of(whole, 0, 0);
    blend(kernel, other, part, 2, nullptr);
    blend(kernel, other, whole, 3, nullptr);
    blend(kernel, part, other, 4, nullptr);
    require_model(other);
}

static void two_buffers_over_one_array(void)
{
    cl_kernel kernel = new_blend();
    cl_uint *host = memset(aligned_alloc(4096, 4096), 1, 4096);
    set_blend(kernel, (struct array){buffer(CL_MEM_USE_HOST_PTR, BYTES, host), nullptr},
              (struct array){buffer(CL_MEM_USE_HOST_PTR, BYTES, host), nullptr}, 1);
    expect("partial error shares its host memory");
    start(kernel, nullptr);
}

static void CL_CALLBACK note_destruction(cl_mem, void *flag)
{
    *(_Atomic bool *)flag = true;
}

/* The launch alone keeps its objects alive, and clcap lets go of them too. */
static void released_while_pending(void)
{
    static _Atomic bool destroyed;
    cl_kernel kernel = new_blend();
    struct array a = new_array(), b = new_array();
    cl_event go = clCreateUserEvent(context, nullptr);
    CHECK(clSetMemObjectDestructorCallback(a.memory, note_destruction, (void *)&destroyed));
    CHECK(clReleaseEvent(blend(kernel, a, b, 1, go)));
    CHECK(clReleaseMemObject(a.memory));
    CHECK(clReleaseKernel(kernel));
    CHECK(clSetUserEventStatus(go, CL_COMPLETE));
    require_model(b);
    CHECK(clFinish(queue));
    AWAIT(destroyed);
}

/* For a faulty driver to get wrong. */
static void change_last_byte(size_t size)
{
    cl_mem data = array_of(0, size).memory;
    cl_ulong last = size - 1;
    cl_kernel kernel =
        kernel_of(build("kernel void k(global uchar *a, ulong last) { a[last] += 1; }", ""), "k");
    ARG(kernel, 0, data), ARG(kernel, 1, last);
    expect("complete match");
    launch(kernel, 1);
}

static void one_byte(void)
{
    change_last_byte(1);
}

static void large_and_odd(void)
{
    change_last_byte(9 * MIB + 1);
}

MAIN(CASE(transfers), CASE(maps), CASE(host_writes_without_a_map), CASE(host_may_not_read), CASE(sub_buffers),
     CASE(overlapping_parts), CASE(part_then_whole), CASE(two_buffers_over_one_array),
     CASE(released_while_pending), CASE(one_byte), CASE(large_and_odd))
