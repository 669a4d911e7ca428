/* Small programs with one fault each, and correct ones that look like them, for `clcap why`.
 * Usage: faults NAME. They share one source, so that it is compiled once. */
#include "harness.h"
#include <math.h>
#include <unistd.h>

enum { N = 256, BYTES = N * 4, GROUP = 64, LARGE = 1 << 20 };

/* layers/miscompile.c gives PLUS and NEAR other meanings. */
static const char *const SOURCE =
    "#ifndef PLUS\n"
    "#define PLUS +\n"
    "#define NEAR 0\n"
    "#endif\n"
    "#define I get_global_id(0)\n"
    "#define L get_local_id(0)\n"
    "kernel void copy(global int *out, global const int *in, int shift) { out[I] = in[(int)I + shift]; }\n"
    "kernel void put(global int *out, global const int *in, int shift) { out[(int)I + shift] = in[I]; }\n"
    "kernel void stray(global int *out, global const int *in, int far) { out[I + ((long)far << 40)] = 1; }\n"
    "kernel void clear(global int *out, global const int *in, int value) { out[I] = value; }\n"
    "kernel void blend(global float *out, global const float *in, int weight) {\n"
    "    out[I] = in[I] + weight * out[I];\n"
    "}\n"
    "kernel void peek(global float *out, global const float *in, int weight) {\n"
    "    out[I] = in[I] + weight * in[I + 1];\n"
    "}\n"
    "kernel void mirror(global int *out, global const int *in, int last) {\n"
    "    local int tile[64];\n"
    "    tile[L] = in[I];\n"
    "    out[I] = tile[last - L];\n"
    "}\n"
    "kernel void spill(global int *out, global const int *in, int shift) {\n"
    "    local int tile[64];\n"
    "    tile[L + shift] = in[I];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    out[I] = tile[1];\n"
    "}\n"
    "kernel void total(global int *out, global const int *in, int slot) { out[slot] += in[I]; }\n"
    "kernel void append(global int *out, global const int *in, int slot) {\n"
    "    out[1 + atomic_inc(out + slot) % 255] = 7;\n"
    "}\n"
    "kernel void diverge(global int *out, global const int *in, int few) {\n"
    "    if (L < few) barrier(CLK_GLOBAL_MEM_FENCE);\n"
    "    out[I] = in[I];\n"
    "}\n"
    "kernel void forget(global int *out, global const int *in, int count) {\n"
    "    int sum;\n"
    "    for (int k = 0; k < count; k++) sum += in[k];\n"
    "    out[I] = sum;\n"
    "}\n"
    "kernel void tiled(global int *out, global const int *in, int width) { out[I] = in[L] * width; }\n"
    "kernel void address(global int *out, global const int *in, int shift) { out[I] = (size_t)in >> shift; "
    "}\n"
    "kernel void spin(volatile global int *out, global const int *in, int go) { while (go) out[I] = in[I]; "
    "}\n"
    "kernel void screen(global float *out, global const float *in, int other) {\n"
    "    out[I] = in[I] != in[I] ? other : 2;\n"
    "}\n"
    "kernel void recover(global float *out, global const float *in, int large) {\n"
    "    out[I] = (in[I] + large) - large;\n"
    "}\n"
    "kernel void root(global float *out, global const float *in, int less) { out[I] = sqrt(in[I] - less); }\n"
    "kernel void wave(global float *out, global const float *in, int scale) {\n"
    "    out[I] = tgamma(in[I] / scale);\n"
    "}\n"
    "kernel void chaos(global float *out, global const float *in, int rounds) {\n"
    "    float x = in[I] / 300;\n"
    "    while (rounds--) x = 3.9f * x - 3.9f * x * x;\n"
    "    out[I] = x;\n"
    "}\n"
    "kernel void add(global int *out, global const int *in, int step) { out[I] = in[I] PLUS step; }\n"
    "kernel void reach(global int *out, global const int *in, int step) { out[I + NEAR] = in[I] + step; }\n"
    "kernel void rare(global int8 *out, global const int8 *in, int key) {\n"
    "    int8 v = in[I];\n"
    "    out[I] = v.s0 == key ? v PLUS 100 : v;\n"
    "}\n"
    "kernel void bounded(global int8 *out, global const int8 *in, int count) {\n"
    "    if (I <= count) out[I] = in[I] * 3;\n"
    "}\n"
    "kernel void relay(global int *data, global const int *in, int gap) {\n"
    "    if (I % 64 == 0) data[I] = in[I] + (I == 5 * gap ? data[I + gap] : 0);\n"
    "}\n"
    "kernel void pinned(global int8 *out, global const int8 *in, int item) {\n"
    "    out[I + (get_group_id(0) * 64 + L == 777777 ? item : 0)] = in[I];\n"
    "}\n"
    "kernel void divide(global int *out, global const int *in, int less) { out[I] = 999 / (in[I] - less); }\n"
    "kernel void share(global int *out, global const int *in, int step) { out[I] = 999 / in[I] PLUS step; }\n"
    "kernel void narrow(global int *out, global const int *in, int scale) { out[I] = in[I] * 1e3f * scale; "
    "}\n"
    "kernel void grows(global int *out, global const int *in, int step) { out[I] = in[I] + step > in[I]; }\n"
    "kernel void pun(global int *out, global const int *in, int part) {\n"
    "    out[I] = 1;\n"
    "    ((global short *)out)[2 * I + part] = 7;\n"
    "    out[I] += in[I];\n"
    "}\n"
    "kernel void twice(global int *restrict out, global const int *restrict in, int step) {\n"
    "    int first = in[I];\n"
    "    out[I] = first + step;\n"
    "    out[I] = in[I] + first;\n"
    "}\n"
    "kernel void fold(global int *out, global const int *in, int by) { out[I / by] = in[I]; }\n"
    "kernel void scatter(global int *out, global const int *in, int less) { out[in[I] - less] = 1; }\n"
    "kernel void ratio(global float *out, global const int *in, int modulus) {\n"
    "    out[I] = (float)(in[I] % modulus) / (in[I] % modulus);\n"
    "}\n";

