/* The files that --source names, and how compilers' messages come to name them. */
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
    } **items;
    size_t count;
    const char **used; /* the paths given that replaced something */
    size_t used_count;
};

/* Reads each file once; the result lasts as long as `files`. */
const struct edited_file *edited_files_load(struct edited_files *files, const char *name,
                                            struct failure *why);

/* How many of their last parts two paths share. */
size_t path_shared_parts(const char *a, const char *b);

/* Starts each edited text with a #line, so that logs and findings name the user's file. */
void edited_files_label(const struct edited_files *files, Cap__Build *build);

/* Gives the findings in such texts their lines as the user has them. */
void edited_files_quote(const struct edited_files *files, struct findings *findings);

void edited_files_free(struct edited_files *files);

#endif
