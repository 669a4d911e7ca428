/* The two ways in: the loader's entry points, for a preload, and the layer interface.
 *
 * With both active, the exports lead to the loader and the loader back to the layer, so that each call
 * meets the hooks once, and other layers keep their places. */
#include "interpose/hooks.h"

#include "base/dispatch.h"
#include "interpose/loader.h"
#include "interpose/recorder.h"

#include <CL/cl_layer.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#define EXPORTED [[gnu::visibility("default")]]

cl_icd_dispatch next;
thread_local bool inside_hook;

/* The loader's own functions; the same with hooks in place; and which of the two the exports lead to. */
static cl_icd_dispatch loader, hooked;
static const cl_icd_dispatch *_Atomic entrance;
static atomic_flag hooks_installed = ATOMIC_FLAG_INIT;

/* The tables hold these and never an exported name, which would lead back to itself. */
#define PASSED(...)
#define HOOKED(version, result, name, ...)                                                                 \
    static result guarded_##name(PARAMETERS(__VA_ARGS__))                                                  \
    {                                                                                                      \
        result answer;                                                                                     \
        GUARDED(answer = hook_##name(ARGUMENTS(__VA_ARGS__)), answer = next.name(ARGUMENTS(__VA_ARGS__))); \
        return answer;                                                                                     \
    }
#include "base/entry_points.inc"
#undef HOOKED

static void guarded_clSVMFree(cl_context context, void *pointer)
{
    GUARDED(hook_clSVMFree(context, pointer), next.clSVMFree(context, pointer));
}

/* False if the other way in came first, or recording cannot start. */
static bool install_hooks(const void *below, size_t size)
{
    if (atomic_flag_test_and_set(&hooks_installed) || !recorder_attach())
        return false;
    memcpy(&next, below, size);
    hooked = next;
#define HOOKED(version, result, name, ...) hooked.name = next.name ? guarded_##name : nullptr;
#include "base/entry_points.inc"
    HOOKED("2.0", void, clSVMFree, )
#undef HOOKED
#undef PASSED
    return true;
}

static cl_int no_platforms(cl_uint, cl_platform_id *, cl_uint *count)
{
    if (count)
        *count = 0;
    return CL_PLATFORM_NOT_FOUND_KHR;
}

static thread_local bool connecting;

static void connect_to_loader(void)
{
    int errno_before = errno;
    connecting = true;
    void *library = loader_find();
    if (library)
        dispatch_fill(&loader, library);
    if (!loader.clGetPlatformIDs)
        loader.clGetPlatformIDs = no_platforms;
    /* The loader starts its layers on its first call. */
    cl_uint count = 0;
    loader.clGetPlatformIDs(0, nullptr, &count);
    entrance = install_hooks(&loader, sizeof loader) ? &hooked : &loader;
    connecting = false;
    errno = errno_before;
}

static const cl_icd_dispatch *enter(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!entrance && connecting)
        return &loader;
    if (!entrance)
        pthread_once(&once, connect_to_loader);
    return entrance;
}

/* An old loader lacks the newer functions, which then fail. */
#define VERSIONED(version, name) __asm__(".symver " #name "," #name "@@@OPENCL_" version);
#define PASSED(version, result, name, ...)                                                     \
    VERSIONED(version, name)                                                                   \
    EXPORTED result name(PARAMETERS(__VA_ARGS__))                                              \
    {                                                                                          \
        typeof(loader.name) function = enter()->name;                                          \
        return function ? function(ARGUMENTS(__VA_ARGS__))                                     \
                        : _Generic((result)0, cl_int: CL_INVALID_OPERATION, default: nullptr); \
    }
#define HOOKED PASSED
#include "base/entry_points.inc"

VERSIONED("2.0", clSVMFree)
EXPORTED void clSVMFree(cl_context context, void *svm_pointer)
{
    if (enter()->clSVMFree)
        enter()->clSVMFree(context, svm_pointer);
}

VERSIONED("1.0", clUnloadCompiler)
EXPORTED cl_int clUnloadCompiler(void)
{
    return enter()->clUnloadCompiler ? enter()->clUnloadCompiler() : CL_SUCCESS;
}

EXPORTED cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret)
{
    static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    static const char name[] = "clcap";
    bool is_version = param_name == CL_LAYER_API_VERSION;
    size_t size = is_version ? sizeof version : sizeof name;
    if ((!is_version && param_name != CL_LAYER_NAME) || (param_value && param_value_size < size))
        return CL_INVALID_VALUE;
    if (param_value)
        memcpy(param_value, is_version ? (const void *)&version : name, size);
    if (param_value_size_ret)
        *param_value_size_ret = size;
    return CL_SUCCESS;
}

static cl_int start_layer(cl_uint count, const cl_icd_dispatch *below, cl_uint *own_count,
                          const cl_icd_dispatch **own)
{
    if (!below || !own_count || !own)
        return CL_INVALID_VALUE;
    const cl_uint known = sizeof next / sizeof(void *);
    *own_count = count < known ? count : known;
    *own = install_hooks(below, *own_count * sizeof(void *)) ? &hooked : below;
    return CL_SUCCESS;
}

EXPORTED cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                            cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    return start_layer(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
}

/* Khronos's loader looks only for this one since 2026; older headers do not declare it. */
cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *below, cl_uint *own_count,
                                 const cl_icd_dispatch **own, const cl_ulong *);
EXPORTED cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *below, cl_uint *own_count,
                                          const cl_icd_dispatch **own, const cl_ulong *)
{
    return start_layer(count, below, own_count, own);
}
