#include "interpose/programs.h"

#include "format/array.h"
#include "interpose/builds.h"
#include "interpose/recorder.h"

static void destroy(void *object)
{
    struct program *program = object;
    for (size_t i = 0; i < program->binary_count; i++)
        free(program->binaries[i].bytes.data);
    for (size_t i = 0; i < program->constant_count; i++)
        free(program->constants[i].value.data);
    for (size_t i = 0; i < program->build_count; i++)
        object_drop(program->builds[i].build);
    free(program->code.data);
    free(program->binaries);
    free(program->constants);
    free(program->builds);
    pthread_mutex_destroy(&program->lock);
    free(program);
}

static struct registry programs = {.destroy = destroy};

/* Binaries that the program has fetched. Each holds its build for good: the bytes may come back at any time.
 */
static struct known_binary {
    struct hash hash;
    struct build *build;
    UT_hash_handle hh;
} *known_binaries;
static pthread_mutex_t known_lock = PTHREAD_MUTEX_INITIALIZER;

static bool add_bytes(struct bytes *bytes, const void *data, size_t size)
{
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): recorder_need returns what it is given. */
    char *longer = recorder_need(realloc(bytes->data, bytes->size + size + 1));
    if (!longer)
        return false;
    if (size)
        memcpy(longer + bytes->size, data, size);
    *bytes = (struct bytes){longer, bytes->size + size};
    longer[bytes->size] = '\0';
    return true;
}

static struct program *create(cl_program handle, Cap__Build__Form form)
{
    struct program *program = handle ? object_allocate(sizeof *program) : nullptr;
    if (program) {
        program->handle = handle;
        program->form = form;
        pthread_mutex_init(&program->lock, nullptr);
        object_register(&programs, program, handle);
    }
    return program;
}

cl_program program_note(cl_program handle, Cap__Build__Form form, const void *code, size_t size)
{
    struct program *program = create(handle, form);
    if (program)
        add_bytes(&program->code, code, size);
    return handle;
}

struct program *program_find(cl_program handle)
{
    return object_find(&programs, handle);
}

struct build *program_build_for(struct program *program, cl_device_id device)
{
    struct build *build = nullptr;
    pthread_mutex_lock(&program->lock);
    for (size_t i = 0; i < program->build_count; i++) {
        struct build *candidate = program->builds[i].build;
        if (program->builds[i].device == device || !build || candidate->number > build->number)
            build = candidate;
        if (program->builds[i].device == device)
            break;
    }
    object_hold(build);
    pthread_mutex_unlock(&program->lock);
    return build;
}

void program_set_build(struct program *program, cl_device_id device, struct build *build)
{
    struct build *replaced = nullptr;
    size_t place = 0;
    pthread_mutex_lock(&program->lock);
    while (place < program->build_count && program->builds[place].device != device)
        place++;
    if (place < program->build_count ||
        ARRAY_ADD(program->builds, program->build_count, (struct program_build){device, nullptr})) {
        replaced = program->builds[place].build;
        program->builds[place].build = object_hold(build);
    } else {
        recorder_need(nullptr);
    }
    pthread_mutex_unlock(&program->lock);
    object_drop(replaced);
}

cl_device_id *program_devices(cl_program handle, cl_uint *count)
{
    *count = 0;
    next.clGetProgramInfo(handle, CL_PROGRAM_NUM_DEVICES, sizeof *count, count, nullptr);
    cl_device_id *devices = recorder_need(calloc(*count + 1, sizeof(cl_device_id)));
    if (!devices ||
        next.clGetProgramInfo(handle, CL_PROGRAM_DEVICES, *count * sizeof(cl_device_id), devices, nullptr))
        *count = 0;
    return devices;
}

uint64_t program_binary_origin(struct bytes binary)
{
    struct hash hash = hash_bytes(binary.data, binary.size);
    struct known_binary *known = nullptr;
    pthread_mutex_lock(&known_lock);
    HASH_FIND(hh, known_binaries, &hash, sizeof hash, known);
    pthread_mutex_unlock(&known_lock);
    return known ? known->build->number : 0;
}

