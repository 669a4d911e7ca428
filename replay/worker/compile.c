#include "replay/worker/compile.h"

#include "analysis/options.h"
#include "analysis/redirects.h"
#include "analysis/sources.h"
#include "base/describe.h"
#include "base/places.h"
#include "format/contents.h"

#include <inttypes.h>
#include <unistd.h>

/* Real programs need three levels: a binary of a link of compilations. */
enum { DEEPEST = 16, MOST_STEPS = 4096 };

struct job {
    struct bench *bench;
    const Cap__Build *build;
    struct source_tree tree;
    const Cap__Binary *binary;
    cl_program *parts; /* embedded headers, or the inputs of a link */
    const char **part_names;
    size_t part_count, name_count;
};

static cl_program compile(struct bench *bench, uint64_t number, int depth, int *steps);

static const Cap__Build *find_build(struct bench *bench, uint64_t number)
{
    for (size_t i = 0; i < bench->request->n_edited_builds; i++)
        if (bench->request->edited_builds[i]->number == number)
            return bench->request->edited_builds[i]->build;
    return reader_definition(bench->reader, RECORD_BUILD, number, &bench->why);
}

static cl_program from_text(struct bench *bench, const char *text, size_t size)
{
    cl_int status = CL_SUCCESS;
    cl_program program = cl.clCreateProgramWithSource(bench->context, 1, &text, &size, &status);
    return succeeded(bench, status, "taking the source") ? program : nullptr;
}

static cl_program from_il(struct job *job)
{
    struct bench *bench = job->bench;
    if (!*bench->description->il_version || !cl.clCreateProgramWithIL) {
        (void)UNSUPPORTED(bench, "the program is SPIR-V, which this device does not take");
        return nullptr;
    }
    cl_int status = CL_SUCCESS;
    cl_program program =
        cl.clCreateProgramWithIL(bench->context, job->tree.source, job->tree.source_size, &status);
    for (size_t i = 0; !status && i < job->build->n_constants; i++) {
        const Cap__SpecializationConstant *constant = job->build->constants[i];
        status = cl.clSetProgramSpecializationConstant
                     ? cl.clSetProgramSpecializationConstant(program, constant->id, constant->value.len,
                                                             constant->value.data)
                     : CL_INVALID_OPERATION;
    }
    if (status && program)
        cl.clReleaseProgram(program);
    return succeeded(bench, status, "taking the SPIR-V") ? program : nullptr;
}

static cl_program from_binary(struct job *job)
{
    struct bench *bench = job->bench;
    size_t size = 0;
    char *bytes = contents_load(bench->reader, job->binary->bytes, &size, &bench->why);
    if (!bytes)
        return nullptr;
    cl_int status = CL_SUCCESS;
    cl_program program = cl.clCreateProgramWithBinary(bench->context, 1, &bench->device, &size,
                                                      (const unsigned char **)&bytes, nullptr, &status);
    free(bytes);
    if (status)
        (void)UNSUPPORTED(bench,
                          "the program is known only as a binary, which this driver refuses (%s); record "
                          "with --fresh-builds",
                          status_name(status));
    return status ? nullptr : program;
}

/* Returns the program even if it did not build, for its log. */
static cl_program attempt(struct job *job, const char *options, cl_int *status)
{
    struct bench *bench = job->bench;
    const Cap__Build *build = job->build;
    cl_uint count = (cl_uint)job->part_count;
    options = build->null_options && !*options ? nullptr : options;
    *status = CL_SUCCESS;
    if (build->form == CAP__BUILD__FORM__OBJECTS)
        return cl.clLinkProgram(bench->context, 1, &bench->device, options, count, job->parts, nullptr,
                                nullptr, status);
    cl_program program = job->binary ? from_binary(job)
                         : build->form == CAP__BUILD__FORM__IL
                             ? from_il(job)
                             : from_text(bench, job->tree.source, job->tree.source_size);
    if (program && build->step == CAP__BUILD__STEP__BUILD)
        *status = cl.clBuildProgram(program, 1, &bench->device, options, nullptr, nullptr);
    else if (program && !job->binary)
        *status = cl.clCompileProgram(program, 1, &bench->device, options, count, job->parts, job->part_names,
                                      nullptr, nullptr);
    return program;
}

