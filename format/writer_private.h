/* The inside of a writer, shared by the files that append blocks, store blobs and compact. */
#ifndef FORMAT_WRITER_PRIVATE_H
#define FORMAT_WRITER_PRIVATE_H

#include "format/output.h"
#include "format/writer.h"

#include <pthread.h>
#include <stdatomic.h>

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
