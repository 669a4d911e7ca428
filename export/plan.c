#include "export/plan.h"

#include "analysis/options.h"
#include "analysis/origins.h"
#include "analysis/redirects.h"
#include "analysis/result.h"
#include "base/must.h"
#include "base/names.h"
#include "base/places.h"
#include "base/tree.h"
#include "format/contents.h"
#include "viewer/progress.h"

#include <inttypes.h>
#include <stdarg.h>

#define USE_CAPTURE "; --to clcap keeps what there is"

void export_note(struct export_job *job, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *note = must_format_list(format, arguments);
    va_end(arguments);
    if (!job->notes || !strstr(job->notes, note))
        text_append(&job->notes, "\n", "%s", note);
    free(note);
}

/* For the device that it was recorded on. */
static Cap__Build *redirect(struct export_job *job, const Cap__Build *build, uint64_t number)
{
    static const Cap__Device unknown = CAP__DEVICE__INIT;
    struct reader *reader = job->choice->reader;
    const Cap__Device *device =
        build->n_devices ? reader_definition(reader, RECORD_DEVICE, *build->devices, &job->why) : nullptr;
    char *note = nullptr;
    Cap__Build *redirected =
        redirects_make(reader, build, device ? device : &unknown, nullptr, &note, &job->why);
    if (note)
        export_note(job, "build %" PRIu64 ": %s", number, note);
    free(note);
    return redirected;
}

static bool add_build(struct plan *plan, struct export_job *job, uint64_t number, int depth)
{
    enum { DEEPEST = 16 };
    for (size_t i = 0; i < plan->build_count; i++)
        if (plan->builds[i].number == number)
            return true;
    struct reader *reader = job->choice->reader;
    const Cap__Build *recorded = reader_definition(reader, RECORD_BUILD, number, &job->why),
                     *build =
                         recorded && !job->keep_binaries ? build_behind(reader, number, &job->why) : recorded;
    if (!build)
        return false;
    if (depth > DEEPEST)
        return FAIL(&job->why, "builds are nested more than %d deep", DEEPEST);
    if (*build->incomplete || (unsigned)build->form > CAP__BUILD__FORM__OBJECTS ||
        (build->form == CAP__BUILD__FORM__BINARY && !build->n_binaries) ||
        (build->form == CAP__BUILD__FORM__OBJECTS) != (build->n_inputs != 0))
        return FAIL(&job->why, "build %" PRIu64 " cannot be made again: %s" USE_CAPTURE, number,
                    *build->incomplete ? build->incomplete : "it has no source or binary");
    if (build != recorded)
        export_note(job, "build %" PRIu64 " was a binary, and is exported as its source; --binary keeps it",
                    number);
    else if (build->form == CAP__BUILD__FORM__BINARY)
        export_note(job, "build %" PRIu64 " is a binary, which only the recorded driver will take", number);
    for (size_t i = 0; i < build->n_inputs; i++)
        if (!add_build(plan, job, build->inputs[i], depth + 1))
            return false;
    Cap__Build *redirected = redirect(job, build, number);
    if (redirected)
        APPEND(plan->builds, plan->build_count, (struct planned_build){number, redirected});
    return redirected != nullptr;
}

static bool is_runnable(const struct call *call, struct failure *why)
{
    if (*call->reason)
        return FAIL(why, "call %" PRIu64 " is partial: %s" USE_CAPTURE, call->number, call->reason);
    /* Drivers refuse a launch whatever its memory holds. */
    return call->inputs || call->state == CALL_REJECTED ||
           FAIL(why, "call %" PRIu64 " never became ready, so it has no inputs" USE_CAPTURE, call->number);
}