static bool is_recorded_driver(struct bench *bench, uint64_t device, bool same_version)
{
    struct failure ignored;
    const Cap__Device *recorded = reader_definition(bench->reader, RECORD_DEVICE, device, &ignored),
                      *own = bench->description;
    return same_version ? device_is_same(recorded, own)
                        : recorded && !strcmp(recorded->platform_name, own->platform_name);
}

static void explain_failure(struct job *job, cl_program program, cl_int status)
{
    struct bench *bench = job->bench;
    free(bench->log);
    bench->log = program ? must(describe_build_log(&cl, program, bench->device)) : nullptr;
    if (!bench->log || !*bench->log)
        text_append(&bench->log, "", "%s\n", status_name(status));
    static const char *const features[][2] = {{"cl_khr_fp64", "double"}, {"cl_khr_fp16", "half"}};
    for (size_t i = 0; i < COUNT(features); i++)
        if (!text_has_word(bench->description->extensions, features[i][0]) &&
            strstr(bench->log, features[i][0])) {
            (void)UNSUPPORTED(bench, "the program uses %s, and the device lacks %s", features[i][1],
                              features[i][0]);
            return;
        }
    failure_set(&bench->why, "the program does not build on this device: %s", status_name(status));
}

/* What another driver may refuse is given up a step at a time: vendors' options, then the language version.
 */
static cl_program build_somehow(struct job *job)
{
    static const struct {
        unsigned drop;
        const char *add;
    } steps[] = {{0, ""},
                 {1U << OPTION_VENDOR, ""},
                 {1U << OPTION_VENDOR | 1U << OPTION_LANGUAGE, " -cl-std=CL3.0"},
                 {1U << OPTION_VENDOR | 1U << OPTION_LANGUAGE, " -cl-std=CL2.0"},
                 {1U << OPTION_VENDOR | 1U << OPTION_LANGUAGE, ""}};
    struct bench *bench = job->bench;
    bool at_home = job->build->n_devices && is_recorded_driver(bench, *job->build->devices, true);
    bool versioned = strstr(job->tree.options, "-cl-std=");
    cl_program program = nullptr;
    for (size_t i = 0; !program && i < (at_home ? 1 : versioned ? COUNT(steps) : 2); i++) {
        char *dropped = nullptr, *options = i ? options_without(job->tree.options, steps[i].drop, &dropped)
                                              : COPY(job->tree.options);
        text_append(&options, "", "%s", steps[i].add);
        cl_int status = CL_SUCCESS;
        bool worth_trying = !i || (dropped && !(*steps[i].add && strstr(dropped, steps[i].add + 1)));
        program = worth_trying ? attempt(job, options, &status) : nullptr;
        if (status && (!i || status != CL_INVALID_BUILD_OPTIONS) && (!bench->log || i == 1))
            explain_failure(job, program, status);
        if (status && program)
            cl.clReleaseProgram(program);
        program = status ? nullptr : program;
        if (program && dropped)
            text_append(&bench->note, "; ", "built without '%s', which this driver refuses%s%s", dropped,
                        *steps[i].add ? ", and with" : "", steps[i].add);
        free(dropped);
        free(options);
        if (worth_trying && !status && !program)
            break;
    }
    if (program) {
        free(bench->log);
        bench->log = nullptr;
        bench->reply->kind = WORK__REPLY__KIND__ERROR;
    }
    return program;
}

