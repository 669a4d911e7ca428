/* Reads blobs. Every byte handed out has been checked against its chunk's hash.
 * Any number of threads may read from one open blob. */
#ifndef FORMAT_CONTENTS_H
#define FORMAT_CONTENTS_H

#include "format/reader.h"

struct contents {
    const struct reader *reader;
    uint64_t size;
    size_t count;
    uint64_t *offsets; /* of each chunk's block */
    struct hash *hashes;
};

/* A blob's size and hash, without opening it. Two blobs with the same of both hold the same bytes. */
bool contents_peek(const struct reader *reader, uint64_t blob, struct blob_prefix *key, struct failure *why);

/* Reads the list of chunks. On failure there is nothing to close. */
bool contents_open(struct contents *contents, const struct reader *reader, uint64_t blob,
                   struct failure *why);

/* The same, and quicker where the blob shares chunks with `like`, which is open or zeroed. */
bool contents_open_like(struct contents *contents, const struct reader *reader, uint64_t blob,
                        const struct contents *like, struct failure *why);
void contents_close(struct contents *contents);

static inline struct blob_prefix contents_chunk_key(const struct contents *contents, size_t index)
{
    return (struct blob_prefix){contents->hashes[index], chunk_length(contents->size, index)};
}

/* Whether a range within the blob is one whole chunk, with the same bytes as the chunk before it. */
static inline bool contents_repeats(const struct contents *contents, uint64_t offset, uint64_t size)
{
    return offset && offset % CHUNK_SIZE == 0 && size == CHUNK_SIZE &&
           hash_equal(contents->hashes[offset / CHUNK_SIZE], contents->hashes[offset / CHUNK_SIZE - 1]);
}

bool contents_read_chunk(const struct contents *contents, size_t index, void *out, struct failure *why);

/* Any range within the blob, decoded on all cores. */
bool contents_read(const struct contents *contents, uint64_t offset, size_t length, void *out,
                   struct failure *why);

/* A chunk still encoded; `out` holds CHUNK_PAYLOAD_LIMIT bytes. */
bool contents_read_payload(const struct contents *contents, size_t index, void *out, size_t *length,
                           struct failure *why);

/* A whole source text, log or binary, with a NUL after it, for the caller to free. `size` may be null. */
constexpr uint64_t CONTENTS_LOAD_LIMIT = UINT64_C(1) << 30;
char *contents_load(const struct reader *reader, uint64_t blob, size_t *size, struct failure *why);

#endif
