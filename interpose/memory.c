#include "interpose/memory.h"

#include "format/array.h"
#include "interpose/commands.h"
#include "interpose/races.h"

void memory_destroy(void *object)
{
    struct memory *memory = object;
    if (memory->root != memory)
        object_drop(memory->root);
    object_drop(memory->base);
    races_forget(memory);
    track_free(&memory->track);
    pthread_mutex_destroy(&memory->lock);
    free(memory);
}

static struct registry memories = {.destroy = memory_destroy};

struct memory *memory_create(Cap__Region__Kind kind, cl_context context, uint64_t size, cl_mem_flags flags)
{
    static atomic_uint_fast64_t allocations;
    struct memory *memory = object_allocate(sizeof *memory);
    if (!memory)
        return nullptr;
    memory->root = memory;
    memory->kind = kind;
    memory->allocation = ++allocations;
    memory->context = context;
    memory->size = size;
    memory->flags = flags;
    cap__image__init(&memory->image);
    pthread_mutex_init(&memory->lock, nullptr);
    return memory;
}

bool memory_is_alive(const struct memory *memory)
{
    return memory->object.program_holds || memory->pins;
}

struct memory *memory_find(const void *value)
{
    struct memory *memory = object_find(&memories, value);
    if (!memory || memory_is_alive(memory))
        return memory;
    object_drop(memory);
    return nullptr;
}

void memory_note(struct memory *memory, Cap__Command__Type type, bool initialized)
{
    struct command command = command_start(type, nullptr, 0, nullptr, nullptr);
    command.flags = memory->flags;
    command_access(&command, object_hold(memory), 0, memory->size,
                   initialized ? EFFECT_WRITES : EFFECT_READS);
    command_finish(&command, CL_SUCCESS);
}

static uint64_t image_number(cl_mem handle, cl_image_info name, size_t size)
{
    uint64_t value = 0;
    return next.clGetImageInfo(handle, name, size, &value, nullptr) ? 0 : value;
}

static void describe_image(struct memory *memory, cl_mem_object_type type)
{
    cl_mem handle = memory->handle;
    Cap__Image *image = &memory->image;
    cl_image_format format = {};
    next.clGetImageInfo(handle, CL_IMAGE_FORMAT, sizeof format, &format, nullptr);
    memory->is_image = true;
    image->type = type;
    image->channel_order = format.image_channel_order;
    image->channel_type = format.image_channel_data_type;
    image->pixel_size = (uint32_t)image_number(handle, CL_IMAGE_ELEMENT_SIZE, sizeof(size_t));
    image->width = image_number(handle, CL_IMAGE_WIDTH, sizeof(size_t));
    image->rows = image->slices = 1;
    if (type != CL_MEM_OBJECT_IMAGE1D && type != CL_MEM_OBJECT_IMAGE1D_BUFFER)
        image->rows =
            image_number(handle, type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? CL_IMAGE_ARRAY_SIZE : CL_IMAGE_HEIGHT,
                         sizeof(size_t));
    if (type == CL_MEM_OBJECT_IMAGE3D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY)
        image->slices = image_number(
            handle, type == CL_MEM_OBJECT_IMAGE3D ? CL_IMAGE_DEPTH : CL_IMAGE_ARRAY_SIZE, sizeof(size_t));
    memory->size = image->pixel_size * image->width * image->rows * image->slices;
    if (!memory->size || image->channel_order > CL_ABGR)
        memory->unsupported = "an image of a format that clcap does not know";
    else if (image_number(handle, CL_IMAGE_NUM_MIP_LEVELS, sizeof(cl_uint)) > 1)
        memory->unsupported = "a mipmapped image";
    else if (image_number(handle, CL_IMAGE_NUM_SAMPLES, sizeof(cl_uint)) > 1)
        memory->unsupported = "a multisampled image";
}

/* What the program said when it made an object; drivers answer less reliably. */
struct origin {
    cl_mem parent;
    size_t offset, row_pitch;
    bool external;
};