static cl_program program;
static cl_int results[N];

static cl_mem numbers(size_t count, int floats)
{
    cl_int *host = malloc(count * sizeof *host);
    for (size_t i = 0; i < count; i++) {
        float real = (float)i + 1.3f;
        host[i] = count > N * 4 ? (cl_int)(next_random() >> 2) : (cl_int)i + 1;
        if (floats)
            memcpy(&host[i], &real, sizeof real);
    }
    cl_mem made = buffer(CL_MEM_COPY_HOST_PTR, count * sizeof *host, host);
    free(host);
    return made;
}

static cl_mem ints(void)
{
    return numbers(N, 0);
}

static cl_mem reals(void)
{
    return numbers(N, 1);
}

static cl_mem blank(void)
{
    return buffer(0, BYTES, nullptr);
}

/* An overrun of this buffer lands in its parent, so the program itself survives. */
static cl_mem padded(size_t count, int floats)
{
    enum { MARGIN = 1024 };
    cl_int status;
    cl_buffer_region region = {MARGIN, count * sizeof(cl_int)};
    cl_mem part = clCreateSubBuffer(numbers(count + MARGIN / 2, floats), 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &region, &status);
    CHECK(status);
    return part;
}

static struct {
    size_t items, group;
    cl_event wait, done;
} range = {N, GROUP, nullptr, nullptr};

static cl_int try_start(const char *name, cl_mem out, cl_mem in, int value)
{
    program = program ? program : build(SOURCE, "");
    cl_kernel kernel = kernel_of(program, name);
    ARG(kernel, 0, out), ARG(kernel, 1, in), ARG(kernel, 2, value);
    return clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &range.items,
                                  range.group ? &range.group : nullptr, range.wait != nullptr,
                                  range.wait ? &range.wait : nullptr, &range.done);
}

static cl_mem start(const char *name, cl_mem out, cl_mem in, int value)
{
    CHECK(try_start(name, out, in, value));
    return out;
}

static void fetch(cl_mem from)
{
    read_back(from, BYTES, results);
}

static void switch_queue(cl_command_queue_properties properties)
{
    cl_int status;
    CHECK(clFlush(queue));
    queue = clCreateCommandQueue(context, device, properties, &status);
    CHECK(status);
}

static void *map(cl_mem memory, cl_map_flags flags)
{
    cl_int status;
    void *view = clEnqueueMapBuffer(queue, memory, CL_TRUE, flags, 0, BYTES, 0, nullptr, nullptr, &status);
    CHECK(status);
    return view;
}

static cl_mem half_written(void)
{
    cl_mem made = blank();
    CHECK(clEnqueueWriteBuffer(queue, made, CL_TRUE, 0, BYTES / 2, results, 0, nullptr, nullptr));
    return made;
}

static cl_program through_binary(void)
{
    cl_program first = build("#ifndef PLUS\n#define PLUS +\n#endif\n"
                             "kernel void add(global int *out, global const int *in, int step) {\n"
                             "    out[get_global_id(0)] = in[get_global_id(0)] PLUS step;\n"
                             "}\n",
                             "");
    size_t size;
    cl_int status;
    CHECK(clGetProgramInfo(first, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr));
    unsigned char *binary = malloc(size);
    CHECK(clGetProgramInfo(first, CL_PROGRAM_BINARIES, sizeof binary, &binary, nullptr));
    cl_program second = clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char **)&binary,
                                                  nullptr, &status);
    CHECK(status);
    CHECK(clBuildProgram(second, 1, &device, "", nullptr, nullptr));
    free(binary);
    return second;
}

