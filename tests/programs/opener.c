/* Opens OpenCL by the name given, as OpenCV and hashcat do, and launches one kernel twice. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>

int __lsan_is_turned_off(void);                                       // NOLINT
__attribute__((visibility("default"))) int __lsan_is_turned_off(void) // NOLINT
{
    return 1;
}

#define CALL(name, ...) ((__typeof__(name) *)dlsym(library, #name))(__VA_ARGS__)

int main(int argc, char **argv)
{
    void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    const char *source = "kernel void twice(global int *a) { *a *= 2; }";
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    cl_int value = 3;
    size_t one = 1;
    if (!library || CALL(clGetPlatformIDs, 1, &platform, NULL) ||
        CALL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 3;
    cl_context context = CALL(clCreateContext, NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = CALL(clCreateCommandQueue, context, device, 0, NULL);
    cl_program program = CALL(clCreateProgramWithSource, context, 1, &source, NULL, NULL);
    CALL(clBuildProgram, program, 0, NULL, "", NULL, NULL);
    cl_kernel kernel = CALL(clCreateKernel, program, "twice", NULL);
    cl_mem buffer = CALL(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, sizeof value, &value, NULL);
    CALL(clSetKernelArg, kernel, 0, sizeof(cl_mem), &buffer);
    for (int i = 0; i < 2; i++)
        CALL(clEnqueueNDRangeKernel, queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL);
    CALL(clEnqueueReadBuffer, queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL);
    printf("%d\n", value);
    return 0;
}
