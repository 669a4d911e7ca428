#include "base/names.h"

#include "base/opencl.h"

#include <stdio.h>

struct name {
    int64_t value;
    const char *text;
};

// clang-format off
#define NAME(constant) {constant, #constant}
// clang-format on

static const struct name STATUSES[] = {NAME(CL_SUCCESS),
                                       NAME(CL_DEVICE_NOT_FOUND),
                                       NAME(CL_DEVICE_NOT_AVAILABLE),
                                       NAME(CL_COMPILER_NOT_AVAILABLE),
                                       NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE),
                                       NAME(CL_OUT_OF_RESOURCES),
                                       NAME(CL_OUT_OF_HOST_MEMORY),
                                       NAME(CL_PROFILING_INFO_NOT_AVAILABLE),
                                       NAME(CL_MEM_COPY_OVERLAP),
                                       NAME(CL_IMAGE_FORMAT_MISMATCH),
                                       NAME(CL_IMAGE_FORMAT_NOT_SUPPORTED),
                                       NAME(CL_BUILD_PROGRAM_FAILURE),
                                       NAME(CL_MAP_FAILURE),
                                       NAME(CL_MISALIGNED_SUB_BUFFER_OFFSET),
                                       NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
                                       NAME(CL_COMPILE_PROGRAM_FAILURE),
                                       NAME(CL_LINKER_NOT_AVAILABLE),
                                       NAME(CL_LINK_PROGRAM_FAILURE),
                                       NAME(CL_DEVICE_PARTITION_FAILED),
                                       NAME(CL_KERNEL_ARG_INFO_NOT_AVAILABLE),
                                       NAME(CL_INVALID_VALUE),
                                       NAME(CL_INVALID_DEVICE_TYPE),
                                       NAME(CL_INVALID_PLATFORM),
                                       NAME(CL_INVALID_DEVICE),
                                       NAME(CL_INVALID_CONTEXT),
                                       NAME(CL_INVALID_QUEUE_PROPERTIES),
                                       NAME(CL_INVALID_COMMAND_QUEUE),
                                       NAME(CL_INVALID_HOST_PTR),
                                       NAME(CL_INVALID_MEM_OBJECT),
                                       NAME(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
                                       NAME(CL_INVALID_IMAGE_SIZE),
                                       NAME(CL_INVALID_SAMPLER),
                                       NAME(CL_INVALID_BINARY),
                                       NAME(CL_INVALID_BUILD_OPTIONS),
                                       NAME(CL_INVALID_PROGRAM),
                                       NAME(CL_INVALID_PROGRAM_EXECUTABLE),
                                       NAME(CL_INVALID_KERNEL_NAME),
                                       NAME(CL_INVALID_KERNEL_DEFINITION),
                                       NAME(CL_INVALID_KERNEL),
                                       NAME(CL_INVALID_ARG_INDEX),
                                       NAME(CL_INVALID_ARG_VALUE),
                                       NAME(CL_INVALID_ARG_SIZE),
                                       NAME(CL_INVALID_KERNEL_ARGS),
                                       NAME(CL_INVALID_WORK_DIMENSION),
                                       NAME(CL_INVALID_WORK_GROUP_SIZE),
                                       NAME(CL_INVALID_WORK_ITEM_SIZE),
                                       NAME(CL_INVALID_GLOBAL_OFFSET),
                                       NAME(CL_INVALID_EVENT_WAIT_LIST),
                                       NAME(CL_INVALID_EVENT),
                                       NAME(CL_INVALID_OPERATION),
                                       NAME(CL_INVALID_GL_OBJECT),
                                       NAME(CL_INVALID_BUFFER_SIZE),
                                       NAME(CL_INVALID_MIP_LEVEL),
                                       NAME(CL_INVALID_GLOBAL_WORK_SIZE),
                                       NAME(CL_INVALID_PROPERTY),
                                       NAME(CL_INVALID_IMAGE_DESCRIPTOR),
                                       NAME(CL_INVALID_COMPILER_OPTIONS),
                                       NAME(CL_INVALID_LINKER_OPTIONS),
                                       NAME(CL_INVALID_DEVICE_PARTITION_COUNT),
                                       NAME(CL_INVALID_PIPE_SIZE),
                                       NAME(CL_INVALID_DEVICE_QUEUE),
                                       NAME(CL_INVALID_SPEC_ID),
                                       NAME(CL_MAX_SIZE_RESTRICTION_EXCEEDED),
                                       NAME(CL_PLATFORM_NOT_FOUND_KHR),
                                       {0, nullptr}};

static const struct name IMAGE_CONSTANTS[] = {NAME(CL_R),
                                              NAME(CL_A),
                                              NAME(CL_RG),
                                              NAME(CL_RA),
                                              NAME(CL_RGB),
                                              NAME(CL_RGBA),
                                              NAME(CL_BGRA),
                                              NAME(CL_ARGB),
                                              NAME(CL_INTENSITY),
                                              NAME(CL_LUMINANCE),
                                              NAME(CL_Rx),
                                              NAME(CL_RGx),
                                              NAME(CL_RGBx),
                                              NAME(CL_DEPTH),
                                              NAME(CL_sRGB),
                                              NAME(CL_sRGBx),
                                              NAME(CL_sRGBA),
                                              NAME(CL_sBGRA),
                                              NAME(CL_ABGR),
                                              NAME(CL_SNORM_INT8),
                                              NAME(CL_SNORM_INT16),
                                              NAME(CL_UNORM_INT8),
                                              NAME(CL_UNORM_INT16),
                                              NAME(CL_UNORM_SHORT_565),
                                              NAME(CL_UNORM_SHORT_555),
                                              NAME(CL_UNORM_INT_101010),
                                              NAME(CL_SIGNED_INT8),
                                              NAME(CL_SIGNED_INT16),
                                              NAME(CL_SIGNED_INT32),
                                              NAME(CL_UNSIGNED_INT8),
                                              NAME(CL_UNSIGNED_INT16),
                                              NAME(CL_UNSIGNED_INT32),
                                              NAME(CL_HALF_FLOAT),
                                              NAME(CL_FLOAT),
                                              NAME(CL_UNORM_INT_101010_2),
                                              NAME(CL_MEM_OBJECT_IMAGE2D),
                                              NAME(CL_MEM_OBJECT_IMAGE3D),
                                              NAME(CL_MEM_OBJECT_IMAGE2D_ARRAY),
                                              NAME(CL_MEM_OBJECT_IMAGE1D),
                                              NAME(CL_MEM_OBJECT_IMAGE1D_ARRAY),
                                              NAME(CL_MEM_OBJECT_IMAGE1D_BUFFER),
                                              NAME(CL_ADDRESS_NONE),
                                              NAME(CL_ADDRESS_CLAMP_TO_EDGE),
                                              NAME(CL_ADDRESS_CLAMP),
                                              NAME(CL_ADDRESS_REPEAT),
                                              NAME(CL_ADDRESS_MIRRORED_REPEAT),
                                              NAME(CL_FILTER_NEAREST),
                                              NAME(CL_FILTER_LINEAR),
                                              {0, nullptr}};

static const char *look_up(const struct name *names, int64_t value, const char *otherwise)
{
    while (names->text && names->value != value)
        names++;
    return names->text ? names->text : otherwise;
}

const char *status_name(int32_t status)
{
    static thread_local char number[24];
    snprintf(number, sizeof number, "error %d", status);
    return look_up(STATUSES, status, number);
}

const char *image_constant_name(uint32_t value)
{
    return look_up(IMAGE_CONSTANTS, value, nullptr);
}
