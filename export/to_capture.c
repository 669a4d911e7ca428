#include "analysis/origins.h"
#include "export/plan.h"
#include "export/save.h"
#include "viewer/progress.h"

#include <inttypes.h>

static void note_unscrubbed(struct export_job *job, uint64_t number, int depth)
{
    enum { DEEPEST = 3 };
    struct failure ignored;
    const Cap__Build *build = build_behind(job->choice->reader, number, &ignored);
    if (build && (build->form == CAP__BUILD__FORM__BINARY || build->form == CAP__BUILD__FORM__IL))
        export_note(job, "build %" PRIu64 " has no source, and any paths inside its binary are not scrubbed",
                    number);
    for (size_t i = 0; build && depth < DEEPEST && i < build->n_inputs; i++)
        note_unscrubbed(job, build->inputs[i], depth + 1);
}

bool export_capture(struct export_job *job, int descriptor, bool scrub)
{
    const struct choice *choice = job->choice;
    struct saving *saving = saving_open(choice->reader, descriptor, scrub);
    uint64_t last_build = 0, done = 0, total = choice_count_calls(choice);
    for (uint64_t number = 0; (number = choice_next_build(choice, number));) {
        saving_copy_build(saving, number, nullptr);
        if (scrub)
            note_unscrubbed(job, number, 0);
    }
    for (uint64_t number = 0; (number = choice_next_call(choice, number));) {
        struct call call;
        progress_show("exporting", done++, total);
        saving_copy_call(saving, number);
        if (!scrub || !call_load(&call, choice->reader, number, &job->why))
            continue;
        if (call.kernel->build != last_build)
            note_unscrubbed(job, last_build = call.kernel->build, 0);
        call_free(&call);
    }
    progress_clear();
    if (saving_note(saving))
        export_note(job, "%s", saving_note(saving));
    return saving_close(saving, &job->why);
}
