#include "interpose/builds.h"

#include "base/describe.h"
#include "format/array.h"
#include "format/store.h"
#include "interpose/headers.h"
#include "interpose/kernels.h"
#include "interpose/recorder.h"

#include <unistd.h>

static void destroy(void *object)
{
    struct build *build = object;
    definitions_free(build->definitions);
    free(build->language_options);
    free(build->incomplete);
    free(build->last_calls);
    pthread_mutex_destroy(&build->lock);
    free(build);
}

/* Builds have no handle, and are listed by number. */
static struct registry builds = {.destroy = destroy};

static const void *key(uint64_t number)
{
    return (const char *)&builds + number;
}

bool build_is_in_use(uint64_t number)
{
    return object_exists(&builds, key(number));
}

uint64_t build_note_call(struct build *build, cl_device_id device, uint64_t number)
{
    /* Each device has variables of its own, except in the PoCL versions that do not report them. */
    bool shared = build->globals == CAP__CALL__GLOBALS__POSSIBLE;
    for (struct last_call *last = build->last_calls; last < build->last_calls + build->last_call_count;
         last++)
        if (shared || last->device == device) {
            uint64_t previous = last->number;
            last->number = number;
            return previous < number ? previous : 0;
        }
    if (!ARRAY_ADD(build->last_calls, build->last_call_count, (struct last_call){device, number}))
        recorder_need(nullptr);
    return 0;
}

/* What the program asks for. */
struct request {
    Cap__Build__Step step;
    cl_program program; /* null for a link */
    cl_context context;
    cl_uint device_count;
    const cl_device_id *devices;
    const char *options;
    cl_uint part_count;
    const cl_program *parts; /* the embedded headers of a compilation, or the inputs of a link */
    const char **part_names;
    program_callback callback;
    void *data;
};

/* A build in flight. The hook and the driver's callback each hold it. */
struct attempt {
    atomic_int holds;
    struct request request; /* only `step`, `callback` and `data` outlive the hook */
    struct build *build;
    cl_device_id *devices;
    cl_uint device_count;
    pthread_mutex_t lock;
    bool attached, ended;
};

static cl_device_id *request_devices(const struct request *request, cl_uint *count)
{
    if (request->program && !request->devices)
        return program_devices(request->program, count);
    *count = request->devices ? request->device_count : 0;
    if (!request->devices)
        next.clGetContextInfo(request->context, CL_CONTEXT_NUM_DEVICES, sizeof *count, count, nullptr);
    cl_device_id *devices = recorder_need(calloc(*count + 1, sizeof(cl_device_id)));
    size_t size = *count * sizeof(cl_device_id);
    if (devices && request->devices)
        memcpy(devices, request->devices, size);
    else if (!devices || next.clGetContextInfo(request->context, CL_CONTEXT_DEVICES, size, devices, nullptr))
        *count = 0;
    return devices;
}

static bool add_device(uint64_t **numbers, size_t *count, cl_device_id handle)
{
    const struct device *device = handle ? device_get(handle) : nullptr;
    return !device || ARRAY_ADD(*numbers, *count, device->number);
}

static struct attempt *attempt_start(struct request request);
static cl_int attempt_finish(struct attempt *attempt, cl_program handle, cl_int status);

/* A compiled object loaded from a binary is linked as it is; it gets a record as if it had been compiled. */
static struct build *build_of_part(struct program *part, cl_device_id device)
{
    struct build *build = program_build_for(part, device);
    if (build || part->form != CAP__BUILD__FORM__BINARY)
        return build;
    struct request request = {.step = CAP__BUILD__STEP__COMPILE, .program = part->handle};
    attempt_finish(attempt_start(request), part->handle, CL_SUCCESS);
    return program_build_for(part, device);
}

