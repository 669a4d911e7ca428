/* Where the tools find their parts, and keep their temporary files. Not for the library. */
#ifndef BASE_PLACES_H
#define BASE_PLACES_H

#include "format/failure.h"

#include <stddef.h>

/* A path under the library folder that belongs to this executable, for the caller to free. */
char *place_in_library(const char *name);

/* The first executable of that name on the PATH, for the caller to free; or null. */
char *place_on_path(const char *name);

/* A new, private, empty folder, for the caller to free the name of; null on failure. All such folders go
 * when the process ends, however it ends. */
char *scratch_folder(struct failure *why);

/* For a death by a signal: whatever is still there goes soon after this process. */
void remove_tree_after_exit(const char *path);

/* Creates a file, which must not exist, and the folders on the way to it. */
bool write_new_file(const char *path, const void *data, size_t size, struct failure *why);

/* Creates each folder that `path` names before its last slash. */
void make_folders(const char *path);

#endif
