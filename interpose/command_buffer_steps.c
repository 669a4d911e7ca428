/* The functions that add a command to a command buffer. Version 0.9.5 of the extension gave each of them a
 * `properties` parameter, so each has two hooks. */
#include "interpose/command_buffers.h"

#include "base/text.h"
#include "format/array.h"
#include "interpose/memory.h"

static struct step copy_buffer(cl_mem from, cl_mem to, size_t from_offset, size_t to_offset, size_t size)
{
    return (struct step){.type = CL_COMMAND_COPY_BUFFER,
                         .from = from,
                         .to = to,
                         .from_origin = {from_offset},
                         .to_origin = {to_offset},
                         .region = {size}};
}

static struct step copy_image(cl_mem from, cl_mem to, const size_t *from_origin, const size_t *to_origin,
                              const size_t *region)
{
    struct step step = {.type = CL_COMMAND_COPY_IMAGE, .from = from, .to = to};
    memcpy(step.from_origin, from_origin, sizeof step.from_origin);
    memcpy(step.to_origin, to_origin, sizeof step.to_origin);
    memcpy(step.region, region, sizeof step.region);
    return step;
}

static struct step retyped(struct step step, cl_command_type type)
{
    step.type = type;
    return step;
}

static struct step copy_rectangle(cl_mem from, cl_mem to, const size_t *from_origin, const size_t *to_origin,
                                  const size_t *region, size_t from_row, size_t from_slice, size_t to_row,
                                  size_t to_slice)
{
    struct step step =
        retyped(copy_image(from, to, from_origin, to_origin, region), CL_COMMAND_COPY_BUFFER_RECT);
    step.from_pitches[0] = from_row;
    step.from_pitches[1] = from_slice;
    step.to_pitches[0] = to_row;
    step.to_pitches[1] = to_slice;
    return step;
}

static struct step buffer_to_image(cl_mem from, cl_mem to, size_t offset, const size_t *origin,
                                   const size_t *region)
{
    return retyped(copy_image(from, to, (size_t[3]){offset}, origin, region),
                   CL_COMMAND_COPY_BUFFER_TO_IMAGE);
}

static struct step image_to_buffer(cl_mem from, cl_mem to, const size_t *origin, const size_t *region,
                                   size_t offset)
{
    return retyped(copy_image(from, to, origin, (size_t[3]){offset}, region),
                   CL_COMMAND_COPY_IMAGE_TO_BUFFER);
}

static struct step with_pattern(struct step step, cl_command_type type, const void *pattern, size_t size)
{
    step.pattern_size = size < LONGEST_PATTERN ? size : LONGEST_PATTERN;
    memcpy(step.pattern, pattern, step.pattern_size);
    return retyped(step, type);
}

static struct step fill_buffer(cl_mem to, const void *pattern, size_t pattern_size, size_t offset,
                               size_t size)
{
    return with_pattern(copy_buffer(nullptr, to, 0, offset, size), CL_COMMAND_FILL_BUFFER, pattern,
                        pattern_size);
}

static struct step fill_image(cl_mem to, const void *color, const size_t *origin, const size_t *region)
{
    struct memory *image = memory_find(to);
    size_t size = image && image->image.channel_order == CL_DEPTH ? sizeof(cl_float) : sizeof(cl_float4);
    object_drop(image);
    return with_pattern(copy_image(nullptr, to, origin, origin, region), CL_COMMAND_FILL_IMAGE, color, size);
}

static struct step copy_svm(void *to, const void *from, size_t size)
{
    return (struct step){
        .type = CL_COMMAND_SVM_MEMCPY, .to_pointer = to, .from_pointer = from, .region = {size}};
}

static struct step fill_svm(void *to, const void *pattern, size_t pattern_size, size_t size)
{
    return with_pattern(copy_svm(to, nullptr, size), CL_COMMAND_SVM_MEMFILL, pattern, pattern_size);
}

static struct step launch(cl_kernel kernel, cl_uint dimensions, const size_t *offset, const size_t *global,
                          const size_t *local)
{
    struct step step = {.type = CL_COMMAND_NDRANGE_KERNEL,
                        .kernel = kernel,
                        .dimensions = dimensions,
                        .has_offset = offset != nullptr,
                        .has_local = local != nullptr};
    for (cl_uint i = 0; i < dimensions && i < 3; i++) {
        step.from_origin[i] = offset ? offset[i] : 0;
        step.region[i] = global ? global[i] : 0;
        step.to_origin[i] = local ? local[i] : 0;
    }
    return step;
}

