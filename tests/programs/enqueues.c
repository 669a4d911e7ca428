/* Prints the microseconds that it takes to set three arguments and enqueue a launch, while nothing runs. */
#include "harness.h"

#include <time.h>

int main(void)
{
    enum { ROUNDS = 200, LAUNCHES = 200 };
    open_device();
    cl_kernel kernel =
        kernel_of(build("kernel void k(int a, global int *x, global int *y) { *y += a * *x; }", ""), "k");
    cl_mem x = buffer(0, sizeof(cl_int), nullptr), y = buffer(0, sizeof(cl_int), nullptr);
    double best = 1e9;
    for (int round = 0; round < ROUNDS; round++) {
        struct timespec start, end;
        cl_event gate = clCreateUserEvent(context, nullptr);
        CHECK(clEnqueueBarrierWithWaitList(queue, 1, &gate, nullptr));
        clock_gettime(CLOCK_MONOTONIC, &start);
        for (int i = 0; i < LAUNCHES; i++) {
            ARG(kernel, 0, i), ARG(kernel, 1, x), ARG(kernel, 2, y);
            launch(kernel, 1);
        }
        clock_gettime(CLOCK_MONOTONIC, &end);
        CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
        CHECK(clFinish(queue));
        CHECK(clReleaseEvent(gate));
        double each =
            ((double)(end.tv_sec - start.tv_sec) * 1e6 + (double)(end.tv_nsec - start.tv_nsec) / 1e3) /
            LAUNCHES;
        best = each < best ? each : best;
    }
    printf("%.3f\n", best);
    return 0;
}
