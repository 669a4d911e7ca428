#include "interpose/kernels.h"

#include "base/describe.h"
#include "interpose/recorder.h"

static void destroy(void *object)
{
    struct kernel *kernel = object;
    arguments_free(kernel);
    object_drop(kernel->build);
    object_drop(kernel->program);
    free(kernel);
}

static struct registry kernels = {.destroy = destroy};

/* Owns the kernels whose build was never seen. */
static struct build no_build = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct kernel_name *name_get(const char *text)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct kernel_name *names;
    struct kernel_name *name = nullptr;
    size_t length = strlen(text);
    pthread_mutex_lock(&lock);
    HASH_FIND(hh, names, text, length, name);
    if (!name && (name = calloc(1, sizeof *name + length + 1))) {
        memcpy(name->text, text, length + 1);
        name->selected = selection_has_kernel(&settings.calls, text);
        HASH_ADD(hh, names, text, length, name);
        if (!TABLE_ADDED(name)) {
            free(name);
            name = nullptr;
        }
    }
    pthread_mutex_unlock(&lock);
    return name;
}

static void definition_empty(struct definition *definition)
{
    record_free(definition->record);
    free((void *)definition->classes);
}

void definitions_free(struct definition *table)
{
    for (struct definition *each = table; each; each = each->hh.next)
        definition_empty(each);
    TABLE_FREE(table);
}

/* With the build's lock held. */
static struct definition *definition_get(struct build *build, cl_kernel handle)
{
    char name[256] = "";
    struct definition *definition = nullptr;
    Cap__Kernel *record = nullptr;
    if (next.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, sizeof name, name, nullptr) &&
        !(record = describe_kernel(&next, handle)))
        return nullptr;
    HASH_FIND_STR(build->definitions, record ? record->name : name, definition);
    if (definition || !(definition = calloc(1, sizeof *definition))) {
        record_free(record);
        return definition;
    }
    next.clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof(cl_uint), &definition->argument_count, nullptr);
    definition->classes = calloc(definition->argument_count + 1, sizeof *definition->classes);
    definition->record = record ? record : describe_kernel(&next, handle);
    if (definition->classes && definition->record &&
        (definition->name = name_get(definition->record->name))) {
        definition->record->build = build->number;
        HASH_ADD_KEYPTR(hh, build->definitions, definition->name->text, strlen(definition->name->text),
                        definition);
        if (TABLE_ADDED(definition))
            return definition;
    }
    definition_empty(definition);
    free(definition);
    return nullptr;
}

bool kernel_bind(struct kernel *kernel, cl_device_id device)
{
    if (kernel->definition && kernel->device == device)
        return true;
    struct build *build = kernel->program ? program_build_for(kernel->program, device) : nullptr;
    struct build *owner = build ? build : &no_build;
    pthread_mutex_lock(&owner->lock);
    kernel->definition = definition_get(owner, kernel->handle);
    pthread_mutex_unlock(&owner->lock);
    object_drop(kernel->build);
    kernel->build = build;
    kernel->device = device;
    return recorder_need(kernel->definition) != nullptr;
}

uint64_t kernel_record(struct kernel *kernel)
{
    static atomic_uint_fast64_t count;
    struct build *owner = kernel->build ? kernel->build : &no_build;
    struct definition *definition = kernel->definition;
    pthread_mutex_lock(&owner->lock);
    if (!definition->number)
        recorder_write(RECORD_KERNEL, definition->number = ++count, definition->record, false);
    uint64_t number = definition->number;
    pthread_mutex_unlock(&owner->lock);
    return number;
}

static cl_kernel note_kernel(cl_kernel handle)
{
    cl_program program = nullptr;
    cl_context context = nullptr;
    struct kernel *kernel = nullptr;
    if (!handle || next.clGetKernelInfo(handle, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, nullptr) ||
        !(kernel = object_allocate(sizeof *kernel)))
        return handle;
    next.clGetKernelInfo(handle, CL_KERNEL_CONTEXT, sizeof(cl_context), &context, nullptr);
    kernel->handle = handle;
    kernel->program = program_find(program);
    kernel->platform = platform_of_context(context);
    if (kernel_bind(kernel, nullptr) &&
        (kernel->arguments =
             object_allocate((kernel->definition->argument_count + 1) * sizeof *kernel->arguments)))
        kernel->argument_count = kernel->definition->argument_count;
    object_register(&kernels, kernel, handle);
    return handle;
}

struct kernel *kernel_get(cl_kernel handle)
{
    struct kernel *kernel = object_find(&kernels, handle);
    return kernel || !recorder_active() ? kernel : object_find(&kernels, note_kernel(handle));
}

cl_kernel hook_clCreateKernel(cl_program program, const char *name, cl_int *status)
{
    return note_kernel(next.clCreateKernel(program, name, status));
}

cl_int hook_clCreateKernelsInProgram(cl_program program, cl_uint capacity, cl_kernel *handles,
                                     cl_uint *count_out)
{
    cl_uint count = 0, *counted = count_out || !handles ? count_out : &count;
    cl_int status = next.clCreateKernelsInProgram(program, capacity, handles, counted);
    for (cl_uint i = 0; !status && handles && i < *counted && i < capacity; i++)
        note_kernel(handles[i]);
    return status;
}

cl_kernel hook_clCloneKernel(cl_kernel handle, cl_int *status)
{
    cl_kernel made = note_kernel(next.clCloneKernel(handle, status));
    struct kernel *from = made ? kernel_get(handle) : nullptr, *to = from ? kernel_get(made) : nullptr;
    if (to && !arguments_copy(to, from))
        recorder_need(nullptr);
    object_drop(from);
    object_drop(to);
    return made;
}

cl_int hook_clRetainKernel(cl_kernel handle)
{
    return object_retained(&kernels, handle, next.clRetainKernel(handle));
}

cl_int hook_clReleaseKernel(cl_kernel handle)
{
    object_drop(object_releasing(&kernels, handle));
    return next.clReleaseKernel(handle);
}
