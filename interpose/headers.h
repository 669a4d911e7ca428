/* Collects every file that a build may include, erring on the side of too many. */
#ifndef INTERPOSE_HEADERS_H
#define INTERPOSE_HEADERS_H

#include "format/writer.h"

/* A text that the program hands to the compiler, with a NUL after its `size` bytes. */
struct given_text {
    const char *name; /* null for the source, which comes first; else an embedded header's */
    const char *text;
    size_t size;
};

/* Stores the texts and the files, and fills in the build's code, headers and includes from its options and
 * directory. What it adds is freed with the build. Sets `*enqueues` if any text names enqueue_kernel. */
bool headers_collect(struct writer *writer, Cap__Build *build, const struct given_text *texts, size_t count,
                     bool *enqueues);

#endif
