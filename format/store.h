/* Stores bytes in a capture as blobs: cut into chunks, each of which is in the file once.
 * Every function returns false once the writer has stopped. */
#ifndef FORMAT_STORE_H
#define FORMAT_STORE_H

#include "format/writer.h"

#include <stdatomic.h>

/* What is remembered of one piece of memory between snapshots, so that the next costs what changed.
 * Starts zeroed. One thread uses it at a time. */
struct track {
    uint64_t blob;    /* the last snapshot, after store_end */
    struct hash hash; /* of that snapshot: equal hashes mean equal bytes */

    uint64_t size, generation;
    struct hash *hashes;
    struct tracked_chunk *chunks;
    uint64_t base, spent_on_changes;
    void *notes; /* the owner's, from malloc; freed with the track */
    bool text;
    _Atomic struct layout layout; /* of the chunk that was encoded last */
    atomic_bool has_layout;
    atomic_uint encoded;
};

/* A snapshot is store_begin, store_feed for all of its bytes, and store_end. `size` is above 0. */
bool store_begin(struct writer *writer, struct track *track, uint64_t size);

/* Whole chunks of a snapshot, one after another in memory. */
struct pieces {
    const void *data;
    size_t count;
    size_t first;          /* the index of the first, if they follow one another in the snapshot; or else */
    const size_t *indexes; /* that of each */
};

/* The bytes may change meanwhile: what is stored then is some mixture of old and new, with the right hash.
 * If store_holds was true before store_begin, chunks that are not fed stay as in the last snapshot. */
bool store_feed(struct writer *writer, struct track *track, struct pieces pieces);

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