/* `declared` and `passed` are the parameters between the queue and the wait list, each with its comma. */
#define UNWRAP(...) __VA_ARGS__
#define DEFINE_HOOK(hook, name, declared, passed, described)                                                \
    static cl_int hook(cl_command_buffer_khr buffer, cl_command_queue queue, UNWRAP declared cl_uint count, \
                       const cl_uint *waits, cl_uint *point_out, void *mutable)                             \
    {                                                                                                       \
        cl_int (*real)(cl_command_buffer_khr, cl_command_queue, UNWRAP declared cl_uint, const cl_uint *,   \
                       cl_uint *, void *);                                                                  \
        cl_uint point = 0;                                                                                  \
        WITH_GUARD(true, real = extension_real(platform_of_command_buffer(buffer), #name));                 \
        cl_int status = real ? real(buffer, queue, UNWRAP passed count, waits, &point, mutable)             \
                             : CL_INVALID_COMMAND_BUFFER_KHR;                                               \
        if (!status)                                                                                        \
            WITH_GUARD(true,                                                                                \
                       command_buffer_add(buffer, described, (struct placement){count, waits, point}));     \
        if (!status && point_out)                                                                           \
            *point_out = point;                                                                             \
        return status;                                                                                      \
    }

#define BOTH_HOOKS(name, describe, ...)                                                      \
    DEFINE_HOOK(name##_early, name, (PARAMETERS(__VA_ARGS__), ), (ARGUMENTS(__VA_ARGS__), ), \
                describe(ARGUMENTS(__VA_ARGS__)))                                            \
    DEFINE_HOOK(name##_hook, name, (const void *properties, PARAMETERS(__VA_ARGS__), ),      \
                (properties, ARGUMENTS(__VA_ARGS__), ), describe(ARGUMENTS(__VA_ARGS__)))

#define SIZES const size_t *
#define EACH_TRANSFER(X)                                                                               \
    X(clCommandCopyBufferKHR, copy_buffer, cl_mem, cl_mem, size_t, size_t, size_t)                     \
    X(clCommandCopyBufferRectKHR, copy_rectangle, cl_mem, cl_mem, SIZES, SIZES, SIZES, size_t, size_t, \
      size_t, size_t)                                                                                  \
    X(clCommandCopyBufferToImageKHR, buffer_to_image, cl_mem, cl_mem, size_t, SIZES, SIZES)            \
    X(clCommandCopyImageKHR, copy_image, cl_mem, cl_mem, SIZES, SIZES, SIZES)                          \
    X(clCommandCopyImageToBufferKHR, image_to_buffer, cl_mem, cl_mem, SIZES, SIZES, size_t)            \
    X(clCommandFillBufferKHR, fill_buffer, cl_mem, const void *, size_t, size_t, size_t)               \
    X(clCommandFillImageKHR, fill_image, cl_mem, const void *, SIZES, SIZES)                           \
    X(clCommandSVMMemcpyKHR, copy_svm, void *, const void *, size_t)                                   \
    X(clCommandSVMMemFillKHR, fill_svm, void *, const void *, size_t, size_t)

EACH_TRANSFER(BOTH_HOOKS)
DEFINE_HOOK(barrier_early, clCommandBarrierWithWaitListKHR, (), (), (struct step){.type = CL_COMMAND_BARRIER})
DEFINE_HOOK(barrier_hook, clCommandBarrierWithWaitListKHR, (const void *properties, ), (properties, ),
            (struct step){.type = CL_COMMAND_BARRIER})
DEFINE_HOOK(launch_hook, clCommandNDRangeKernelKHR,
            (const void *properties, cl_kernel kernel, cl_uint dimensions, SIZES offset, SIZES global,
             SIZES local, ),
            (properties, kernel, dimensions, offset, global, local, ),
            launch(kernel, dimensions, offset, global, local))

static cl_version extension_version(cl_platform_id platform)
{
    enum { MOST = 256 };
    cl_device_id devices[MOST] = {};
    cl_name_version extensions[MOST];
    next.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST, devices, nullptr);
    for (size_t d = 0, size = 0; d < MOST && devices[d]; d++)
        if (!next.clGetDeviceInfo(devices[d], CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof extensions,
                                  extensions, &size))
            for (size_t i = 0; i < size / sizeof *extensions; i++)
                if (!strcmp(extensions[i].name, "cl_khr_command_buffer"))
                    return extensions[i].version;
    return 0;
}

void *command_buffer_hook(cl_platform_id platform, const char *name)
{
#define EARLY(name, ...) {#name, name##_early},
#define CURRENT(name, ...) {#name, name##_hook},
    static const struct extension_hook early[] = {
        EACH_TRANSFER(EARLY){"clCommandBarrierWithWaitListKHR", barrier_early},
        {"clCommandNDRangeKernelKHR", launch_hook},
        {nullptr, nullptr}};
    static const struct extension_hook current[] = {
        EACH_TRANSFER(CURRENT){"clCommandBarrierWithWaitListKHR", barrier_hook},
        {"clCommandNDRangeKernelKHR", launch_hook},
        {nullptr, nullptr}};
    if (!text_starts(name, "clCommand"))
        return extension_look_up(COMMAND_BUFFER_HOOKS, name);
    void *hook =
        extension_look_up(extension_version(platform) < CL_MAKE_VERSION(0, 9, 5) ? early : current, name);
    if (!hook)
        command_buffers_give_up();
    return hook;
}