static bool gather_parts(struct job *job, int depth, int *steps)
{
    struct bench *bench = job->bench;
    const Cap__Build *build = job->build;
    for (size_t i = 0; i < build->n_inputs; i++) {
        cl_program input = compile(bench, build->inputs[i], depth + 1, steps);
        if (!input)
            return false;
        APPEND(job->parts, job->part_count, input);
    }
    for (size_t i = 0; !build->n_inputs && i < build->n_headers; i++) {
        if (!build->headers[i]->embedded)
            continue;
        /* A driver may write an embedded header to a file of that name. */
        const char *name = build->headers[i]->path;
        if (*name == '/' || strstr(name, "../"))
            return UNSUPPORTED(
                bench, "the name of the embedded header '%s' leads out of the compiler's folder", name);
        size_t size = 0;
        char *text = source_of_header(bench->reader, build->headers[i], &size, &bench->why);
        cl_program header = text ? from_text(bench, text, size) : nullptr;
        free(text);
        if (!header)
            return false;
        APPEND(job->parts, job->part_count, header);
        APPEND(job->part_names, job->name_count, name);
    }
    return true;
}

/* The headers stay until the worker ends: Oclgrind and debuggers read them later. */
static cl_program build_in_folder(struct job *job, int depth, int *steps)
{
    static unsigned folders;
    struct bench *bench = job->bench;
    char *folder = FORMAT("%s/%u", bench->folder, ++folders);
    cl_program program = nullptr;
    Cap__Build *redirected =
        redirects_make(bench->reader, job->build, bench->description, folder, &bench->note, &bench->why);
    job->build = redirected;
    if (redirected && gather_parts(job, depth, steps) &&
        source_tree_write(&job->tree, bench->reader, job->build, folder, &bench->why) &&
        (!chdir(job->tree.directory) || TROUBLE(bench, "cannot enter %s: %m", job->tree.directory))) {
        if (job->tree.dropped)
            text_append(&bench->note, "; ",
                        "built without '%s', which clcap does not pass from a capture to a compiler",
                        job->tree.dropped);
        program = build_somehow(job);
    }
    for (size_t i = 0; i < job->part_count; i++)
        cl.clReleaseProgram(job->parts[i]);
    free(job->parts);
    free(job->part_names);
    source_tree_free(&job->tree);
    record_free(redirected);
    free(folder);
    return program;
}

/* The binary is the truth where its driver is at hand. Elsewhere its source is, if the capture has that. */
static cl_program build_binary(struct job *job, int depth, int *steps)
{
    struct bench *bench = job->bench;
    const Cap__Build *build = job->build;
    uint64_t origin = 0;
    for (size_t i = 0; i < build->n_binaries; i++) {
        origin = origin ? origin : build->binaries[i]->origin;
        if (is_recorded_driver(bench, build->binaries[i]->device, true))
            job->binary = build->binaries[i];
    }
    for (size_t i = 0; !job->binary && !origin && i < build->n_binaries; i++)
        if (is_recorded_driver(bench, build->binaries[i]->device, false) || strstr(build->options, "-x spir"))
            job->binary = build->binaries[i];
    if (job->binary)
        return build_in_folder(job, depth, steps);
    if (!origin) {
        (void)UNSUPPORTED(bench, "the program is known only as a binary for another driver; record with "
                                 "--fresh-builds to get its source");
        return nullptr;
    }
    text_append(&bench->note, "; ",
                "built from the source of build %" PRIu64
                ", since the program's binary is for another driver",
                origin);
    return compile(bench, origin, depth + 1, steps);
}

static cl_program compile(struct bench *bench, uint64_t number, int depth, int *steps)
{
    struct job job = {.bench = bench, .build = find_build(bench, number)};
    if (!job.build)
        return nullptr;
    if (depth > DEEPEST || ++*steps > MOST_STEPS)
        failure_set(&bench->why, "the builds are nested more than %d deep, or take more than %d steps",
                    DEEPEST, MOST_STEPS);
    else if (*job.build->incomplete || (unsigned)job.build->form > CAP__BUILD__FORM__OBJECTS)
        failure_set(&bench->why, "the build was not recorded whole: %s", job.build->incomplete);
    else
        return (job.build->form == CAP__BUILD__FORM__BINARY ? build_binary : build_in_folder)(&job, depth,
                                                                                              steps);
    return nullptr;
}

cl_program compile_build(struct bench *bench, uint64_t number)
{
    int steps = 0;
    return compile(bench, number, 0, &steps);
}