static struct memory *pin(struct memory *memory)
{
    if (!memory || next.clRetainMemObject(memory->handle))
        return nullptr;
    memory->pins++;
    return memory;
}

static void attach_to_parent(struct memory *memory, struct origin origin)
{
    struct memory *parent = memory_get(origin.parent);
    if (!parent) {
        memory->unsupported = "part of a memory object that clcap does not know";
        return;
    }
    struct memory *root = memory->root = object_hold(parent->root);
    root->divided = true;
    memory->offset = parent->offset + origin.offset;
    if (memory->is_image && root->kind == CAP__REGION__KIND__BUFFER) {
        Cap__Image *image = &memory->image;
        size_t pitch = parent->is_image ? parent->image.row_pitch : origin.row_pitch;
        image->row_pitch = pitch && image->rows > 1 ? pitch : image->width * image->pixel_size;
        memory->size = image->row_pitch * image->rows * image->slices;
    }
    if (parent->unsupported)
        memory->unsupported = parent->unsupported;
    else if (memory->offset + memory->size > root->size || (root->is_image && memory->size != root->size))
        memory->unsupported = "an image that does not cover its parent as clcap expects";
    if (memory_storage(parent) != root)
        memory->base = object_hold(memory_storage(parent));
    memory->pinned[0] = pin(memory->base);
    memory->pinned[1] = pin(root);
    object_drop(parent);
}

static cl_mem note_memory(cl_mem handle, struct origin origin)
{
    cl_mem_object_type type = 0;
    cl_mem_flags flags = 0;
    cl_context context = nullptr;
    size_t size = 0;
    if (!handle || next.clGetMemObjectInfo(handle, CL_MEM_TYPE, sizeof type, &type, nullptr))
        return handle;
    next.clGetMemObjectInfo(handle, CL_MEM_FLAGS, sizeof flags, &flags, nullptr);
    next.clGetMemObjectInfo(handle, CL_MEM_CONTEXT, sizeof(cl_context), &context, nullptr);
    next.clGetMemObjectInfo(handle, CL_MEM_SIZE, sizeof size, &size, nullptr);
    bool is_image = type != CL_MEM_OBJECT_BUFFER && type != CL_MEM_OBJECT_PIPE;
    struct memory *memory =
        memory_create(is_image ? CAP__REGION__KIND__IMAGE : CAP__REGION__KIND__BUFFER, context, size, flags);
    if (!memory)
        return handle;
    memory->handle = handle;
    if (is_image)
        describe_image(memory, type);
    if (type == CL_MEM_OBJECT_PIPE)
        memory->unsupported = "a pipe";
    if (origin.parent)
        attach_to_parent(memory, origin);
    else if (flags & CL_MEM_USE_HOST_PTR)
        next.clGetMemObjectInfo(handle, CL_MEM_HOST_PTR, sizeof memory->address, &memory->address, nullptr);
    memory->exposed = origin.external || flags & CL_MEM_USE_HOST_PTR;
    object_register(&memories, memory, handle);
    if (!origin.parent)
        memory_note(memory, CAP__COMMAND__TYPE__CREATE, memory->exposed || flags & CL_MEM_COPY_HOST_PTR);
    return handle;
}

struct memory *memory_get(cl_mem handle)
{
    struct memory *memory = memory_find(handle);
    return memory ? memory : memory_find(note_memory(handle, (struct origin){.external = true}));
}

cl_int hook_clRetainMemObject(cl_mem handle)
{
    return object_retained(&memories, handle, next.clRetainMemObject(handle));
}

cl_int hook_clReleaseMemObject(cl_mem handle)
{
    struct memory *gone = object_releasing(&memories, handle);
    cl_mem pinned[COUNT(gone->pinned)] = {};
    for (size_t i = 0; gone && i < COUNT(pinned); i++)
        if (gone->pinned[i]) {
            pinned[i] = gone->pinned[i]->handle;
            gone->pinned[i]->pins--;
            gone->pinned[i] = nullptr;
        }
    if (gone && !memory_is_alive(gone->root))
        memory_note(gone->root, CAP__COMMAND__TYPE__RELEASE, false);
    object_drop(gone);
    cl_int status = next.clReleaseMemObject(handle);
    for (size_t i = 0; i < COUNT(pinned); i++)
        if (pinned[i])
            next.clReleaseMemObject(pinned[i]);
    return status;
}

