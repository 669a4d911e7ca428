/* Lays out a recorded build's headers under a folder, and redirects its source and options there.
 *
 * The folder mirrors the recording machine's root, so that includes find one another as they did. No header
 * is written outside it, and no option leads there. For the names in the texts, see redirects.h. */
#ifndef ANALYSIS_SOURCES_H
#define ANALYSIS_SOURCES_H

#include "format/reader.h"

struct source_tree {
    char *source; /* as the compiler should get it */
    size_t source_size;
    char *directory; /* where the compiler must run: the folder's copy of the recorded one */
    char *options;   /* with each path relative to that directory, and only options that are safe */
    char *dropped;   /* the other options, or null */
};

/* `folder` is empty or absent. Embedded headers are not written. Free the tree also on failure. */
bool source_tree_write(struct source_tree *tree, const struct reader *reader, const Cap__Build *build,
                       const char *folder, struct failure *why);
void source_tree_free(struct source_tree *tree);

/* A header's text, redirected as the source is, for the caller to free. */
char *source_of_header(const struct reader *reader, const Cap__Header *header, size_t *size,
                       struct failure *why);

/* `path`, taken from `directory` if it is relative, as an absolute path without "." or "..". */
char *path_resolve(const char *directory, const char *path);

#endif
