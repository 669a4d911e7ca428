/* Decides which of a program's texts each file of --source replaces. */
#ifndef REPLAY_PLACEMENT_H
#define REPLAY_PLACEMENT_H

#include "replay/edited_files.h"

/* Puts a file, or the files of a folder, into the builds of one program, which have these numbers. A file
 * replaces the header that has its name, or else the source that has the kernel. Unless the program is
 * `alone`, a source must name the kernel. New headers beside an edited file come along. Sets `*changed` if
 * anything was replaced. */
bool placement_apply(struct edited_files *files, const char *path, Cap__Build **builds,
                     const uint64_t *numbers, size_t count, const char *kernel, bool alone, bool *changed,
                     struct failure *why);

/* Fails if `path` replaced nothing in any program. */
bool placement_check(const struct edited_files *files, const char *path, struct failure *why);

#endif
