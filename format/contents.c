#include "format/contents.h"

#include "format/codec.h"
#include "format/pool.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

bool contents_peek(const struct reader *reader, uint64_t blob, struct blob_prefix *key, struct failure *why)
{
    struct {
        struct block_header header;
        struct blob_prefix key;
    } start;
    *key = (struct blob_prefix){};
    if (!blob)
        return true;
    if (reader_bytes(reader, blob, &start, sizeof start) != sizeof start ||
        !block_header_valid(&start.header, blob) || start.header.length < sizeof *key || !start.key.size ||
        start.key.size > BLOB_SIZE_LIMIT ||
        block_kind(&start.header) != (start.key.size > CHUNK_SIZE ? BLOCK_LIST : BLOCK_CHUNK))
        return reader_damaged(blob, why);
    *key = start.key;
    return true;
}

/* What a list refers to is in the same file as the list. */
static uint64_t beside(uint64_t list, uint64_t offset)
{
    return (list & ~BLOCK_OFFSET_MASK) | (offset & BLOCK_OFFSET_MASK);
}

static bool read_list(struct contents *contents, uint64_t offset, bool must_be_full, struct failure *why)
{
    struct block_header header;
    struct list_prefix *list = reader_block(contents->reader, offset, &header, why);
    if (!list)
        return false;
    size_t length = header.length - sizeof *list, full_length = contents->count * sizeof *contents->offsets;
    bool sound =
        block_kind(&header) == BLOCK_LIST && header.length >= sizeof *list &&
        list->blob.size == contents->size &&
        (list->base ? !must_be_full && length % sizeof(struct list_change) == 0 : length == full_length);
    if (!sound) {
        reader_damaged(offset, why);
    } else if (!list->base) {
        memcpy(contents->offsets, list + 1, length);
    } else {
        const struct list_change *changes = (const void *)(list + 1);
        sound = read_list(contents, beside(offset, list->base), true, why);
        for (size_t i = 0; sound && i < length / sizeof *changes; i++)
            if ((sound = changes[i].index < contents->count || reader_damaged(offset, why)))
                contents->offsets[changes[i].index] = changes[i].chunk;
    }
    free(list);
    return sound;
}

static bool read_hashes(struct contents *contents, uint64_t blob, struct hash whole,
                        const struct contents *like, struct failure *why)
{
    struct blob_prefix key = {};
    bool alike = like->reader == contents->reader && like->size == contents->size;
    for (size_t i = 0; i < contents->count; i++) {
        uint64_t offset = contents->offsets[i] = beside(blob, contents->offsets[i]);
        if (alike && like->offsets[i] == offset)
            key = contents_chunk_key(like, i);
        else if ((!i || offset != contents->offsets[i - 1]) &&
                 !contents_peek(contents->reader, offset, &key, why))
            return false;
        if (key.size != chunk_length(contents->size, i))
            return reader_damaged(blob, why);
        contents->hashes[i] = key.hash;
    }
    return hash_equal(whole, blob_hash(contents->hashes, contents->count)) || reader_damaged(blob, why);
}

bool contents_open(struct contents *contents, const struct reader *reader, uint64_t blob, struct failure *why)
{
    return contents_open_like(contents, reader, blob, &(struct contents){}, why);
}

bool contents_open_like(struct contents *contents, const struct reader *reader, uint64_t blob,
                        const struct contents *like, struct failure *why)
{
    struct blob_prefix key;
    *contents = (struct contents){.reader = reader};
    if (!contents_peek(reader, blob, &key, why))
        return false;
    contents->size = key.size;
    contents->count = chunk_count(key.size);
    contents->offsets = calloc(contents->count + 1, sizeof *contents->offsets);
    contents->hashes = calloc(contents->count + 1, sizeof *contents->hashes);
    bool opened = (contents->offsets && contents->hashes) || FAIL_MEMORY(why);
    if (opened && contents->count > 1) {
        opened = read_list(contents, blob, false, why) && read_hashes(contents, blob, key.hash, like, why);
    } else if (opened) {
        contents->offsets[0] = blob;
        contents->hashes[0] = key.hash;
    }
    if (!opened)
        contents_close(contents);
    return opened;
}

