/* Writes calls, which may have been edited, into a new capture with all that they need. Numbers are kept. */
#ifndef EXPORT_SAVE_H
#define EXPORT_SAVE_H

#include "replay/engine.h"

struct saved_call {
    const struct call *call;   /* its blobs may be annexed */
    const struct trial *trial; /* its edited builds replace the recorded ones; may be null */
    const uint64_t *outputs;   /* a blob for each region; null saves the call as unfinished */
    const Cap__Device *device; /* that gave the outputs; null for the recorded one */
};

/* A whole capture of one call. `descriptor` is an empty file, open for reading and writing, and stays the
 * caller's. */
bool save_call(struct reader *reader, struct saved_call call, int descriptor, struct failure *why);

/* The same in steps, for several calls. `scrub` leaves out paths, the command line and the host's name.
 * The first failure is kept for saving_close, and makes later steps do nothing. */
struct saving *saving_open(struct reader *reader, int descriptor, bool scrub);

/* In rising order of number. A build is saved as the first call that needs it has it. */
void saving_add_call(struct saving *saving, struct saved_call saved);

/* A call or a build just as it was recorded; for a build, `trial` may hold an edited one. */
void saving_copy_call(struct saving *saving, uint64_t number);
void saving_copy_build(struct saving *saving, uint64_t number, const struct trial *trial);

/* What to tell the user if earlier calls were left out that a saved one may need; else null. */
const char *saving_note(const struct saving *saving);

/* Frees the saving. */
bool saving_close(struct saving *saving, struct failure *why);

#endif
