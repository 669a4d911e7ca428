/* The inside of a writer, shared by the files that append blocks, store blobs and compact. */
#ifndef FORMAT_WRITER_PRIVATE_H
#define FORMAT_WRITER_PRIVATE_H

#include "format/pool.h"
#include "format/writer.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

enum { INDEX_PAGE_ENTRIES = 4096, WRITER_BUFFER_SIZE = 32768 };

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

struct writer {
    pthread_rwlock_t steady;
    pthread_mutex_t lock;       /* guards `output` and `failure` */
    pthread_mutex_t blobs_lock; /* so that a look-up need not wait for a write; taken after `lock` */
    struct output *output;
    struct writer_options options;
    uint64_t generation; /* differs for each output in the process; changes only under both locks */
    atomic_bool stopped;
    struct failure failure;
};

/* With the lock held. Returns the block's offset, or 0 if the writer has stopped. */
uint64_t writer_append(struct writer *writer, struct block_header header, const void *payload);

enum { MOST_AT_ONCE = POOL_SPAN };

struct outgoing {
    struct block_header header;
    const void *payload;
    uint64_t offset; /* set by the append */
};

/* The same for up to MOST_AT_ONCE blocks that are no records, in one write. */
bool writer_append_all(struct writer *writer, struct outgoing *const *blocks, size_t count);

bool writer_flush_locked(struct writer *writer);

void store_forget_all(struct output *output);

/* Before the first feed, and in the child of a fork, where the threads that were feeding no longer exist. */
void store_free_all_spans(void);

#endif
