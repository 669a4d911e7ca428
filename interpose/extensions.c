#include "interpose/extensions.h"

#include "base/text.h"
#include "interpose/kernels.h"
#include "interpose/races.h"

struct real_function {
    struct real_key {
        cl_platform_id platform;
        const char *name;
    } key;
    void *function;
    UT_hash_handle hh;
};

void *extension_real(cl_platform_id platform, const char *name)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct real_function *table;
    struct real_key key = {platform, name};
    struct real_function *found = nullptr;
    pthread_mutex_lock(&lock);
    HASH_FIND(hh, table, &key, sizeof key, found);
    void *function = found      ? found->function
                     : platform ? next.clGetExtensionFunctionAddressForPlatform(platform, name)
                                : nullptr;
    if (!found && (found = malloc(sizeof *found))) {
        found->key = key;
        found->function = function;
        HASH_ADD(hh, table, key, sizeof key, found);
        if (!TABLE_ADDED(found))
            free(found);
    }
    pthread_mutex_unlock(&lock);
    return function;
}

cl_platform_id platform_of_queue(cl_command_queue handle)
{
    struct queue *queue = queue_get(handle);
    cl_platform_id platform = queue ? queue->platform : nullptr;
    object_drop(queue);
    return platform;
}

cl_platform_id platform_of_kernel(cl_kernel handle)
{
    struct kernel *kernel = kernel_get(handle);
    cl_platform_id platform = kernel ? kernel->platform : nullptr;
    cl_context context = nullptr;
    if (!kernel && handle &&
        !next.clGetKernelInfo(handle, CL_KERNEL_CONTEXT, sizeof(cl_context), &context, nullptr))
        platform = platform_of_context(context);
    object_drop(kernel);
    return platform;
}

static cl_program create_with_il(cl_context context, const void *il, size_t size, cl_int *status)
{
    clCreateProgramWithILKHR_fn real = REAL(platform_of_context(context), clCreateProgramWithILKHR);
    if (!real && status)
        *status = CL_INVALID_CONTEXT;
    return real ? program_note(real(context, il, size, status), CAP__BUILD__FORM__IL, il, size) : nullptr;
}

static cl_int set_device_pointer(cl_kernel kernel, cl_uint index, cl_ulong address)
{
    cl_int (*real)(cl_kernel, cl_uint, cl_ulong) =
        extension_real(platform_of_kernel(kernel), "clSetKernelArgDevicePointerEXT");
    cl_int status = real ? real(kernel, index, address) : CL_INVALID_KERNEL;
    if (!status)
        argument_set_pointer(kernel, index, nullptr, "a device address");
    return status;
}

EXTENSION_HOOK(cl_program, clCreateProgramWithILKHR, create_with_il, cl_context, const void *, size_t,
               cl_int *)
EXTENSION_HOOK(cl_int, clSetKernelArgDevicePointerEXT, set_device_pointer, cl_kernel, cl_uint, cl_ulong)

void *extension_look_up(const struct extension_hook *table, const char *name)
{
    while (table->name && strcmp(table->name, name) != 0)
        table++;
    return table->function;
}

static void *hook_or_real(cl_platform_id platform, const char *name, void *real)
{
    static const struct extension_hook others[] = {
        {"clCreateProgramWithILKHR", clCreateProgramWithILKHR_hook},
        {"clSetKernelArgDevicePointerEXT", clSetKernelArgDevicePointerEXT_hook},
        {nullptr, nullptr}};
    void *hook = nullptr;
    if (!real || (hook = extension_look_up(others, name)) || (hook = extension_look_up(USM_HOOKS, name)) ||
        (hook = command_buffer_hook(platform, name)))
        return hook;
    if (text_starts(name, "clEnqueue"))
        races_lose_sight();
    return real;
}

void *hook_clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    return hook_or_real(platform, name, next.clGetExtensionFunctionAddressForPlatform(platform, name));
}

/* The loader picks a platform by the name's suffix; the function's address shows which. */
void *hook_clGetExtensionFunctionAddress(const char *name)
{
    enum { MOST_PLATFORMS = 32 };
    void *real = next.clGetExtensionFunctionAddress(name);
    cl_platform_id platforms[MOST_PLATFORMS] = {}, owner = nullptr;
    if (real && next.clGetExtensionFunctionAddressForPlatform)
        next.clGetPlatformIDs(MOST_PLATFORMS, platforms, nullptr);
    for (size_t i = 0; i < MOST_PLATFORMS && platforms[i] && !owner; i++)
        if (next.clGetExtensionFunctionAddressForPlatform(platforms[i], name) == real)
            owner = platforms[i];
    return owner ? hook_or_real(owner, name, real) : real;
}
