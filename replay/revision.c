#include "replay/revision.h"

#include "analysis/origins.h"
#include "replay/edited_arguments.h"
#include "replay/edited_options.h"
#include "replay/placement.h"

#include <inttypes.h>

bool revision_wanted(const struct revision_wishes *wishes)
{
    return wishes->source_count || wishes->argument_count || wishes->options || wishes->global.given ||
           wishes->local.given;
}

static bool check_groups(const struct revision *revision, const struct call *call, struct failure *why)
{
    const Cap__Call *launch = call->launch;
    const Cap__Build *build = build_behind(revision->fleet->reader, call->kernel->build, why);
    const char *options = revision->wishes->options;
    /* From OpenCL C 2.0 on, the last group may be smaller; the driver decides. */
    if (!build || build->form != CAP__BUILD__FORM__SOURCE || strstr(build->options, "-cl-std=CL2") ||
        strstr(build->options, "-cl-std=CL3") || (options && strstr(options, "-cl-std=")))
        return true;
    for (size_t i = 0; i < launch->n_local_size && i < launch->n_global_size; i++)
        if (launch->local_size[i] && launch->global_size[i] % launch->local_size[i])
            return FAIL(why,
                        "the global size %" PRIu64 " is no multiple of the local size %" PRIu64
                        " in dimension %zu; change one, or give --local auto",
                        launch->global_size[i], launch->local_size[i], i);
    return true;
}

static bool edit_sizes(const struct revision *revision, struct call *call, struct failure *why)
{
    const struct range *global = &revision->wishes->global, *local = &revision->wishes->local;
    Cap__Call *launch = call->launch;
    if (global->given) {
        uint64_t offset[3] = {};
        for (size_t i = 0; i < launch->n_global_offset; i++)
            offset[i] = launch->global_offset[i];
        launch->dimensions = global->count;
        sizes_set(&launch->global_size, &launch->n_global_size, global->sizes, global->count);
        if (launch->n_global_offset)
            sizes_set(&launch->global_offset, &launch->n_global_offset, offset, global->count);
    }
    if (local->given)
        sizes_set(&launch->local_size, &launch->n_local_size, local->sizes, local->count);
    if (launch->n_local_size && launch->n_local_size != launch->dimensions)
        return FAIL(why, "the global size has %u dimension%s and the local size %zu; they need as many",
                    launch->dimensions, launch->dimensions == 1 ? "" : "s", launch->n_local_size);
    return !(global->given || local->given) || check_groups(revision, call, why);
}

static bool is_listed(const uint64_t *numbers, size_t count, uint64_t number)
{
    while (count && numbers[count - 1] != number)
        count--;
    return count;
}

bool revision_apply(const struct revision *revision, struct lazy_types *types, struct call *edited,
                    char **note, struct failure *why)
{
    const struct revision_wishes *wishes = revision->wishes;
    *edited = call_copy(types->call);
    if (wishes->source_count &&
        !is_listed(revision->programs, revision->program_count, edited->kernel->build))
        text_append(note, "; ", "--source is not for this kernel's program");
    for (size_t i = 0; i < wishes->argument_count; i++) {
        const char *edit = wishes->arguments[i];
        size_t index = 0;
        if (!argument_edit_find(edit, lazy_types_get(types), edited, &index, why))
            text_append(note, "; ", "--arg %s is not for this kernel", edit);
        else if (!argument_edit_apply(edit, &types->typed.arguments[index], index, revision->fleet, edited,
                                      why))
            return FAIL(why, "--arg %.100s: %s", edit, why->text);
    }
    /* "16,384" may have been meant as one number. */
    if (wishes->global.given && wishes->global.count != edited->launch->dimensions)
        text_append(note, "; ", "--global has %zu dimension%s, and the recorded call %u",
                    wishes->global.count, wishes->global.count == 1 ? "" : "s", edited->launch->dimensions);
    return edit_sizes(revision, edited, why) && call_assemble(edited, why);
}

