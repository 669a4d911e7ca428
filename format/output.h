/* A capture file that is being appended to: its buffer and its index. One thread uses it at a time.
 * What fails sets errno, and loses the buffered blocks. */
#ifndef FORMAT_OUTPUT_H
#define FORMAT_OUTPUT_H

#include "format/block.h"
#include "format/pool.h"

#include <sys/types.h>
#include <sys/uio.h>

enum { INDEX_PAGE_ENTRIES = 4096, WRITER_BUFFER_SIZE = 32768, MOST_AT_ONCE = POOL_SPAN };

/* All that belongs to one file on disk; compaction swaps it for another. */
struct output {
    int descriptor;
    dev_t device; /* of the file, which the descriptor may cease to be */
    ino_t inode;
    int (*reopen)(void);
    uint64_t flushed; /* always the end of a block */
    uint64_t synced;
    uint64_t reserved;      /* disk space has been asked for up to here */
    uint64_t process_limit; /* on the size of files, as of the last write */
    size_t buffered;
    uint8_t buffer[WRITER_BUFFER_SIZE];
    struct open_page {
        struct index_entry *entries;
        size_t count;
    } open_pages[RECORD_KINDS_END];
    struct index_page *pages;
    size_t page_count, unindexed;
    uint64_t ended, records_since_end; /* the offset of the last end block, and the records after it */
    struct stored_blob *blobs;         /* the table of store.c, under `blobs_lock` */
};

/* Takes over `descriptor`, unless it returns null for lack of memory. */
struct output *output_create(int descriptor, int (*reopen)(void));
void output_destroy(struct output *output);

static inline uint64_t output_end(const struct output *output)
{
    return output->flushed + output->buffered;
}

/* Also brings `process_limit` up to date. */
bool output_may_grow_to(struct output *output, uint64_t size);

/* Asks for disk space ahead of the writes, but not past `limit` unless that is 0. */
void output_reserve(struct output *output, uint64_t limit);

/* Buffers the parts of up to MOST_AT_ONCE blocks, `length` bytes in all, or writes them if they do not fit.
 */
bool output_put(struct output *output, const struct iovec *parts, size_t count, size_t length);

/* Returns the block's offset, or 0. */
uint64_t output_append(struct output *output, struct block_header header, const void *payload);

bool output_flush(struct output *output);
bool output_sync(struct output *output);

bool output_index(struct output *output, enum block_kind kind, uint64_t number, uint64_t offset);
bool output_add_end(struct output *output, uint64_t number);
bool output_seal(struct output *output);

#endif