static bool add_inputs(Cap__Build *record, struct build *build, const struct attempt *attempt)
{
    const struct request *request = &attempt->request;
    bool whole = true;
    for (cl_uint i = 0; whole && request->parts && i < request->part_count; i++) {
        struct program *part = program_find(request->parts[i]);
        struct build *input = part ? build_of_part(part, *attempt->devices) : nullptr;
        const char *trouble =
            input ? input->incomplete : "its program was linked from a part that clcap did not see built";
        if (trouble && !*record->incomplete)
            whole = (record->incomplete = strdup(trouble));
        if (input) {
            whole = whole && ARRAY_ADD(record->inputs, record->n_inputs, input->number);
            build->may_enqueue |= input->may_enqueue;
        }
        object_drop(input);
        object_drop(part);
    }
    return whole;
}

static bool store_source(struct writer *writer, Cap__Build *record, struct build *build,
                         const struct program *program, const struct request *request)
{
    size_t count = request->parts && request->part_names ? request->part_count : 0, used = 1;
    struct given_text *texts = calloc(count + 1, sizeof *texts);
    if (!texts)
        return false;
    texts[0] = (struct given_text){nullptr, program->code.data, program->code.size};
    for (size_t i = 0; i < count; i++) {
        /* The program holds its headers throughout this call. */
        struct program *part = program_find(request->parts[i]);
        if (part && part->code.data && request->part_names[i])
            texts[used++] = (struct given_text){request->part_names[i], part->code.data, part->code.size};
        object_drop(part);
    }
    bool stored = program->code.data && headers_collect(writer, record, texts, used, &build->may_enqueue);
    free(texts);
    return stored;
}

static bool add_constants(Cap__Build *record, struct program *program)
{
    bool whole = true;
    pthread_mutex_lock(&program->lock);
    for (size_t i = 0; whole && i < program->constant_count; i++) {
        struct bytes value = program->constants[i].value;
        Cap__SpecializationConstant *constant = malloc(sizeof *constant);
        if (!(whole = constant && ARRAY_ADD(record->constants, record->n_constants, constant))) {
            free(constant);
            break;
        }
        cap__specialization_constant__init(constant);
        constant->id = program->constants[i].id;
        if ((whole = (constant->value.data = malloc(value.size + 1))))
            memcpy(constant->value.data, value.data, constant->value.len = value.size);
    }
    pthread_mutex_unlock(&program->lock);
    return whole;
}

/* Their bytes follow in store_code. */
static bool add_binaries(Cap__Build *record, const struct program *program)
{
    for (size_t i = 0; i < program->binary_count; i++) {
        const struct device *device = device_get(program->binaries[i].device);
        Cap__Binary *binary = malloc(sizeof *binary);
        if (!device || !binary || !ARRAY_ADD(record->binaries, record->n_binaries, binary)) {
            free(binary);
            return false;
        }
        cap__binary__init(binary);
        binary->device = device->number;
        binary->origin = program_binary_origin(program->binaries[i].bytes);
    }
    return true;
}

static bool store_code(struct writer *writer, Cap__Build *record, struct build *build,
                       const struct program *program, const struct request *request)
{
    if (record->form == CAP__BUILD__FORM__SOURCE)
        return store_source(writer, record, build, program, request);
    build->may_enqueue |= record->form != CAP__BUILD__FORM__OBJECTS;
    bool stored =
        !program || store_bytes(writer, program->code.data, program->code.size, true, &record->code);
    for (size_t i = 0; stored && program && i < record->n_binaries; i++)
        stored = store_bytes(writer, program->binaries[i].bytes.data, program->binaries[i].bytes.size, true,
                             &record->binaries[i]->bytes);
    return stored;
}