/* Lists the builds that make a program, each with the source that it came from in place of a binary. */
static bool gather(struct revision *revision, uint64_t number, uint64_t **parts, size_t *count,
                   struct failure *why)
{
    struct reader *reader = revision->fleet->reader;
    APPEND(*parts, *count, number);
    for (size_t i = 0; i < *count; i++) {
        const Cap__Build *build = build_behind(reader, (*parts)[i], why);
        if (!build)
            return false;
        for (size_t k = 0; k < build->n_inputs; k++)
            if (!is_listed(*parts, *count, build->inputs[k]))
                APPEND(*parts, *count, build->inputs[k]);
    }
    return true;
}

/* The plain trial's copy of a build; the first time, it gets the user's options. */
static Cap__Build *own_build(struct revision *revision, uint64_t number, struct failure *why)
{
    struct trial *trial = &revision->plain;
    size_t before = trial->build_count;
    Cap__Build *build = trial_edit_build(trial, revision->fleet, number, why);
    if (trial->build_count == before)
        return build;
    trial->builds[before]->build = message_copy(build_behind(revision->fleet->reader, number, why));
    record_free(build);
    build = trial->builds[before]->build;
    if (revision->wishes->options && build->form != CAP__BUILD__FORM__OBJECTS)
        message_set_text(&build->options, options_merge(build->options, revision->wishes->options));
    return build;
}

/* `kernel` is "" for a build alone. `alone` says that no other program is chosen. */
static bool edit_program(struct revision *revision, uint64_t number, const char *kernel, bool alone,
                         struct failure *why)
{
    const struct revision_wishes *wishes = revision->wishes;
    uint64_t *parts = nullptr;
    Cap__Build **builds = nullptr;
    size_t count = 0, build_count = 0, before = revision->plain.build_count;
    bool sound = gather(revision, number, &parts, &count, why), changed = false;
    for (size_t i = 0; sound && i < count; i++)
        APPEND(builds, build_count, own_build(revision, parts[i], why));
    if (sound && wishes->options && (*builds)->form == CAP__BUILD__FORM__BINARY)
        sound =
            FAIL(why, "--options: build %" PRIu64 " is known only as a binary; record with --fresh-builds",
                 number);
    for (size_t i = 0; sound && i < wishes->source_count; i++)
        sound = placement_apply(&revision->files, wishes->sources[i], builds, parts, build_count, kernel,
                                alone, &changed, why);
    if (changed)
        APPEND(revision->programs, revision->program_count, number);
    /* A program that no edit is for keeps its binary. */
    while (!changed && !wishes->options && revision->plain.build_count > before)
        record_free(revision->plain.builds[--revision->plain.build_count]);
    free(builds);
    free(parts);
    return sound;
}

/* One call for each chosen kernel, and the number of programs behind them. */
struct survey {
    uint64_t *calls, *kernels, *programs;
    size_t count, kernel_count, program_count;
};

static struct survey survey_choice(const struct choice *choice)
{
    struct survey survey = {};
    struct failure ignored;
    for (uint64_t number = 0; (number = choice_next_build(choice, number));)
        APPEND(survey.programs, survey.program_count, number);
    for (uint64_t number = 0; (number = choice_next_call(choice, number));) {
        struct call call;
        if (!call_load(&call, choice->reader, number, &ignored))
            continue;
        if (!is_listed(survey.kernels, survey.kernel_count, call.launch->kernel)) {
            APPEND(survey.kernels, survey.kernel_count, call.launch->kernel);
            APPEND(survey.calls, survey.count, number);
            if (!is_listed(survey.programs, survey.program_count, call.kernel->build))
                APPEND(survey.programs, survey.program_count, call.kernel->build);
        }
        call_free(&call);
    }
    return survey;
}

