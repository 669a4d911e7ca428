/* Names and creates this process's capture file, so that no other capture is lost. */
#ifndef INTERPOSE_FILE_H
#define INTERPOSE_FILE_H

#include "format/writer.h"

/* Creates the file nearest in name to `wanted` that is free. `*path` lasts as long as the process. */
struct writer *file_create(const char *wanted, uint64_t run, char **path, struct failure *why);

/* Replaces the file with one that holds only what --last keeps. */
bool file_compact(struct writer *writer, const char *path, uint64_t run, struct failure *why);

#endif
