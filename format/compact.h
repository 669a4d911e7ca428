/* Moves a working writer to a new file that holds only part of the old one. */
#ifndef FORMAT_COMPACT_H
#define FORMAT_COMPACT_H

#include "format/writer.h"

/* The program may yet launch from a build that no kept call uses. Called with the writer locked. */
typedef bool build_in_use(uint64_t build);

/* Keeps, with their history: all calls that have not ended, the last `calls` that have, the last `calls` that
 * ran to their end, and the first `calls` that failed on the device. The new file is
 * `descriptor`, which the writer takes over, open at `temporary`; it is renamed to `path` when whole.
 * On failure the old file stays in use, and the caller removes `temporary`. Not within a writer_hold. */
bool writer_compact(struct writer *writer, uint64_t calls, build_in_use *in_use, int descriptor,
                    const char *temporary, const char *path, struct failure *why);

/* In the child of a fork, which must not write to its parent's file: gives `child` the definitions that
 * inherited objects refer to. */
bool writer_inherit(struct writer *child, struct writer *parent, build_in_use *in_use, struct failure *why);

/* Brackets a fork, so that the child finds the writer between two blocks. */
void writer_before_fork(struct writer *writer);
void writer_after_fork_in_parent(struct writer *writer);
void writer_after_fork_in_child(struct writer *parent); /* which may be null */

#endif