void contents_close(struct contents *contents)
{
    free(contents->offsets);
    free(contents->hashes);
    *contents = (struct contents){};
}

bool contents_read_payload(const struct contents *contents, size_t index, void *out, size_t *length,
                           struct failure *why)
{
    uint64_t offset = contents->offsets[index];
    struct block_header header;
    if (reader_bytes(contents->reader, offset, &header, sizeof header) != sizeof header ||
        header.length > CHUNK_PAYLOAD_LIMIT ||
        reader_bytes(contents->reader, offset + sizeof header, out, header.length) != header.length ||
        block_checksum(BLOCK_CHUNK, out, header.length) != header.checksum)
        return reader_damaged(offset, why);
    *length = header.length;
    return true;
}

/* Copies bytes [from, to) of a chunk to `out`. */
static bool read_part(const struct contents *contents, size_t index, size_t from, size_t to, uint8_t *out,
                      struct failure *why)
{
    struct codec *codec = codec_take();
    if (!codec)
        return FAIL_MEMORY(why);
    struct blob_prefix key = contents_chunk_key(contents, index);
    uint8_t *whole = to - from == key.size ? out : codec_input(codec);
    size_t length = 0;
    bool read = contents_read_payload(contents, index, codec_payload(codec), &length, why) &&
                (codec_decode(codec, codec_payload(codec), length, key, whole) ||
                 reader_damaged(contents->offsets[index], why));
    if (read && whole != out)
        memcpy(out, whole + from, to - from);
    codec_give_back(codec);
    return read;
}

bool contents_read_chunk(const struct contents *contents, size_t index, void *out, struct failure *why)
{
    return read_part(contents, index, 0, chunk_length(contents->size, index), out, why);
}

struct range {
    const struct contents *contents;
    uint64_t start, end;
    uint8_t *out;
    atomic_bool failed;
    struct failure *why;
};

static void read_chunk_of_range(void *context, size_t place)
{
    struct range *range = context;
    size_t index = range->start / CHUNK_SIZE + place;
    uint64_t base = index * CHUNK_SIZE, from = base > range->start ? base : range->start,
             to = base + CHUNK_SIZE < range->end ? base + CHUNK_SIZE : range->end;
    struct failure why;
    if (!range->failed &&
        !read_part(range->contents, index, from - base, to - base, range->out + (from - range->start),
                   &why) &&
        !atomic_exchange(&range->failed, true))
        *range->why = why;
}

bool contents_read(const struct contents *contents, uint64_t offset, size_t length, void *out,
                   struct failure *why)
{
    if (offset > contents->size || length > contents->size - offset)
        return FAIL(why, "the capture holds %" PRIu64 " bytes where %" PRIu64 " should be", contents->size,
                    offset + length);
    struct range range = {contents, offset, offset + length, out, false, why};
    if (length)
        pool_run(chunk_count(range.end) - offset / CHUNK_SIZE, read_chunk_of_range, &range);
    return !range.failed;
}

char *contents_load(const struct reader *reader, uint64_t blob, size_t *size, struct failure *why)
{
    struct contents contents;
    if (!contents_open(&contents, reader, blob, why))
        return nullptr;
    char *bytes = nullptr;
    if (contents.size > CONTENTS_LOAD_LIMIT) {
        failure_set(why, "a program text or binary of %" PRIu64 " bytes is past the limit of 1 GiB",
                    contents.size);
    } else if (!(bytes = malloc(contents.size + 1))) {
        failure_set(why, "out of memory");
    } else if (!contents_read(&contents, 0, contents.size, bytes, why)) {
        free(bytes);
        bytes = nullptr;
    } else {
        bytes[contents.size] = '\0';
    }
    if (size)
        *size = contents.size;
    contents_close(&contents);
    return bytes;
}
