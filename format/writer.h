/* Appends records to a capture. Any thread may call any function but writer_destroy.
 *
 * The first failure stops the writer for good: the file is cut back to its last whole block, a Stop
 * record is added if there is room, and every later write returns false. */
#ifndef FORMAT_WRITER_H
#define FORMAT_WRITER_H

#include "format/block.h"
#include "format/failure.h"

struct writer;

struct writer_options {
    uint64_t run;
    uint64_t size_limit; /* in bytes; 0 for none. That of the process holds too */
    bool sync;           /* flushing waits for the disk */
    bool uncompressed;
    /* Opens the file again if the descriptor has been closed behind the writer's back; may be null. */
    int (*reopen)(void);
};

/* Takes over `descriptor`, an empty file open for reading and writing, also on failure. */
struct writer *writer_create(int descriptor, struct writer_options options, struct failure *why);

/* Closes the file without flushing or sealing it. */
void writer_destroy(struct writer *writer);

/* Adds a record, which may wait in memory until the next flush. */
bool writer_add(struct writer *writer, enum block_kind kind, uint64_t number, const void *message);

/* Hands all that was added to the kernel, where it outlives the process. */
bool writer_flush(struct writer *writer);

/* Writes the index. Records may still follow; a reader then finds them by scanning. */
bool writer_seal(struct writer *writer);

void writer_stop(struct writer *writer, const char *reason);

/* Why the writer stopped, or null while it works. */
const char *writer_failure(struct writer *writer);

uint64_t writer_size(struct writer *writer);

/* Brackets the storing of blobs and the record that refers to them: compaction moves blobs, and waits
 * until no thread is between the two. Holds do not nest. */
void writer_hold(struct writer *writer);
void writer_release(struct writer *writer);

#endif