/* Each of the following returns whether it knows the name. */
#define CASE(word, ...)         \
    if (!strcmp(name, #word)) { \
        __VA_ARGS__;            \
        return 1;               \
    }

static int run_kernel_case(const char *name)
{
    CASE(write_past_end, fetch(start("put", padded(N, 0), ints(), 1)))
    CASE(write_before_start, fetch(start("put", padded(N, 0), ints(), -2)))
    CASE(read_past_end, fetch(start("copy", ints(), padded(N, 0), 3)))
    CASE(read_before_start, fetch(start("copy", ints(), padded(N, 0), -1)))
    CASE(read_times_zero, fetch(start("peek", reals(), padded(N, 1), 0)))
    CASE(wild_write, fetch(start("stray", ints(), ints(), 16)))
    CASE(earlier_overrun, start("put", padded(N, 0), ints(), 1); fetch(start("copy", ints(), ints(), 0)))
    CASE(overrun_once, cl_mem in = ints(); fetch(start("put", start("put", padded(N, 0), in, 1), in, 0)))
    CASE(local_overrun, fetch(start("spill", ints(), ints(), 1)))
    CASE(missing_barrier, fetch(start("mirror", ints(), ints(), GROUP - 1)))
    CASE(lost_update, fetch(start("total", ints(), ints(), 0)))
    CASE(divergent_barrier, fetch(start("diverge", ints(), ints(), 8)))
    CASE(unset_variable, fetch(start("forget", ints(), ints(), 4)))
    CASE(assumed_group_size, range.group = 0; fetch(start("tiled", ints(), ints(), 2)))
    CASE(stores_address, fetch(start("address", ints(), ints(), 4)))
    CASE(endless_loop, fetch(start("spin", ints(), ints(), 0)); alarm(1);
         fetch(start("spin", ints(), ints(), 1)))
    CASE(reads_write_only, fetch(start("blend", buffer(CL_MEM_WRITE_ONLY, BYTES, nullptr), reals(), 0)))
    CASE(writes_read_only, fetch(start("clear", buffer(CL_MEM_READ_ONLY, BYTES, nullptr), ints(), 3)))
    CASE(makes_nan, start("copy", ints(), ints(), 0); fetch(start("root", reals(), reals(), 10)))
    CASE(syntax_error, build("kernel void k(global int *a) { a[0] = missing; }", ""))
    return 0;
}

static int run_value_case(const char *name)
{
    cl_mem in = ints();
    CASE(divides_by_zero, fetch(start("divide", ints(), in, 5)))
    CASE(float_too_large, fetch(start("narrow", ints(), in, 1000000)))
    CASE(signed_overflow, fetch(start("grows", ints(), in, CL_INT_MAX - 100)))
    CASE(type_punning, fetch(start("pun", ints(), in, 0)))
    CASE(false_restrict, fetch(start("twice", in, in, 1)))
    CASE(later_race, start("fold", ints(), in, 1); fetch(start("fold", ints(), in, 2)))
    CASE(later_garbage, start("blend", reals(), reals(), 1); fetch(start("blend", blank(), reals(), 1)))
    CASE(bad_index, CHECK(clEnqueueWriteBuffer(queue, in, CL_TRUE, 800, sizeof(cl_int), &(cl_int){N + 3}, 0,
                                               nullptr, nullptr));
         fetch(start("scatter", padded(N, 0), in, 1)))
    CASE(one_nan, fetch(start("ratio", reals(), in, 200)))
    return 0;
}

static int run_host_case(const char *name)
{
    cl_mem out = ints(), in = ints();
    cl_command_queue first = queue;
    CASE(zero_times_garbage, fetch(start("blend", blank(), reals(), 0)))
    CASE(half_filled_input, fetch(start("copy", out, half_written(), 0)))
    CASE(read_without_wait, start("add", out, in, 5); switch_queue(0); fetch(out); CHECK(clFinish(first)))
    CASE(launch_without_wait, start("add", out, in, 5); switch_queue(0); fetch(start("copy", ints(), out, 0));
         CHECK(clFinish(first)))
    CASE(write_without_wait, switch_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
         CHECK(clEnqueueWriteBuffer(queue, in, CL_FALSE, 0, BYTES, results, 0, nullptr, nullptr));
         start("copy", out, in, 0); CHECK(clFinish(queue)); fetch(out))
    CASE(still_mapped, map(in, CL_MAP_WRITE); fetch(start("copy", out, in, 0)))
    CASE(never_mapped_back, start("copy", buffer(CL_MEM_USE_HOST_PTR, BYTES, results), in, 0);
         CHECK(clFinish(queue)))
    CASE(event_never_set, range.wait = clCreateUserEvent(context, nullptr); start("copy", out, in, 0))
    CASE(bad_group_size, range.group = 48; try_start("copy", out, in, 0))
    return 0;
}

static int run_compiler_case(const char *name)
{
    cl_float nans[N] = {1, NAN};
    CASE(finite_math, program = build(SOURCE, "-cl-mad-enable -cl-finite-math-only");
         fetch(start("screen", reals(), buffer(CL_MEM_COPY_HOST_PTR, BYTES, nans), 9)))
    CASE(fast_math, program = build(SOURCE, "-cl-fast-relaxed-math");
         fetch(start("recover", reals(), reals(), 1 << 30)))
    CASE(last_bits, fetch(start("wave", reals(), reals(), 20)))
    CASE(chaotic, fetch(start("chaos", reals(), reals(), 200)))
    CASE(addition, fetch(start("add", ints(), ints(), 50)))
    CASE(sound_division, fetch(start("share", ints(), ints(), 50)))
    CASE(near_index, fetch(start("reach", ints(), ints(), 50)))
    CASE(cached_binary, program = through_binary(); fetch(start("add", ints(), ints(), 50)))
    CASE(build_hangs, alarm(1); build("kernel void QUICKLY(void) {}", ""))
    CASE(build_crashes, build("kernel void SAFELY(void) {}", ""))
    return 0;
}

static int run_correct_case(const char *name)
{
    cl_mem out = ints(), in = ints(), other = nullptr;
    CASE(zeroed_by_kernel, fetch(start("blend", start("clear", blank(), in, 0), reals(), 1)))
    CASE(unread_padding, read_back(start("copy", out, half_written(), 0), BYTES / 2, results))
    CASE(ordered_by_event, start("add", out, in, 5); range.wait = range.done; switch_queue(0);
         fetch(start("copy", ints(), out, 0)))
    CASE(ordered_by_barrier, switch_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE); start("add", out, in, 5);
         CHECK(clEnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr)); fetch(out))
    CASE(mapped_back, other = start("copy", buffer(CL_MEM_USE_HOST_PTR, BYTES, results), in, 0);
         map(other, CL_MAP_READ))
    CASE(mapped_for_reading, map(in, CL_MAP_READ); fetch(start("copy", out, in, 0)))
    CASE(timed_only, start("copy", out, blank(), 0); CHECK(clFinish(queue)))
    CASE(atomic_order, fetch(start("append", out, in, 0)))
    return 0;
}

