#include "replay/prelude.h"

#include "analysis/parse.h"

bool prelude_add(struct trial *trial, struct fleet *fleet, const struct call *call, const char *path,
                 const char *text, struct failure *why)
{
    size_t count = 0;
    uint64_t *builds = source_builds(fleet->reader, call->kernel->build, &count);
    bool added = count || FAIL(why, "the capture has no source for this program");
    for (size_t i = 0; added && i < count; i++) {
        Cap__Build *build = trial_edit_build(trial, fleet, builds[i], why);
        if ((added = build)) {
            build_add_header(build, path, edits_store(fleet, text, strlen(text)));
            message_set_text(&build->options, FORMAT("-include %s %s", path, build->options));
        }
    }
    free(builds);
    return added;
}
