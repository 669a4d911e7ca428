/* Commands that move the contents of buffers and images. */
#include "interpose/commands.h"
#include "interpose/races.h"
#include "interpose/shared.h"

#define START(type) command_start(CAP__COMMAND__TYPE__##type, queue, count, waits, event)

/* The host side of a transfer may be SVM. */
static void access_host(struct command *command, cl_bool blocking, const void *host, uint64_t size,
                        enum effect effect)
{
    command->blocking = blocking != CL_FALSE;
    shared_access(command, host, size, effect);
}

cl_int hook_clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                                size_t size, void *host, cl_uint count, const cl_event *waits,
                                cl_event *event)
{
    struct command command = START(READ);
    command_access(&command, memory_find(buffer), offset, size, EFFECT_READS);
    access_host(&command, blocking, host, size, EFFECT_WRITES);
    return command_finish(&command, next.clEnqueueReadBuffer(queue, buffer, blocking, offset, size, host,
                                                             count, waits, command_event(&command)));
}

cl_int hook_clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                                 size_t size, const void *host, cl_uint count, const cl_event *waits,
                                 cl_event *event)
{
    struct command command = START(WRITE);
    command_access(&command, memory_find(buffer), offset, size, EFFECT_WRITES);
    access_host(&command, blocking, host, size, EFFECT_READS);
    return command_finish(&command, next.clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, host,
                                                              count, waits, command_event(&command)));
}

cl_int hook_clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                                size_t to_offset, size_t size, cl_uint count, const cl_event *waits,
                                cl_event *event)
{
    struct command command = START(COPY);
    command_access(&command, memory_find(from), from_offset, size, EFFECT_READS);
    command_access(&command, memory_find(to), to_offset, size, EFFECT_WRITES);
    return command_finish(&command, next.clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size,
                                                             count, waits, command_event(&command)));
}

cl_int hook_clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                                size_t pattern_size, size_t offset, size_t size, cl_uint count,
                                const cl_event *waits, cl_event *event)
{
    struct command command = START(FILL);
    command_access(&command, memory_find(buffer), offset, size, EFFECT_WRITES);
    return command_finish(&command, next.clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset,
                                                             size, count, waits, command_event(&command)));
}

cl_int hook_clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                    const size_t *origin, const size_t *host_origin, const size_t *region,
                                    size_t row_pitch, size_t slice_pitch, size_t host_row_pitch,
                                    size_t host_slice_pitch, void *host, cl_uint count, const cl_event *waits,
                                    cl_event *event)
{
    struct command command = START(READ);
    command.blocking = blocking != CL_FALSE;
    command_access_rectangle(&command, memory_find(buffer), origin, region, row_pitch, slice_pitch,
                             EFFECT_READS);
    return command_finish(&command, next.clEnqueueReadBufferRect(queue, buffer, blocking, origin, host_origin,
                                                                 region, row_pitch, slice_pitch,
                                                                 host_row_pitch, host_slice_pitch, host,
                                                                 count, waits, command_event(&command)));
}

cl_int hook_clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                     const size_t *origin, const size_t *host_origin, const size_t *region,
                                     size_t row_pitch, size_t slice_pitch, size_t host_row_pitch,
                                     size_t host_slice_pitch, const void *host, cl_uint count,
                                     const cl_event *waits, cl_event *event)
{
    struct command command = START(WRITE);
    command.blocking = blocking != CL_FALSE;
    command_access_rectangle(&command, memory_find(buffer), origin, region, row_pitch, slice_pitch,
                             EFFECT_WRITES);
    return command_finish(&command, next.clEnqueueWriteBufferRect(queue, buffer, blocking, origin,
                                                                  host_origin, region, row_pitch, slice_pitch,
                                                                  host_row_pitch, host_slice_pitch, host,
                                                                  count, waits, command_event(&command)));
}