static int by_number(const void *left, const void *right)
{
    const uint64_t *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

/* The first `chosen` calls of the plan are in order. */
static bool add_needs(struct plan *plan, struct export_job *job, uint64_t number, size_t chosen)
{
    struct call call;
    if (!call_load(&call, job->choice->reader, number, &job->why))
        return false;
    uint64_t previous = call.launch->previous_call;
    bool sound = is_runnable(&call, &job->why) && add_build(plan, job, call.kernel->build, 0),
         missing = previous && !bsearch(&previous, plan->calls, chosen, sizeof previous, by_number);
    if (sound && missing && call.launch->globals == CAP__CALL__GLOBALS__PRESENT) {
        export_note(job, "the program has variables of its own, so its earlier calls are exported too");
        APPEND(plan->calls, plan->call_count, previous);
    } else if (sound && missing) {
        export_note(job, NOTE_VARIABLES);
        plan->lacks_history = true;
    }
    if (sound && plan->call_count == 1 && recording_is_idle(job->choice->reader, &call))
        export_note(job,
                    "call %" PRIu64 " changed no memory, so a kernel that writes nothing would match too; an "
                    "earlier call may show more",
                    number);
    if (call.state == CALL_REJECTED)
        export_note(job, "the driver refused call %" PRIu64 " when it was recorded (%s)", number,
                    status_name(call.outputs->status));
    call_free(&call);
    return sound;
}

bool plan_make(struct plan *plan, struct export_job *job)
{
    *plan = (struct plan){};
    for (uint64_t number = 0; (number = choice_next_build(job->choice, number));)
        if (!add_build(plan, job, number, 0))
            return false;
    for (uint64_t number = 0; (number = choice_next_call(job->choice, number));)
        APPEND(plan->calls, plan->call_count, number);
    size_t chosen = plan->call_count;
    for (size_t i = 0; i < plan->call_count; i++) {
        progress_show("checking calls", i, plan->call_count);
        if (!add_needs(plan, job, plan->calls[i], chosen))
            return i >= chosen &&
                   FAIL(&job->why, "an earlier call sets the program's variables, but %s", job->why.text);
        /* Only a damaged capture gives two calls the same predecessor. */
        if (plan->call_count > reader_count(job->choice->reader, RECORD_CALL) + 1)
            return FAIL(&job->why,
                        "the capture is damaged: the order of a program's calls contradicts itself");
    }
    progress_clear();
    if (plan->calls)
        qsort(plan->calls, plan->call_count, sizeof *plan->calls, by_number);
    return true;
}

void plan_free(struct plan *plan)
{
    for (size_t i = 0; i < plan->build_count; i++)
        record_free(plan->builds[i].build);
    free(plan->calls);
    free(plan->builds);
}

bool plan_lay_out(struct export_job *job, const struct planned_build *planned, const char *folder,
                  const char *name, struct source_tree *tree)
{
    Cap__Build build = *planned->build;
    bool on_disk = false;
    for (size_t i = 0; i < build.n_headers; i++)
        on_disk |= !build.headers[i]->embedded;
    char *root = FORMAT("%s/%s", folder, name), *options = nullptr;
    if (!on_disk) {
        build.options = options = options_without(build.options, 1U << OPTION_PATH, nullptr);
        build.directory = "/";
        build.n_headers = 0;
    }
    bool sound = source_tree_write(tree, job->choice->reader, &build, root, &job->why);
    char *directory = on_disk ? COPY(tree->directory + strlen(folder) + 1) : nullptr;
    free(tree->directory);
    tree->directory = directory;
    if (!on_disk)
        remove_tree(root);
    if (tree->dropped)
        export_note(job,
                    "build %" PRIu64 " is exported without '%s', which clcap does not pass to a compiler",
                    planned->number, tree->dropped);
    free(options);
    free(root);
    return sound;
}

bool blob_each(const struct reader *reader, uint64_t blob, uint64_t size,
               void (*take)(void *context, const uint8_t *bytes, size_t length), void *context,
               struct failure *why)
{
    const size_t piece = 32 * CHUNK_SIZE;
    struct contents contents;
    if (!contents_open(&contents, reader, blob, why))
        return false;
    uint8_t *bytes = must(malloc(piece));
    bool sound = contents.size == size || FAIL(why, "the contents of a region do not have its size");
    for (uint64_t at = 0; sound && at < size; at += piece) {
        size_t length = size - at < piece ? size - at : piece;
        if ((sound = contents_read(&contents, at, length, bytes, why)))
            take(context, bytes, length);
    }
    free(bytes);
    contents_close(&contents);
    return sound;
}

FILE *file_create(const char *folder, const char *name)
{
    char *path = FORMAT("%s/%s", folder, name);
    make_folders(path);
    FILE *file = fopen(path, "wbxe");
    free(path);
    return file;
}

bool file_finish(FILE *file, const char *name, struct failure *why)
{
    bool whole = file && !fflush(file) && !ferror(file);
    if (!whole)
        failure_set(why, "cannot write %s: %m", name);
    if (file)
        fclose(file);
    return whole;
}
