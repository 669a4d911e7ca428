/* Small programs with one planted bug each. */
#include "ramps.h"

/* Three launches, of which the third takes the bad branch. */
static void fail_on_third(const char *source)
{
    cl_mem data = ramp(0, N, 1);
    cl_kernel kernel = kernel_of(build(source, ""), "k");
    ARG(kernel, 0, data);
    for (int round = 1; round <= 3; round++) {
        ARG(kernel, 1, round);
        launch(kernel, N);
    }
    print_buffer(data, BYTES);
}

static void crash(void)
{
    fail_on_third("kernel void k(global int *a, int round) {\n"
                  "    a[get_global_id(0) + (round == 3 ? 1L << 44 : 0)] += round;\n"
                  "}\n");
}

static void hang(void)
{
    fail_on_third("kernel void k(volatile global int *a, int round) {\n"
                  "    do a[get_global_id(0)] |= 1 << 20;\n"
                  "    while (round == 3 && a[get_global_id(0)]);\n"
                  "}\n");
}

static void overflow(void)
{
    cl_mem data = ramp(0, N - 6, 1);
    cl_kernel kernel = kernel_of(build("kernel void k(global int *totals, int count) {\n"
                                       "    int i = get_global_id(0);\n"
                                       "    if (i <= count) totals[i] = i;\n"
                                       "}\n",
                                       ""),
                                 "k");
    int count = N - 6;
    ARG(kernel, 0, data), ARG(kernel, 1, count);
    launch(kernel, N);
    print_buffer(data, count * sizeof(cl_int));
}

/* On a CPU device the result differs in every process, so no replay can match. */
static void stores_address(void)
{
    run_on_ramp(build("kernel void k(global int *a) { a[get_global_id(0)] = (size_t)a >> 12; }", ""), N, 32);
}

static void missing_barrier(void)
{
    run_on_ramp(build("kernel void k(global int *a) {\n"
                      "    local int tile[64];\n"
                      "    tile[get_local_id(0)] = a[get_global_id(0)];\n"
                      "    a[get_global_id(0)] = tile[63 - get_local_id(0)];\n"
                      "}\n",
                      ""),
                N, 64);
}

MAIN(CASE(crash), CASE(hang), CASE(stores_address), CASE(overflow), CASE(missing_barrier))
