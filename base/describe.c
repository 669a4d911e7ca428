#include "base/describe.h"

#include "base/text.h"
#include "format/array.h"

#include <fnmatch.h>
#include <unistd.h>

/* The answer to a query of unknown length, with a NUL after it; empty if the driver refuses. */
#define QUERY_TEXT(result, query, ...)                            \
    do {                                                          \
        size_t size_ = 0;                                         \
        if (query(__VA_ARGS__, 0, nullptr, &size_) != CL_SUCCESS) \
            size_ = 0;                                            \
        (result) = calloc(size_ + 1, 1);                          \
        if ((result) && size_)                                    \
            query(__VA_ARGS__, size_, result, nullptr);           \
    } while (0)

static char *device_text(const cl_icd_dispatch *driver, cl_device_id device, cl_device_info name)
{
    char *text = nullptr;
    QUERY_TEXT(text, driver->clGetDeviceInfo, device, name);
    return text;
}

static char *platform_text(const cl_icd_dispatch *driver, cl_platform_id platform, cl_platform_info name)
{
    char *text = nullptr;
    QUERY_TEXT(text, driver->clGetPlatformInfo, platform, name);
    return text;
}

static uint64_t device_number(const cl_icd_dispatch *driver, cl_device_id device, cl_device_info name,
                              size_t size)
{
    uint64_t value = 0;
    return driver->clGetDeviceInfo(device, name, size, &value, nullptr) == CL_SUCCESS ? value : 0;
}

/* Variables that change what a driver does. Nothing else of the environment is recorded. */
static bool is_driver_variable(const char *assignment)
{
    static const char *const allowed[] = {"POCL_*",
                                          "OCLGRIND_*",
                                          "RUSTICL_*",
                                          "CL_CONFIG_*",
                                          "IGC_*",
                                          "AMD_OCL_*",
                                          "GPU_MAX_*",
                                          "GPU_FORCE_*",
                                          "GPU_DEVICE_ORDINAL=*",
                                          "CUDA_VISIBLE_DEVICES=*",
                                          "CUDA_CACHE_DISABLE=*",
                                          "ROCR_VISIBLE_DEVICES=*",
                                          "HSA_OVERRIDE_GFX_VERSION=*",
                                          "LP_NUM_THREADS=*"};
    static const char *const secrets[] = {"*KEY*=*", "*TOKEN*=*", "*SECRET*=*", "*PASS*=*"};
    for (size_t i = 0; i < COUNT(secrets); i++)
        if (!fnmatch(secrets[i], assignment, 0))
            return false;
    for (size_t i = 0; i < COUNT(allowed); i++)
        if (!fnmatch(allowed[i], assignment, 0))
            return true;
    return false;
}

static bool add_text(char ***list, size_t *count, const char *text)
{
    char *copy = strdup(text);
    if (copy && ARRAY_ADD(*list, *count, copy))
        return true;
    free(copy);
    return false;
}

static bool describe_lists(const cl_icd_dispatch *driver, cl_device_id device, Cap__Device *out)
{
    bool whole = true;
    size_t sizes[16] = {}, length = 0;
    driver->clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sizes, sizes, nullptr);
    for (size_t i = 0; i < 3; i++)
        whole &= ARRAY_ADD(out->max_item_sizes, out->n_max_item_sizes, sizes[i]);
    for (char **variable = environ; variable && *variable; variable++)
        whole &= !is_driver_variable(*variable) || add_text(&out->variables, &out->n_variables, *variable);
    cl_name_version features[64];
    if (text_starts(out->version, "OpenCL 3") &&
        driver->clGetDeviceInfo(device, CL_DEVICE_OPENCL_C_FEATURES, sizeof features, features, &length) ==
            CL_SUCCESS)
        for (size_t i = 0; i < length / sizeof *features && i < COUNT(features); i++)
            whole &= add_text(&out->features, &out->n_features, features[i].name);
    return whole;
}

