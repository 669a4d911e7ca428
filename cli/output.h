/* A file that takes its name only when it is whole. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <stdio.h>

struct output {
    FILE *file;
    char *path, *temporary;
};

/* Complains if it fails. A capture is replaced only with `force`; with `careful`, so is any other file. */
bool output_open(struct output *output, const char *path, bool force, bool careful);

/* Keeps the file if `keep`. Returns whether it was kept, and complains if it could not be. */
bool output_close(struct output *output, bool keep);

/* Whether a file can be made beside `path`; else sets errno. It makes one, since access() says yes to root
 * for /proc and the like. */
bool output_is_possible(const char *path);

#endif
