/* The files that --source names: which of a program's texts each one replaces. */
#ifndef REPLAY_EDITED_FILES_H
#define REPLAY_EDITED_FILES_H

#include "analysis/findings.h"
#include "replay/edits.h"

struct edited_files {
    struct fleet *fleet;
    struct edited_file {
        char *name, *text; /* in UTF-8, with no byte order mark */
        size_t size;
        uint64_t blob;
    } * *items;
    size_t count;
    const char **used; /* the paths given that replaced something */
    size_t used_count;
};

/* Puts a file, or the files of a folder, into the builds of one program. A file replaces the header that has
 * its name, or else the source that has the kernel. Unless the program is `alone`, a source must name the
 * kernel. New headers beside an edited file come along. Sets `*changed` if anything was replaced. */
bool edited_files_apply(struct edited_files *files, const char *path, Cap__Build **builds, size_t count,
                        const char *kernel, bool alone, bool *changed, struct failure *why);

/* Fails if `path` replaced nothing in any program. */
bool edited_files_check(const struct edited_files *files, const char *path, struct failure *why);

/* Starts each edited text with a #line, so that logs and findings name the user's file. */
void edited_files_label(const struct edited_files *files, Cap__Build *build);

/* Gives the findings in such texts their lines as the user has them. */
void edited_files_quote(const struct edited_files *files, struct findings *findings);

void edited_files_free(struct edited_files *files);

#endif
