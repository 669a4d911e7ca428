/* Buffers of ascending ints, for cases that print a checksum of their result. */
#ifndef TESTS_PROGRAMS_RAMPS_H
#define TESTS_PROGRAMS_RAMPS_H

#include "cases.h"

static inline cl_mem ramp(cl_mem_flags flags, size_t count, int first)
{
    cl_int *host = malloc(count * sizeof *host);
    for (size_t i = 0; i < count; i++)
        host[i] = first + (int)i;
    cl_mem made = buffer(flags | CL_MEM_COPY_HOST_PTR, count * sizeof *host, host);
    free(host);
    return made;
}

static inline void print_words(const void *data, size_t bytes)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < bytes / sizeof sum; i++)
        sum = sum * 31 + ((const uint32_t *)data)[i];
    printf("%08x\n", sum);
}

static inline void print_buffer(cl_mem from, size_t bytes)
{
    void *host = malloc(bytes);
    read_back(from, bytes, host);
    print_words(host, bytes);
    free(host);
}

/* Launches kernel `k` of the program over one ramp buffer, and prints that buffer. */
static inline void run_on_ramp(cl_program program, size_t items, size_t group)
{
    cl_mem data = ramp(0, N, 1);
    cl_kernel kernel = kernel_of(program, "k");
    ARG(kernel, 0, data);
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, &group, 0, nullptr, nullptr));
    print_buffer(data, BYTES);
}

#endif
