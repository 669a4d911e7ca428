/* The bytes of a capture file, as docs/format.md gives them. */
#ifndef FORMAT_BLOCK_H
#define FORMAT_BLOCK_H

#include "format/capture.pb-c.h"
#include "format/vector.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "these structs are written as they are in memory");

#define CAPTURE_MAGIC "\211CLCAP\r\n"
enum { CAPTURE_VERSION = 1 };

constexpr size_t CHUNK_SIZE = 128 << 10;
constexpr size_t BLOCK_LENGTH_LIMIT = 64 << 20;
constexpr uint64_t BLOB_SIZE_LIMIT = UINT64_C(512) << 30;
constexpr uint64_t BLOCK_OFFSET_MASK = (UINT64_C(1) << 56) - 1;
constexpr uint64_t RECORD_NUMBER_LIMIT = (UINT64_C(1) << 56) - 1;

enum block_kind {
    BLOCK_CHUNK = 1,
    BLOCK_LIST,
    BLOCK_INDEX,
    BLOCK_END,
    RECORD_PROCESS = 16,
    RECORD_DEVICE,
    RECORD_BUILD,
    RECORD_BUILD_RESULT,
    RECORD_KERNEL,
    RECORD_CALL,
    RECORD_INPUTS,
    RECORD_OUTPUTS,
    RECORD_SITE,
    RECORD_COMMAND,
    RECORD_STOP,
    RECORD_ATTENTION,
    RECORD_KINDS_END,
    RECORD_FIRST = RECORD_PROCESS,
};

/* The number of an end block that more is meant to follow. */
enum { END_INTERIM = 1 };

struct file_header {
    char magic[8];
    uint32_t version, reserved;
    uint64_t run; /* shared by the files of one recording */
    uint64_t checksum;
};

struct block_header {
    uint64_t kind_and_number;
    uint64_t checksum; /* of the payload */
    uint32_t length;   /* of the payload */
    uint32_t check;    /* of the fields above, and of the block's place in the file */
};

/* Begins both chunk and list blocks. */
struct blob_prefix {
    struct hash hash;
    uint64_t size;
};

struct list_prefix {
    struct blob_prefix blob;
    uint64_t base; /* 0, or the full list that the entries change */
};

struct list_change {
    uint64_t index, chunk;
};

struct index_entry {
    uint64_t number, offset;
};

/* An entry of the end block. */
struct index_page {
    uint64_t offset, first, last;
    uint32_t count, kind;
};

static inline enum block_kind block_kind(const struct block_header *header)
{
    return (enum block_kind)(header->kind_and_number & 0xff);
}

static inline uint64_t block_number(const struct block_header *header)
{
    return header->kind_and_number >> 8;
}

static inline size_t chunk_count(uint64_t size)
{
    return (size + CHUNK_SIZE - 1) / CHUNK_SIZE;
}

/* The length of chunk `index` of a blob. */
static inline size_t chunk_length(uint64_t size, size_t index)
{
    uint64_t rest = size - index * CHUNK_SIZE;
    return rest < CHUNK_SIZE ? rest : CHUNK_SIZE;
}

/* A blob's hash, from those of its chunks. */
static inline struct hash blob_hash(const struct hash *chunks, size_t count)
{
    return count == 1 ? *chunks : hash_bytes(chunks, count * sizeof *chunks);
}

uint64_t file_header_checksum(const struct file_header *header);
uint32_t block_header_check(const struct block_header *header, uint64_t offset);
bool block_header_valid(const struct block_header *header, uint64_t offset);
uint64_t block_checksum(enum block_kind kind, const void *payload, size_t length);

/* A header with all but `check`, which needs the block's offset. */
struct block_header block_header_for(enum block_kind kind, uint64_t number, const void *payload,
                                     size_t length);

/* Null for a kind that is no record, or that only a later clcap knows. */
const ProtobufCMessageDescriptor *record_descriptor(enum block_kind kind);

/* Calls `visit` on each blob field of a message, nested ones included, until it returns false. */
bool record_each_blob(ProtobufCMessage *message, bool (*visit)(void *context, uint64_t *blob), void *context);

/* Frees a message that was unpacked, or accepts null. */
void record_free(void *message);

void index_entries_sort(struct index_entry *entries, size_t count);

#endif