/* Tries the edits on one call, so that a mistake is told once, before anything runs. */
static bool rehearse(struct revision *revision, struct lazy_types *types, bool alone, struct failure *misses,
                     bool *found, struct failure *why)
{
    const struct revision_wishes *wishes = revision->wishes;
    const struct call *call = types->call;
    struct call edited = {};
    char *note = nullptr;
    size_t index = 0;
    for (size_t i = 0; i < wishes->argument_count; i++)
        found[i] |= argument_edit_find(wishes->arguments[i], lazy_types_get(types), call, &index, &misses[i]);
    bool sound = (!(wishes->source_count || wishes->options) ||
                  is_listed(revision->programs, revision->program_count, call->kernel->build) ||
                  edit_program(revision, call->kernel->build, call->kernel->name, alone, why)) &&
                 (!call->inputs || *call->reason || revision_apply(revision, types, &edited, &note, why) ||
                  FAIL(why, "call %" PRIu64 " (%s): %s", call->number, call->kernel->name, why->text));
    call_free(&edited);
    free(note);
    return sound;
}

static bool edit_choice(struct revision *revision, const struct choice *choice, struct typing *typing,
                        struct failure *why)
{
    const struct revision_wishes *wishes = revision->wishes;
    struct survey survey = survey_choice(choice);
    struct failure *misses = NEW_ARRAY(struct failure, wishes->argument_count);
    bool *found = NEW_ARRAY(bool, wishes->argument_count), sound = true, alone = survey.program_count == 1;
    for (size_t i = 0; sound && i < survey.count; i++) {
        struct call call;
        struct lazy_types types = {.typing = typing, .call = &call};
        sound = call_load(&call, choice->reader, survey.calls[i], why) &&
                rehearse(revision, &types, alone, misses, found, why);
        typed_call_free(&types.typed);
        call_free(&call);
    }
    for (uint64_t number = 0; sound && (number = choice_next_build(choice, number));)
        sound = is_listed(revision->programs, revision->program_count, number) ||
                edit_program(revision, number, "", alone, why);
    for (size_t i = 0; sound && i < wishes->argument_count; i++)
        sound = found[i] || FAIL(why, "--arg %.100s: %s", wishes->arguments[i],
                                 *misses[i].text ? misses[i].text : "no call is chosen");
    free(found);
    free(misses);
    free(survey.calls);
    free(survey.kernels);
    free(survey.programs);
    return sound;
}

bool revision_open(struct revision *revision, const struct revision_wishes *wishes, struct fleet *fleet,
                   const struct choice *choice, struct typing *typing, struct failure *why)
{
    *revision = (struct revision){.wishes = wishes, .fleet = fleet, .files = {.fleet = fleet}};
    if ((wishes->options && !options_check(wishes->options, why)) ||
        !edit_choice(revision, choice, typing, why))
        return false;
    for (size_t i = 0; i < wishes->source_count; i++)
        if (!placement_check(&revision->files, wishes->sources[i], why))
            return false;
    if (revision->plain.build_count)
        revision->trial = trial_copy(&revision->plain);
    for (size_t i = 0; i < revision->trial.build_count; i++)
        edited_files_label(&revision->files, revision->trial.builds[i]->build);
    return true;
}

static bool is_in_use(const struct trial *trial, uint64_t blob)
{
    for (size_t i = 0; i < trial->build_count; i++) {
        const Cap__Build *build = trial->builds[i]->build;
        for (size_t h = 0; h <= build->n_headers; h++)
            if (blob == (h < build->n_headers ? build->headers[h]->text : build->code))
                return true;
    }
    return false;
}

char *revision_list_files(const struct revision *revision)
{
    enum { MOST_NAMED = 12 };
    char *list = nullptr;
    size_t count = 0;
    for (size_t i = 0; i < revision->files.count; i++)
        if (is_in_use(&revision->plain, revision->files.items[i]->blob) && count++ < MOST_NAMED)
            text_append(&list, ", ", "%s", revision->files.items[i]->name);
    if (count > MOST_NAMED)
        text_append(&list, " ", "and %zu more", count - MOST_NAMED);
    return list;
}

void revision_close(struct revision *revision)
{
    edited_files_free(&revision->files);
    trial_free(&revision->trial);
    trial_free(&revision->plain);
    free(revision->programs);
    *revision = (struct revision){};
}