static bool describe_build(Cap__Build *record, const struct attempt *attempt, struct program *program)
{
    const struct request *request = &attempt->request;
    record->step = request->step;
    record->form = request->step == CAP__BUILD__STEP__LINK ? CAP__BUILD__FORM__OBJECTS
                   : program                               ? program->form
                                                           : CAP__BUILD__FORM__OPAQUE;
    record->null_options = !request->options;
    record->time = recorder_time();
    record->thread = recorder_thread();
    char *directory = getcwd(nullptr, 0);
    bool whole = (record->directory = directory ? directory : strdup("/")) &&
                 (record->options = strdup(request->options ? request->options : ""));
    for (cl_uint i = 0; whole && i < attempt->device_count; i++)
        whole = add_device(&record->devices, &record->n_devices, attempt->devices[i]);
    if (whole && record->form == CAP__BUILD__FORM__OPAQUE)
        return (record->incomplete =
                    strdup("its program is built into the device, or was made by an extension"));
    if (whole && request->step == CAP__BUILD__STEP__LINK)
        return add_inputs(record, attempt->build, attempt);
    return whole && add_constants(record, program) && add_binaries(record, program);
}

static void write_build(const struct attempt *attempt, struct program *program)
{
    struct build *build = attempt->build;
    Cap__Build *record = recorder_need(malloc(sizeof *record));
    if (!record)
        return;
    cap__build__init(record);
    struct writer *writer = describe_build(record, attempt, program) ? recorder_begin() : nullptr;
    bool written = writer && store_code(writer, record, build, program, &attempt->request) &&
                   writer_add(writer, RECORD_BUILD, build->number, record);
    if (writer)
        recorder_end(writer, true);
    if (!written || (*record->incomplete && !(build->incomplete = strdup(record->incomplete))) ||
        (record->form == CAP__BUILD__FORM__SOURCE && !(build->language_options = strdup(record->options))))
        recorder_need(nullptr);
    record_free(record);
}

static struct attempt *attempt_start(struct request request)
{
    static atomic_uint_fast64_t count;
    struct program *program = program_find(request.program);
    /* Building a linked program again changes nothing that it runs. */
    bool linked = program && program->form == CAP__BUILD__FORM__OBJECTS;
    struct attempt *attempt = recorder_active() && !linked && (request.program || request.context)
                                  ? object_allocate(sizeof *attempt)
                                  : nullptr;
    if (attempt && (attempt->devices = request_devices(&request, &attempt->device_count)) &&
        (attempt->build = object_allocate(sizeof *attempt->build))) {
        attempt->holds = 1 + (request.callback != nullptr);
        attempt->request = request;
        pthread_mutex_init(&attempt->lock, nullptr);
        pthread_mutex_init(&attempt->build->lock, nullptr);
        attempt->build->number = ++count;
        object_register(&builds, attempt->build, key(attempt->build->number));
        write_build(attempt, program);
    } else if (attempt) {
        free(attempt->devices);
        free(attempt);
        attempt = nullptr;
    }
    object_drop(program);
    return attempt;
}

/* The program may use the result in its callback, which may come before the driver's call returns. */
static void attach(struct attempt *attempt, cl_program handle)
{
    if (!handle || attempt->attached)
        return;
    attempt->attached = true;
    struct program *program =
        attempt->request.step == CAP__BUILD__STEP__LINK ? nullptr : program_find(handle);
    if (!program)
        program = program_find(program_note(
            handle, attempt->request.program ? CAP__BUILD__FORM__OPAQUE : CAP__BUILD__FORM__OBJECTS, nullptr,
            0));
    for (cl_uint i = 0; program && i < attempt->device_count; i++)
        program_set_build(program, attempt->devices[i], attempt->build);
    object_drop(program);
}

static void write_result(struct attempt *attempt, cl_program handle, cl_int status, bool ran)
{
    if (attempt->ended)
        return;
    attempt->ended = true;
    cl_device_id device = *attempt->devices;
    for (cl_uint i = 0; ran && handle && i < attempt->device_count; i++) {
        cl_build_status own = CL_BUILD_SUCCESS;
        next.clGetProgramBuildInfo(handle, attempt->devices[i], CL_PROGRAM_BUILD_STATUS, sizeof own, &own,
                                   nullptr);
        if (own == CL_BUILD_ERROR) {
            device = attempt->devices[i];
            status = status ? status : CL_BUILD_PROGRAM_FAILURE;
        }
    }
    char *log = ran && handle && device ? describe_build_log(&next, handle, device) : nullptr;
    Cap__BuildResult result = CAP__BUILD_RESULT__INIT;
    result.status = status;
    result.time = recorder_time();
    struct writer *writer = recorder_begin();
    if (writer) {
        if (store_bytes(writer, log, log ? strlen(log) : 0, true, &result.log))
            writer_add(writer, RECORD_BUILD_RESULT, attempt->build->number, &result);
        recorder_end(writer, true);
    }
    free(log);
}