cl_int hook_clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                                    const size_t *to_origin, const size_t *region, size_t from_row_pitch,
                                    size_t from_slice_pitch, size_t to_row_pitch, size_t to_slice_pitch,
                                    cl_uint count, const cl_event *waits, cl_event *event)
{
    struct command command = START(COPY);
    command_access_rectangle(&command, memory_find(from), from_origin, region, from_row_pitch,
                             from_slice_pitch, EFFECT_READS);
    command_access_rectangle(&command, memory_find(to), to_origin, region, to_row_pitch, to_slice_pitch,
                             EFFECT_WRITES);
    return command_finish(&command, next.clEnqueueCopyBufferRect(queue, from, to, from_origin, to_origin,
                                                                 region, from_row_pitch, from_slice_pitch,
                                                                 to_row_pitch, to_slice_pitch, count, waits,
                                                                 command_event(&command)));
}

cl_int hook_clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                               const size_t *region, size_t row_pitch, size_t slice_pitch, void *host,
                               cl_uint count, const cl_event *waits, cl_event *event)
{
    struct command command = START(READ);
    access_host(&command, blocking, host,
                command_access_image(&command, memory_find(image), origin, region, EFFECT_READS),
                EFFECT_WRITES);
    return command_finish(&command,
                          next.clEnqueueReadImage(queue, image, blocking, origin, region, row_pitch,
                                                  slice_pitch, host, count, waits, command_event(&command)));
}

cl_int hook_clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                                const size_t *region, size_t row_pitch, size_t slice_pitch, const void *host,
                                cl_uint count, const cl_event *waits, cl_event *event)
{
    struct command command = START(WRITE);
    access_host(&command, blocking, host,
                command_access_image(&command, memory_find(image), origin, region, EFFECT_WRITES),
                EFFECT_READS);
    return command_finish(&command,
                          next.clEnqueueWriteImage(queue, image, blocking, origin, region, row_pitch,
                                                   slice_pitch, host, count, waits, command_event(&command)));
}

cl_int hook_clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *color, const size_t *origin,
                               const size_t *region, cl_uint count, const cl_event *waits, cl_event *event)
{
    struct command command = START(FILL);
    command_access_image(&command, memory_find(image), origin, region, EFFECT_WRITES);
    return command_finish(&command, next.clEnqueueFillImage(queue, image, color, origin, region, count, waits,
                                                            command_event(&command)));
}

cl_int hook_clEnqueueCopyImage(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                               const size_t *to_origin, const size_t *region, cl_uint count,
                               const cl_event *waits, cl_event *event)
{
    struct command command = START(COPY);
    command_access_image(&command, memory_find(from), from_origin, region, EFFECT_READS);
    command_access_image(&command, memory_find(to), to_origin, region, EFFECT_WRITES);
    return command_finish(&command, next.clEnqueueCopyImage(queue, from, to, from_origin, to_origin, region,
                                                            count, waits, command_event(&command)));
}

cl_int hook_clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                       const size_t *origin, const size_t *region, size_t offset,
                                       cl_uint count, const cl_event *waits, cl_event *event)
{
    struct command command = START(COPY);
    uint64_t size = command_access_image(&command, memory_find(image), origin, region, EFFECT_READS);
    command_access(&command, memory_find(buffer), offset, size, EFFECT_WRITES);
    return command_finish(&command,
                          next.clEnqueueCopyImageToBuffer(queue, image, buffer, origin, region, offset, count,
                                                          waits, command_event(&command)));
}

cl_int hook_clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset,
                                       const size_t *origin, const size_t *region, cl_uint count,
                                       const cl_event *waits, cl_event *event)
{
    struct command command = START(COPY);
    uint64_t size = command_access_image(&command, memory_find(image), origin, region, EFFECT_WRITES);
    command_access(&command, memory_find(buffer), offset, size, EFFECT_READS);
    return command_finish(&command,
                          next.clEnqueueCopyBufferToImage(queue, buffer, image, offset, origin, region, count,
                                                          waits, command_event(&command)));
}