/* A million work-items over two buffers of 32 MiB. */
static int run_large_case(const char *name)
{
    enum { WORDS = 8 * LARGE, KEY = -5, PLACE = 654321 };
    range.items = LARGE;
    cl_mem in = numbers(WORDS, 0);
    CASE(distant_race, range.items = LARGE / 4;
         fetch(start("relay", numbers(LARGE / 4, 0), numbers(LARGE / 4, 0), 6400)))
    CASE(large_division, range.items = LARGE / 4; in = numbers(LARGE / 4, 0); CHECK(clEnqueueWriteBuffer(
        queue, in, CL_TRUE, PLACE / 4 * sizeof(cl_int), sizeof(cl_int), &(cl_int){KEY}, 0, nullptr, nullptr));
         fetch(start("divide", numbers(LARGE / 4, 0), in, KEY)))
    CASE(large_overrun, fetch(start("bounded", padded(WORDS - 8, 0), in, LARGE - 1)))
    CASE(large_pinned, fetch(start("pinned", padded(WORDS, 0), in, LARGE - 777777)))
    CASE(large_miscompile, CHECK(clEnqueueWriteBuffer(queue, in, CL_TRUE, PLACE * sizeof(cl_int8),
                                                      sizeof(cl_int), &(cl_int){KEY}, 0, nullptr, nullptr));
         fetch(start("rare", numbers(WORDS, 0), in, KEY)))
    return 0;
}

int main(int argc, char **argv)
{
    if (argc == 2) {
        open_device();
        if (run_kernel_case(argv[1]) || run_value_case(argv[1]) || run_host_case(argv[1]) ||
            run_compiler_case(argv[1]) || run_correct_case(argv[1]) || run_large_case(argv[1]))
            return 0;
    }
    fputs("usage: faults NAME\n", stderr);
    return 2;
}
