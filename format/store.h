/* Stores bytes in a capture as blobs: cut into chunks, each of which is in the file once.
 * Every function returns false once the writer has stopped. */
#ifndef FORMAT_STORE_H
#define FORMAT_STORE_H

#include "format/writer.h"

/* What is remembered of one piece of memory between snapshots, so that the next costs what changed.
 * Starts zeroed. One thread uses it at a time. */
struct track {
    uint64_t blob;    /* the last snapshot, after store_end */
    struct hash hash; /* of that snapshot: equal hashes mean equal bytes */

    uint64_t size, generation;
    struct hash *hashes;
    struct tracked_chunk *chunks;
    uint64_t base, spent_on_changes;
    bool text;
};

/* A snapshot is store_begin, store_feed for all of its bytes, and store_end. `size` is above 0. */
bool store_begin(struct writer *writer, struct track *track, uint64_t size);

/* `offset` is a multiple of CHUNK_SIZE, and so is `length` but at the end. The bytes may change meanwhile:
 * what is stored then is some mixture of old and new, with the right hash. */
bool store_feed(struct writer *writer, struct track *track, uint64_t offset, const void *data, size_t length);

bool store_end(struct writer *writer, struct track *track);

/* Whether track->blob is a snapshot in the writer's present file. */
bool store_holds(const struct writer *writer, const struct track *track);

void track_free(struct track *track);

/* A whole blob in one step; no bytes give blob 0. */
bool store_bytes(struct writer *writer, const void *data, size_t size, bool text, uint64_t *blob);

/* Copies a blob from another capture, without decoding it. */
struct reader;
bool store_copy(struct writer *writer, struct reader *from, uint64_t *blob, struct failure *why);

#endif
