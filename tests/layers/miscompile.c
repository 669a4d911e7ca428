/* Imitates a faulty compiler. In the builds that it spoils, the macro PLUS subtracts and NEAR is an index far
 * out of bounds; a source with the word QUICKLY hangs the compiler, and one with SAFELY crashes it.
 *
 * MISCOMPILE_PLATFORM is part of the faulty platform's name. MISCOMPILE_WHEN is "always", "optimised" or
 * "binary": the last spoils only the binaries that the driver hands out. */
#include "layer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static cl_icd_dispatch own;
static const cl_icd_dispatch *next;

static bool is_faulty(cl_device_id device, const char *when)
{
    const char *wanted = getenv("MISCOMPILE_PLATFORM"), *chosen = getenv("MISCOMPILE_WHEN");
    cl_platform_id platform = nullptr;
    char name[256] = "";
    next->clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, nullptr);
    next->clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, nullptr);
    return wanted && chosen && strstr(name, wanted) && !strcmp(chosen, when);
}

static char *source_of(cl_program program)
{
    size_t size = 0;
    next->clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, nullptr, &size);
    char *source = calloc(1, size + 1);
    next->clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, source, nullptr);
    return source;
}

static const char *const FAULTS = "-DPLUS=- -DNEAR=0x100000000000L";

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                            const char *options, void (*notify)(cl_program, void *), void *data)
{
    char *source = source_of(program), changed[4096];
    bool optimised = !options || !strstr(options, "-cl-opt-disable");
    bool faulty = *source && count &&
                  (is_faulty(*devices, "always") || (optimised && is_faulty(*devices, "optimised")));
    if (faulty && strstr(source, "SAFELY"))
        abort();
    while (faulty && strstr(source, "QUICKLY"))
        pause();
    free(source);
    snprintf(changed, sizeof changed, "%s %s", options ? options : "", FAULTS);
    return next->clBuildProgram(program, count, devices, faulty ? changed : options, notify, data);
}

static cl_int get_program_info(cl_program program, cl_program_info name, size_t size, void *value,
                               size_t *size_out)
{
    static cl_program original, spoilt;
    cl_device_id device = nullptr;
    cl_context context = nullptr;
    if ((name != CL_PROGRAM_BINARIES && name != CL_PROGRAM_BINARY_SIZES) ||
        next->clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof(cl_device_id), &device, nullptr) ||
        !is_faulty(device, "binary"))
        return next->clGetProgramInfo(program, name, size, value, size_out);
    if (program != original) {
        char *source = source_of(original = program);
        next->clGetProgramInfo(program, CL_PROGRAM_CONTEXT, sizeof(cl_context), &context, nullptr);
        spoilt = next->clCreateProgramWithSource(context, 1, (const char **)&source, nullptr, nullptr);
        next->clBuildProgram(spoilt, 1, &device, FAULTS, nullptr, nullptr);
        free(source);
    }
    return next->clGetProgramInfo(spoilt, name, size, value, size_out);
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch, cl_uint *num_entries_ret,
                   const cl_icd_dispatch **layer_dispatch_ret)
{
    size_t entries = sizeof own / sizeof(void *);
    next = target_dispatch;
    memcpy(&own, target_dispatch, (num_entries < entries ? num_entries : entries) * sizeof(void *));
    own.clBuildProgram = build_program;
    own.clGetProgramInfo = get_program_info;
    *num_entries_ret = (cl_uint)entries;
    *layer_dispatch_ret = &own;
    return CL_SUCCESS;
}
