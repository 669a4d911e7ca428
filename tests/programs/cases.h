/* A test program as a table of cases. Usage: PROGRAM CASE | PROGRAM --list.
 *
 * A case checks its own results, and ends with status 77 if the device lacks a feature. It also prints what
 * its capture must hold, for tests/interpose/claims.py to check:
 *     call NUMBER STATE VERDICT [WORDS OF THE REASON]
 *     holds NUMBER ARGUMENT before|after CRC32
 * Among sound cases, one that hangs, crashes or follows a wild pointer is named bug_*. */
#ifndef TESTS_PROGRAMS_CASES_H
#define TESTS_PROGRAMS_CASES_H

#include "harness.h"

#include <unistd.h>

enum { N = 256, GROUP = 64, BYTES = N * sizeof(cl_uint), LACKING = 77 };

#define REQUIRE(condition) check(!(condition), #condition, __LINE__)
/* For what another thread is about to do. */
#define AWAIT(condition)                             \
    for (int tries_ = 0; !(condition); usleep(1000)) \
    REQUIRE(++tries_ < 15000)

static inline void need(bool feature)
{
    if (!feature)
        exit(LACKING);
}

static inline cl_ulong device_number(cl_device_info name)
{
    cl_ulong value = 0;
    return clGetDeviceInfo(device, name, sizeof value, &value, nullptr) ? 0 : value;
}

static inline bool device_says(cl_device_info name, const char *words)
{
    static char text[1 << 14];
    return !clGetDeviceInfo(device, name, sizeof text, text, nullptr) && strstr(text, words);
}

static inline bool is_opencl_1(void)
{
    return device_says(CL_DEVICE_VERSION, "OpenCL 1.");
}

static inline cl_command_queue new_queue(cl_command_queue_properties properties)
{
    cl_command_queue made = clCreateCommandQueue(context, device, properties, nullptr);
    need(made);
    return made;
}

static int calls;

/* Announces the next call. */
static inline void expect(const char *state_verdict_and_reason)
{
    printf("call %d %s\n", ++calls, state_verdict_and_reason);
}

/* Of the call last announced. */
static inline void holds(int argument, const char *moment, const void *data, size_t size)
{
    uint32_t crc = ~0U;
    for (size_t i = 0; i < size; i++) {
        crc ^= ((const uint8_t *)data)[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    printf("holds %d %d %s %u\n", calls, argument, moment, ~crc);
}

static inline void *randomize(void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)data)[i] = (uint8_t)next_random();
    return data;
}

/* A buffer, and what the host works out that it holds. */
struct array {
    cl_mem memory;
    cl_uint *model;
};

static inline struct array array_of(cl_mem_flags flags, size_t size)
{
    cl_uint *model = randomize(malloc(size), size);
    return (struct array){buffer(flags | CL_MEM_COPY_HOST_PTR, size, model), model};
}

static inline struct array new_array(void)
{
    return array_of(0, BYTES);
}

static inline void require_model(struct array array)
{
    cl_uint actual[N];
    read_back(array.memory, BYTES, actual);
    REQUIRE(!memcmp(actual, array.model, BYTES));
}

/* Most cases share this kernel, which a driver then compiles once. */
#define BLEND_SOURCE                                                      \
    "kernel void blend(global const uint *a, global uint *b, uint k) {\n" \
    "    size_t i = get_global_id(0);\n"                                  \
    "    b[i] = b[i] * 3 + a[i] * k;\n"                                   \
    "}\n"

static inline cl_kernel new_blend(void)
{
    return kernel_of(build(BLEND_SOURCE, ""), "blend");
}

/* Announces a call of blend, and does the same to the models. */
static inline void expect_blend(const cl_uint *a, cl_uint *b, cl_uint k)
{
    expect("complete match");
    holds(0, "before", a, BYTES);
    holds(1, "before", b, BYTES);
    for (size_t i = 0; i < N; i++)
        b[i] = b[i] * 3 + a[i] * k;
    holds(1, "after", b, BYTES);
}

static inline void set_blend(cl_kernel kernel, struct array a, struct array b, cl_uint k)
{
    ARG(kernel, 0, a.memory), ARG(kernel, 1, b.memory), ARG(kernel, 2, k);
}

/* Launches N items on `queue`; `after` may be null. */
static inline cl_event start(cl_kernel kernel, cl_event after)
{
    cl_event event = nullptr;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &(size_t){N}, &(size_t){GROUP}, after != nullptr,
                                 after ? &after : nullptr, &event));
    return event;
}

static inline cl_event blend(cl_kernel kernel, struct array a, struct array b, cl_uint k, cl_event after)
{
    set_blend(kernel, a, b, k);
    expect_blend(a.model, b.model, k);
    return start(kernel, after);
}

struct test_case {
    const char *name;
    void (*run)(void);
};

// clang-format off
#define CASE(name) {#name, name}
// clang-format on

static inline int run_case(const struct test_case *cases, int argc, char **argv)
{
    bool listing = argc == 2 && !strcmp(argv[1], "--list");
    setvbuf(stdout, nullptr, _IOLBF, 0);
    for (; argc == 2 && cases->name; cases++) {
        if (listing) {
            puts(cases->name);
        } else if (!strcmp(argv[1], cases->name)) {
            open_device();
            cases->run();
            CHECK(clFinish(queue));
            return 0;
        }
    }
    if (!listing)
        fprintf(stderr, "usage: %s CASE | --list\n", *argv);
    return listing ? 0 : 2;
}

#define MAIN(...)                                                                  \
    int main(int argc, char **argv)                                                \
    {                                                                              \
        static const struct test_case cases[] = {__VA_ARGS__, {nullptr, nullptr}}; \
        return run_case(cases, argc, argv);                                        \
    }

#endif