/* Takes over the hold on `build`. */
static void remember_binary(struct bytes binary, struct build *build)
{
    struct known_binary *known = build && !program_binary_origin(binary) ? malloc(sizeof *known) : nullptr;
    if (known) {
        known->hash = hash_bytes(binary.data, binary.size);
        known->build = build;
        pthread_mutex_lock(&known_lock);
        HASH_ADD(hh, known_binaries, hash, sizeof known->hash, known);
        bool added = TABLE_ADDED(known);
        pthread_mutex_unlock(&known_lock);
        if (added)
            return;
    }
    free(known);
    object_drop(build);
}

/* Binaries are never asked for on clcap's own account: PoCL compiles every kernel to answer. */
cl_int hook_clGetProgramInfo(cl_program handle, cl_program_info name, size_t size, void *value,
                             size_t *size_out)
{
    cl_int status = next.clGetProgramInfo(handle, name, size, value, size_out);
    struct program *program =
        !status && value && name == CL_PROGRAM_BINARIES ? program_find(handle) : nullptr;
    if (!program)
        return status;
    cl_uint count = 0;
    cl_device_id *devices = program_devices(handle, &count);
    size_t *sizes = calloc(count + 1, sizeof *sizes);
    char **binaries = value;
    if (sizes &&
        !next.clGetProgramInfo(handle, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes, nullptr))
        for (cl_uint i = 0; i < count && i < size / sizeof *binaries; i++)
            if (binaries[i] && sizes[i])
                remember_binary((struct bytes){binaries[i], sizes[i]},
                                program_build_for(program, devices[i]));
    free(sizes);
    free(devices);
    object_drop(program);
    return status;
}

cl_program hook_clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                          const size_t *lengths, cl_int *status)
{
    cl_program handle = next.clCreateProgramWithSource(context, count, strings, lengths, status);
    struct program *program = create(handle, CAP__BUILD__FORM__SOURCE);
    for (cl_uint i = 0; program && i < count; i++)
        add_bytes(&program->code, strings[i], lengths && lengths[i] ? lengths[i] : strlen(strings[i]));
    return handle;
}

cl_program hook_clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                          const size_t *sizes, const unsigned char **binaries,
                                          cl_int *statuses, cl_int *status)
{
    cl_program handle =
        next.clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, status);
    struct program *program = create(handle, CAP__BUILD__FORM__BINARY);
    for (cl_uint i = 0; program && i < count; i++)
        if (ARRAY_ADD(program->binaries, program->binary_count,
                      (struct program_binary){.device = devices[i]}))
            add_bytes(&program->binaries[program->binary_count - 1].bytes, binaries[i], sizes[i]);
        else
            recorder_need(nullptr);
    return handle;
}

cl_program hook_clCreateProgramWithIL(cl_context context, const void *il, size_t size, cl_int *status)
{
    return program_note(next.clCreateProgramWithIL(context, il, size, status), CAP__BUILD__FORM__IL, il,
                        size);
}

cl_program hook_clCreateProgramWithBuiltInKernels(cl_context context, cl_uint count,
                                                  const cl_device_id *devices, const char *names,
                                                  cl_int *status)
{
    return program_note(next.clCreateProgramWithBuiltInKernels(context, count, devices, names, status),
                        CAP__BUILD__FORM__OPAQUE, nullptr, 0);
}

cl_int hook_clSetProgramSpecializationConstant(cl_program handle, cl_uint id, size_t size, const void *value)
{
    cl_int status = next.clSetProgramSpecializationConstant(handle, id, size, value);
    struct program *program = status ? nullptr : program_find(handle);
    if (!program)
        return status;
    size_t place = 0;
    pthread_mutex_lock(&program->lock);
    while (place < program->constant_count && program->constants[place].id != id)
        place++;
    if (place < program->constant_count ||
        ARRAY_ADD(program->constants, program->constant_count, (struct program_constant){.id = id})) {
        program->constants[place].value.size = 0;
        add_bytes(&program->constants[place].value, value, size);
    } else {
        recorder_need(nullptr);
    }
    pthread_mutex_unlock(&program->lock);
    object_drop(program);
    return status;
}

cl_int hook_clRetainProgram(cl_program handle)
{
    return object_retained(&programs, handle, next.clRetainProgram(handle));
}

cl_int hook_clReleaseProgram(cl_program handle)
{
    object_drop(object_releasing(&programs, handle));
    return next.clReleaseProgram(handle);
}