static void *finish_map(struct command *command, cl_bool blocking, cl_map_flags flags, void *pointer)
{
    command->blocking = blocking != CL_FALSE;
    command->flags = flags;
    if (pointer)
        races_mapped(command, pointer);
    command_finish(command, pointer ? CL_SUCCESS : CL_MAP_FAILURE);
    return pointer;
}

void *hook_clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                              size_t offset, size_t size, cl_uint count, const cl_event *waits,
                              cl_event *event, cl_int *status)
{
    struct command command = START(MAP);
    command_access(&command, memory_find(buffer), offset, size, map_effect(flags));
    return finish_map(&command, blocking, flags,
                      next.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, count, waits,
                                              command_event(&command), status));
}

void *hook_clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                             const size_t *origin, const size_t *region, size_t *row_pitch,
                             size_t *slice_pitch, cl_uint count, const cl_event *waits, cl_event *event,
                             cl_int *status)
{
    struct command command = START(MAP);
    command_access_image(&command, memory_find(image), origin, region, map_effect(flags));
    return finish_map(&command, blocking, flags,
                      next.clEnqueueMapImage(queue, image, blocking, flags, origin, region, row_pitch,
                                             slice_pitch, count, waits, command_event(&command), status));
}

cl_int hook_clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *pointer, cl_uint count,
                                    const cl_event *waits, cl_event *event)
{
    struct command command = START(UNMAP);
    races_unmapping(&command, memory_find(memory), pointer);
    return command_finish(&command, next.clEnqueueUnmapMemObject(queue, memory, pointer, count, waits,
                                                                 command_event(&command)));
}

static cl_event *access_all(struct command *command, cl_uint count, const cl_mem *objects, enum effect effect)
{
    for (cl_uint i = 0; objects && i < count; i++)
        command_access(command, memory_find(objects[i]), 0, UINT64_MAX, effect);
    return command_event(command);
}

cl_int hook_clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint object_count, const cl_mem *objects,
                                       cl_mem_migration_flags flags, cl_uint count, const cl_event *waits,
                                       cl_event *event)
{
    struct command command = START(MIGRATE);
    enum effect effect = flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED ? EFFECT_MAY_WRITE : EFFECT_READS;
    command.flags = flags;
    return command_finish(
        &command, next.clEnqueueMigrateMemObjects(queue, object_count, objects, flags, count, waits,
                                                  access_all(&command, object_count, objects, effect)));
}

cl_int hook_clEnqueueNativeKernel(cl_command_queue queue, native_kernel function, void *arguments,
                                  size_t size, cl_uint object_count, const cl_mem *objects,
                                  const void **places, cl_uint count, const cl_event *waits, cl_event *event)
{
    struct command command = START(NATIVE_KERNEL);
    races_lose_sight();
    return command_finish(
        &command,
        next.clEnqueueNativeKernel(queue, function, arguments, size, object_count, objects, places, count,
                                   waits, access_all(&command, object_count, objects, EFFECT_MAY_WRITE)));
}

#define HANDS_OVER(name)                                                                                   \
    cl_int hook_##name(cl_command_queue queue, cl_uint object_count, const cl_mem *objects, cl_uint count, \
                       const cl_event *waits, cl_event *event)                                             \
    {                                                                                                      \
        struct command command = START(ACQUIRE);                                                           \
        event = access_all(&command, object_count, objects, EFFECT_MAY_WRITE);                             \
        return command_finish(&command, next.name(queue, object_count, objects, count, waits, event));     \
    }

HANDS_OVER(clEnqueueAcquireGLObjects)
HANDS_OVER(clEnqueueReleaseGLObjects)
HANDS_OVER(clEnqueueAcquireEGLObjectsKHR)
HANDS_OVER(clEnqueueReleaseEGLObjectsKHR)
