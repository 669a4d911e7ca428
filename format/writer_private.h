/* The inside of a writer, shared by the files that append blocks, store blobs and compact. */
#ifndef FORMAT_WRITER_PRIVATE_H
#define FORMAT_WRITER_PRIVATE_H

#include "format/writer.h"

#include <pthread.h>
#include <stdatomic.h>

enum { INDEX_PAGE_ENTRIES = 4096, WRITER_BUFFER_SIZE = 32768 };

/* All that belongs to one file on disk; compaction swaps it for another. */
struct output {
    int descriptor;
    uint64_t flushed; /* always the end of a block */
    size_t buffered;
    uint8_t buffer[WRITER_BUFFER_SIZE];
    struct open_page {
        struct index_entry *entries;
        size_t count;
    } open_pages[RECORD_KINDS_END];
    struct index_page *pages;
    size_t page_count, unindexed;
    struct stored_blob *blobs; /* the table of store.c */
};

struct writer {
    pthread_rwlock_t steady;
    pthread_mutex_t lock; /* guards `output` and `failure` */
    struct output *output;
    struct writer_options options;
    uint64_t generation; /* differs for each output in the process; changes only under both locks */
    atomic_bool stopped;
    struct failure failure;
};

/* With the lock held. Returns the block's offset, or 0 if the writer has stopped. */
uint64_t writer_append(struct writer *writer, struct block_header header, const void *payload);

bool writer_flush_locked(struct writer *writer);

void store_forget_all(struct output *output);

#endif