static void attempt_drop(struct attempt *attempt)
{
    if (--attempt->holds)
        return;
    object_drop(attempt->build);
    pthread_mutex_destroy(&attempt->lock);
    free(attempt->devices);
    free(attempt);
}

static void conclude(struct attempt *attempt, cl_program handle, cl_int status, bool ran, bool over)
{
    pthread_mutex_lock(&attempt->lock);
    if (ran)
        attach(attempt, handle);
    if (over)
        write_result(attempt, handle, status, ran);
    pthread_mutex_unlock(&attempt->lock);
}

static void on_built(cl_program handle, void *context)
{
    struct attempt *attempt = context;
    WITH_GUARD(true, conclude(attempt, handle, handle ? CL_SUCCESS : CL_LINK_PROGRAM_FAILURE, true, true));
    WITH_GUARD(false, attempt->request.callback(handle, attempt->request.data));
    WITH_GUARD(true, attempt_drop(attempt));
}

/* Puts our callback in the place of the program's. */
static struct attempt *intercept(struct request request, program_callback *callback, void **data)
{
    request.callback = *callback;
    request.data = *data;
    struct attempt *attempt = attempt_start(request);
    if (attempt && *callback) {
        *callback = on_built;
        *data = attempt;
    }
    return attempt;
}

static cl_int attempt_finish(struct attempt *attempt, cl_program handle, cl_int status)
{
    if (!attempt)
        return status;
    bool ran = !status || status == CL_BUILD_PROGRAM_FAILURE || status == CL_COMPILE_PROGRAM_FAILURE ||
               status == CL_LINK_PROGRAM_FAILURE;
    conclude(attempt, handle, status, ran, status || !attempt->request.callback);
    attempt_drop(attempt);
    return status;
}

cl_int hook_clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                           const char *options, program_callback callback, void *data)
{
    struct request request = {.step = CAP__BUILD__STEP__BUILD,
                              .program = program,
                              .device_count = count,
                              .devices = devices,
                              .options = options};
    struct attempt *attempt = intercept(request, &callback, &data);
    return attempt_finish(attempt, program,
                          next.clBuildProgram(program, count, devices, options, callback, data));
}

cl_int hook_clCompileProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                             const char *options, cl_uint header_count, const cl_program *headers,
                             const char **names, program_callback callback, void *data)
{
    struct request request = {CAP__BUILD__STEP__COMPILE,
                              program,
                              nullptr,
                              count,
                              devices,
                              options,
                              header_count,
                              headers,
                              names,
                              nullptr,
                              nullptr};
    struct attempt *attempt = intercept(request, &callback, &data);
    return attempt_finish(attempt, program,
                          next.clCompileProgram(program, count, devices, options, header_count, headers,
                                                names, callback, data));
}

cl_program hook_clLinkProgram(cl_context context, cl_uint count, const cl_device_id *devices,
                              const char *options, cl_uint input_count, const cl_program *inputs,
                              program_callback callback, void *data, cl_int *status_out)
{
    struct request request = {CAP__BUILD__STEP__LINK,
                              nullptr,
                              context,
                              count,
                              devices,
                              options,
                              input_count,
                              inputs,
                              nullptr,
                              nullptr,
                              nullptr};
    struct attempt *attempt = intercept(request, &callback, &data);
    cl_int status = CL_SUCCESS;
    cl_program linked =
        next.clLinkProgram(context, count, devices, options, input_count, inputs, callback, data, &status);
    attempt_finish(attempt, linked, status);
    if (status_out)
        *status_out = status;
    return linked;
}
