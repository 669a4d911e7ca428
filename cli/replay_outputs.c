#include "cli/replay_outputs.h"

#include "base/run.h"
#include "cli/page_file.h"
#include "export/save.h"
#include "viewer/page.h"
#include "viewer/report.h"

#include <ctype.h>

/* With several devices, "a.clcap" becomes "a.pocl.clcap" and so on. */
static bool open_saved(struct outputs *outputs, const struct replay_wishes *wishes,
                       const struct session *session)
{
    bool opened = true;
    outputs->trial = session->revision ? &session->revision->plain : nullptr;
    for (size_t i = 0; opened && i < session->seat_count; i++) {
        char *tag = COPY(session->seats[i].name);
        for (char *at = tag; *at; at++)
            if (!isalnum((unsigned char)*at))
                *at = '-';
        char *path = session->seat_count > 1 ? must(run_tagged_name(wishes->save, tag)) : COPY(wishes->save);
        struct saved saved;
        if ((opened = output_open(&saved.file, path, wishes->force, true))) {
            saved.saving = saving_open(session->fleet->reader, fileno(saved.file.file), false);
            APPEND(outputs->saved, outputs->saved_count, saved);
        }
        free(path);
        free(tag);
    }
    return opened;
}

bool outputs_open(struct outputs *outputs, const struct replay_wishes *wishes, const struct opened *capture,
                  const struct session *session, bool json, bool name_devices)
{
    const struct choice *choice = &capture->choice;
    *outputs = (struct outputs){};
    const char *paths[] = {wishes->junit, wishes->html, wishes->save};
    for (size_t i = 0; i < COUNT(paths); i++) {
        const char *next = paths[(i + 1) % COUNT(paths)];
        if (paths[i] && next && !strcmp(paths[i], next)) {
            complain("%s is given for two outputs; each needs a file of its own", next);
            return false;
        }
    }
    if ((wishes->junit && !output_open(&outputs->junit, wishes->junit, wishes->force, false)) ||
        (wishes->html && !page_file_open(&outputs->html, wishes->html, wishes->force)) ||
        (wishes->save && !open_saved(outputs, wishes, session)))
        return false;
    struct report_options options = {.capture = capture->path,
                                     .json = json,
                                     .all = wishes->all,
                                     .name_devices = name_devices,
                                     .expected = choice_count_calls(choice) / wishes->shards,
                                     .kernel_width = kernel_column_width(choice->reader),
                                     .junit = outputs->junit.file};
    outputs->report = report_open(options);
    if (wishes->html) {
        outputs->page = page_open(capture->path, choice, capture->typing, wishes->html_budget);
        page_name_tolerance(outputs->page, wishes->tolerance);
    }
    return true;
}

/* The page shows the recorded source and arguments, whatever ran. */
static void add_to_page(struct page *page, const struct result *results, size_t count)
{
    struct result *noted = memcpy(NEW_ARRAY(struct result, count), results, count * sizeof *results);
    for (size_t i = 0; i < count; i++) {
        noted[i].note = results[i].note ? COPY(results[i].note) : nullptr;
        if (results[i].edited)
            text_append(
                &noted[i].note, "; ",
                "this is an edited replay, and the page shows the source and arguments as recorded; to "
                "see the edited ones, use --save and view that capture");
    }
    page_add_results(page, noted, count);
    while (count)
        free(noted[--count].note);
    free(noted);
}

static void receive(void *context, const struct result *results, size_t count)
{
    struct outputs *outputs = context;
    struct result_sink report = report_sink(outputs->report);
    report.receive(report.context, results, count);
    if (outputs->page)
        add_to_page(outputs->page, results, count);
    for (size_t i = 0; i < outputs->saved_count; i++) {
        const struct result *result = &results[i];
        if (result->is_build)
            saving_copy_build(outputs->saved[i].saving, result->number, outputs->trial);
        else if (result->call)
            saving_add_call(
                outputs->saved[i].saving,
                (struct saved_call){result->call, outputs->trial, result->actual.blobs, result->description});
    }
}

struct result_sink outputs_sink(struct outputs *outputs)
{
    return (struct result_sink){receive, outputs};
}

/* Both return false if the file was wanted and is not there. */
static bool finish_file(struct output *file, bool ran)
{
    return !file->file || output_close(file, ran);
}

static bool finish_saved(struct saved *saved, bool ran)
{
    struct failure why;
    if (saving_note(saved->saving))
        complain("note: %s", saving_note(saved->saving));
    bool whole = saving_close(saved->saving, &why);
    const char *path = saved->file.path ? transient(COPY(saved->file.path)) : nullptr;
    if (ran && !whole)
        complain("cannot write %s: %s", path ? path : "the output", why.text);
    bool kept = output_close(&saved->file, ran && whole);
    if (kept && path)
        complain("saved %s", path);
    return kept;
}

enum exit_status outputs_close(struct outputs *outputs)
{
    bool ran = outputs->report;
    enum exit_status status = ran ? report_close(outputs->report) : EXIT_TROUBLE;
    bool kept = finish_file(&outputs->junit, ran);
    if (outputs->page)
        page_finish(outputs->page, outputs->html.file);
    kept &= finish_file(&outputs->html, ran);
    for (size_t i = 0; i < outputs->saved_count; i++)
        kept &= finish_saved(&outputs->saved[i], ran);
    free(outputs->saved);
    return kept ? status : status_combine(status, EXIT_TROUBLE);
}
