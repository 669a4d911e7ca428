/* Changed copies of recorded builds and bytes, for trials. The capture itself is never changed. */
#ifndef REPLAY_EDITS_H
#define REPLAY_EDITS_H

#include "replay/engine.h"

/* A blob that the reader and the fleet's workers accept like any other, until the fleet closes. */
uint64_t edits_store(struct fleet *fleet, const void *data, size_t size);

/* Null if the trial, which may be null, leaves that build as it was recorded. */
Cap__Build *trial_find_build(const struct trial *trial, uint64_t number);

/* The trial's own copy of a build, made the first time, for the caller to change; null if there is no such
 * build. Each call makes the trial a new edition, which workers build afresh. */
Cap__Build *trial_edit_build(struct trial *trial, struct fleet *fleet, uint64_t number, struct failure *why);

/* Adds a header to an edited build. */
void build_add_header(Cap__Build *build, const char *path, uint64_t text);

/* A copy with builds of its own, to trial_free. Null gives a plain trial. */
struct trial trial_copy(const struct trial *trial);

void trial_free(struct trial *trial);

/* A copy of a call whose messages are its own to change; call_assemble it afterwards, and call_free it. */
struct call call_copy(const struct call *call);

/* Of all its regions together. */
uint64_t call_memory(const struct call *call);

bool call_has_images(const struct call *call);

/* Replaces a list of sizes in a message. */
void sizes_set(uint64_t **field, size_t *field_count, const uint64_t *values, size_t count);

#endif
