/* Makes a histogram of temperature readings, and loses one of them.
 *
 * The bug is in histogram.cl: the highest reading equals `high`, and lands one bin past the last. The write
 * falls in the padding after the buffer, so nothing crashes, and the program only counts wrong.
 * Usage: histogram PATH/TO/histogram.cl */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { READINGS = 1024, BINS = 10, LONGEST_SOURCE = 65536 };

static void check(cl_int status, const char *what)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "histogram: %s failed with OpenCL error %d\n", what, status);
        exit(EXIT_FAILURE);
    }
}

static cl_device_id first_device(void)
{
    cl_platform_id platforms[16];
    cl_device_id device = nullptr;
    cl_uint count = 0;
    check(clGetPlatformIDs(16, platforms, &count), "finding a platform");
    for (cl_uint i = 0; i < count && !device; i++)
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
    check(device ? CL_SUCCESS : CL_DEVICE_NOT_FOUND, "finding a device");
    return device;
}

static cl_program build(cl_context context, const char *path)
{
    static char text[LONGEST_SOURCE];
    const char *source = text;
    FILE *file = fopen(path, "r");
    if (!file || !fread(text, 1, sizeof text - 1, file)) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    fclose(file);
    cl_int status = CL_SUCCESS;
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, &status);
    check(status ? status : clBuildProgram(program, 0, nullptr, "", nullptr, nullptr),
          "building the kernels");
    return program;
}

static void launch(cl_command_queue queue, cl_kernel kernel, size_t items)
{
    check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, nullptr, 0, nullptr, nullptr),
          "a launch");
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: histogram PATH/TO/histogram.cl\n", stderr);
        return EXIT_FAILURE;
    }
    float readings[READINGS], low = 1000, high = -1000;
    for (int i = 0; i < READINGS; i++) {
        readings[i] = 12 + (float)(i * 37 % 101 + i * 53 % 97 + i * 11 % 89) / 16;
        low = readings[i] < low ? readings[i] : low;
        high = readings[i] > high ? readings[i] : high;
    }

    cl_int status = CL_SUCCESS, bins = BINS, counts[BINS] = {}, total = 0;
    cl_device_id device = first_device();
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
    check(status, "making a context");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
    cl_program program = build(context, argv[1]);
    cl_kernel clear = clCreateKernel(program, "clear", nullptr),
              histogram = clCreateKernel(program, "histogram", nullptr);
    cl_mem input =
        clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof readings, readings, nullptr);
    cl_mem output = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof counts, nullptr, nullptr);

    clSetKernelArg(clear, 0, sizeof(cl_mem), &output);
    launch(queue, clear, BINS);
    clSetKernelArg(histogram, 0, sizeof(cl_mem), &input);
    clSetKernelArg(histogram, 1, sizeof(cl_mem), &output);
    clSetKernelArg(histogram, 2, sizeof bins, &bins);
    clSetKernelArg(histogram, 3, sizeof low, &low);
    clSetKernelArg(histogram, 4, sizeof high, &high);
    launch(queue, histogram, READINGS);
    check(clEnqueueReadBuffer(queue, output, CL_TRUE, 0, sizeof counts, counts, 0, nullptr, nullptr),
          "reading the counts");

    for (int i = 0; i < BINS; i++) {
        printf("%d ", counts[i]);
        total += counts[i];
    }
    printf("\ncounted %d of %d readings\n", total, READINGS);
    return EXIT_SUCCESS;
}