cl_int hook_clGetMemObjectInfo(cl_mem handle, cl_mem_info name, size_t size, void *value, size_t *size_out)
{
    cl_int status = next.clGetMemObjectInfo(handle, name, size, value, size_out);
    struct memory *memory =
        !status && value && name == CL_MEM_REFERENCE_COUNT ? memory_find(handle) : nullptr;
    if (memory)
        *(cl_uint *)value -= (cl_uint)memory->pins;
    object_drop(memory);
    return status;
}

cl_mem hook_clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status)
{
    return note_memory(next.clCreateBuffer(context, flags, size, host, status), (struct origin){});
}

/* The properties so far defined import memory from another API. */
cl_mem hook_clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                         cl_mem_flags flags, size_t size, void *host, cl_int *status)
{
    cl_mem made = next.clCreateBufferWithProperties(context, properties, flags, size, host, status);
    return note_memory(made, (struct origin){.external = properties && *properties});
}

cl_mem hook_clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type, const void *info,
                              cl_int *status)
{
    cl_mem made = next.clCreateSubBuffer(parent, flags, type, info, status);
    return note_memory(made, (struct origin){.parent = parent,
                                             .offset = made ? ((const cl_buffer_region *)info)->origin : 0});
}

static cl_mem note_image(cl_mem made, const cl_image_desc *shape, bool external)
{
    return made ? note_memory(made, (struct origin){shape->buffer, 0, shape->image_row_pitch, external})
                : nullptr;
}

cl_mem hook_clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                          const cl_image_desc *shape, void *host, cl_int *status)
{
    return note_image(next.clCreateImage(context, flags, format, shape, host, status), shape, false);
}

cl_mem hook_clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties,
                                        cl_mem_flags flags, const cl_image_format *format,
                                        const cl_image_desc *shape, void *host, cl_int *status)
{
    cl_mem made = next.clCreateImageWithProperties(context, properties, flags, format, shape, host, status);
    return note_image(made, shape, properties && *properties);
}

#define CREATES(name, is_external, ...)                                                                    \
    cl_mem hook_##name(PARAMETERS(__VA_ARGS__))                                                            \
    {                                                                                                      \
        return note_memory(next.name(ARGUMENTS(__VA_ARGS__)), (struct origin){.external = (is_external)}); \
    }

CREATES(clCreateImage2D, false, cl_context, cl_mem_flags, const cl_image_format *, size_t, size_t, size_t,
        void *, cl_int *)
CREATES(clCreateImage3D, false, cl_context, cl_mem_flags, const cl_image_format *, size_t, size_t, size_t,
        size_t, size_t, void *, cl_int *)
CREATES(clCreatePipe, false, cl_context, cl_mem_flags, cl_uint, cl_uint, const cl_pipe_properties *, cl_int *)
CREATES(clCreateFromGLBuffer, true, cl_context, cl_mem_flags, cl_GLuint, cl_int *)
CREATES(clCreateFromGLRenderbuffer, true, cl_context, cl_mem_flags, cl_GLuint, cl_int *)
CREATES(clCreateFromGLTexture, true, cl_context, cl_mem_flags, cl_GLenum, cl_GLint, cl_GLuint, cl_int *)
CREATES(clCreateFromGLTexture2D, true, cl_context, cl_mem_flags, cl_GLenum, cl_GLint, cl_GLuint, cl_int *)
CREATES(clCreateFromGLTexture3D, true, cl_context, cl_mem_flags, cl_GLenum, cl_GLint, cl_GLuint, cl_int *)
CREATES(clCreateFromEGLImageKHR, true, cl_context, CLeglDisplayKHR, CLeglImageKHR, cl_mem_flags,
        const cl_egl_image_properties_khr *, cl_int *)
