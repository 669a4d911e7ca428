/* Opens OpenCL by the name given, as OpenCV and hashcat do, and launches one kernel twice. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>

int __lsan_is_turned_off(void); // NOLINT
[[gnu::visibility("default")]]
int __lsan_is_turned_off(void) // NOLINT
{
    return 1;
}

#define CALL(name, ...) ((typeof(name) *)dlsym(library, #name))(__VA_ARGS__)

int main(int argc, char **argv)
{
    void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : nullptr;
    const char *source = "kernel void twice(global int *a) { *a *= 2; }";
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    cl_int value = 3;
    size_t one = 1;
    if (!library || CALL(clGetPlatformIDs, 1, &platform, nullptr) ||
        CALL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr))
        return 3;
    cl_context context = CALL(clCreateContext, nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_command_queue queue = CALL(clCreateCommandQueue, context, device, 0, nullptr);
    cl_program program = CALL(clCreateProgramWithSource, context, 1, &source, nullptr, nullptr);
    CALL(clBuildProgram, program, 0, nullptr, "", nullptr, nullptr);
    cl_kernel kernel = CALL(clCreateKernel, program, "twice", nullptr);
    cl_mem buffer = CALL(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, sizeof value, &value, nullptr);
    CALL(clSetKernelArg, kernel, 0, sizeof(cl_mem), &buffer);
    for (int i = 0; i < 2; i++)
        CALL(clEnqueueNDRangeKernel, queue, kernel, 1, nullptr, &one, nullptr, 0, nullptr, nullptr);
    CALL(clEnqueueReadBuffer, queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr);
    printf("%d\n", value);
    return 0;
}