Cap__Device *describe_device(const cl_icd_dispatch *driver, cl_device_id device)
{
    Cap__Device *out = malloc(sizeof *out);
    if (!out)
        return nullptr;
    cap__device__init(out);
    cl_platform_id platform = nullptr;
    driver->clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, nullptr);
    out->type = device_number(driver, device, CL_DEVICE_TYPE, sizeof(cl_device_type));
    out->compute_units = device_number(driver, device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof(cl_uint));
    out->address_bits = device_number(driver, device, CL_DEVICE_ADDRESS_BITS, sizeof(cl_uint));
    out->max_group_size = device_number(driver, device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof(size_t));
    out->local_memory = device_number(driver, device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof(cl_ulong));
    out->constant_memory =
        device_number(driver, device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, sizeof(cl_ulong));
    out->global_memory = device_number(driver, device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof(cl_ulong));
    out->max_allocation = device_number(driver, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof(cl_ulong));
    out->base_alignment_bits = device_number(driver, device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof(cl_uint));
    out->image_support = device_number(driver, device, CL_DEVICE_IMAGE_SUPPORT, sizeof(cl_bool));
    out->svm_capabilities = device_number(driver, device, CL_DEVICE_SVM_CAPABILITIES, sizeof(cl_bitfield));
    out->execution_capabilities =
        device_number(driver, device, CL_DEVICE_EXECUTION_CAPABILITIES, sizeof(cl_bitfield));
    if ((out->name = device_text(driver, device, CL_DEVICE_NAME)) &&
        (out->vendor = device_text(driver, device, CL_DEVICE_VENDOR)) &&
        (out->version = device_text(driver, device, CL_DEVICE_VERSION)) &&
        (out->driver_version = device_text(driver, device, CL_DRIVER_VERSION)) &&
        (out->language_version = device_text(driver, device, CL_DEVICE_OPENCL_C_VERSION)) &&
        (out->extensions = device_text(driver, device, CL_DEVICE_EXTENSIONS)) &&
        (out->il_version = device_text(driver, device, CL_DEVICE_IL_VERSION)) &&
        (out->platform_name = platform_text(driver, platform, CL_PLATFORM_NAME)) &&
        (out->platform_vendor = platform_text(driver, platform, CL_PLATFORM_VENDOR)) &&
        (out->platform_version = platform_text(driver, platform, CL_PLATFORM_VERSION)) &&
        describe_lists(driver, device, out))
        return out;
    record_free(out);
    return nullptr;
}

static bool describe_parameter(const cl_icd_dispatch *driver, cl_kernel kernel, cl_uint index,
                               Cap__Parameter *out)
{
    driver->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof(cl_uint),
                               &out->address_space, nullptr);
    driver->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof(cl_uint), &out->access,
                               nullptr);
    driver->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof(cl_bitfield),
                               &out->qualifiers, nullptr);
    QUERY_TEXT(out->name, driver->clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_NAME);
    QUERY_TEXT(out->type, driver->clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
    return out->name && out->type;
}

Cap__Kernel *describe_kernel(const cl_icd_dispatch *driver, cl_kernel kernel)
{
    Cap__Kernel *out = malloc(sizeof *out);
    if (!out)
        return nullptr;
    cap__kernel__init(out);
    QUERY_TEXT(out->name, driver->clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
    cl_uint count = 0, space = 0;
    driver->clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr);
    if (count &&
        (!driver->clGetKernelArgInfo || driver->clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_ADDRESS_QUALIFIER,
                                                                   sizeof space, &space, nullptr)))
        count = 0;
    bool whole = out->name != nullptr;
    for (cl_uint i = 0; whole && i < count; i++) {
        Cap__Parameter *parameter = malloc(sizeof *parameter);
        if (parameter)
            cap__parameter__init(parameter);
        whole = parameter && describe_parameter(driver, kernel, i, parameter) &&
                ARRAY_ADD(out->parameters, out->n_parameters, parameter);
        if (!whole)
            record_free(parameter);
    }
    if (whole)
        return out;
    record_free(out);
    return nullptr;
}

char *describe_build_log(const cl_icd_dispatch *driver, cl_program program, cl_device_id device)
{
    char *log = nullptr;
    QUERY_TEXT(log, driver->clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
    return log;
}

bool device_is_oclgrind(const Cap__Device *device)
{
    return !strcmp(device->platform_name, "Oclgrind");
}

bool device_is_same(const Cap__Device *recorded, const Cap__Device *device)
{
    return recorded && !strcmp(recorded->platform_name, device->platform_name) &&
           !strcmp(recorded->name, device->name) && !strcmp(recorded->driver_version, device->driver_version);
}

Cap__Call__Globals describe_globals(const cl_icd_dispatch *driver, cl_program program, cl_device_id device,
                                    const Cap__Device *description, const char *options)
{
    /* Below OpenCL C 2.0 there are none, and some drivers would count constant tables. PoCL allows them
     * unasked, and before version 4 always answers 0. Mesa has none, and aborts on the query. */
    bool pocl = strstr(description->platform_vendor, "pocl");
    bool allowed = !options || strcasestr(options, "-cl-std=CL2") || strcasestr(options, "-cl-std=CL3") ||
                   strcasestr(options, "-cl-std=CLC++");
    if ((!allowed && !pocl) || strstr(description->platform_vendor, "Mesa"))
        return CAP__CALL__GLOBALS__NONE;
    size_t size = 0;
    driver->clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, sizeof size,
                                  &size, nullptr);
    if (size)
        return CAP__CALL__GLOBALS__PRESENT;
    bool silent = pocl && strtol(description->driver_version, nullptr, 10) < 4;
    return allowed && silent ? CAP__CALL__GLOBALS__POSSIBLE : CAP__CALL__GLOBALS__NONE;
}
