/* Reads the records of a capture: whole, torn by a crash, damaged, or still being written.
 * Nothing in the file is trusted. One thread uses a reader at a time, but see reader_block. */
#ifndef FORMAT_READER_H
#define FORMAT_READER_H

#include "format/block.h"
#include "format/failure.h"

struct reader;

/* What opening the file found. Only `verify` looks at every byte. */
struct condition {
    uint64_t size, run;
    bool sealed;            /* it ends in an index */
    uint64_t torn_bytes;    /* of an incomplete last block */
    uint64_t damaged_bytes; /* that had to be skipped; the records in them are missing */
    uint64_t first_damage;
};

/* Messages do not name the file. */
struct reader *reader_open(const char *path, struct failure *why);

/* The same for the first `length` bytes, at most, of a file that stays the caller's. */
struct reader *reader_borrow(int descriptor, uint64_t length, struct failure *why);

/* A reader of the same file, for another thread; null when out of memory. It shares the index, so until it
 * is closed `reader` must stay open and look up no record. */
struct reader *reader_twin(const struct reader *reader);

void reader_close(struct reader *reader);

const struct condition *reader_condition(const struct reader *reader);
int reader_descriptor(const struct reader *reader);

uint64_t reader_count(struct reader *reader, enum block_kind kind);

/* The lowest record number above `after`, or 0. */
uint64_t reader_next(struct reader *reader, enum block_kind kind, uint64_t after);

/* The highest record number, or 0. */
uint64_t reader_last(struct reader *reader, enum block_kind kind);

/* The offset of a record's block, or 0 if there is no such record. */
uint64_t reader_find(struct reader *reader, enum block_kind kind, uint64_t number);

/* Returns a message for the caller to record_free; null if it is missing or damaged. */
void *reader_load(struct reader *reader, enum block_kind kind, uint64_t number, struct failure *why);

/* The same for records that many calls share. The reader owns the message until it closes.
 * A build is refused if, with those that it is made from, it is past the limits. */
const void *reader_definition(struct reader *reader, enum block_kind kind, uint64_t number,
                              struct failure *why);

/* Reads and checks the block at `offset`. The caller frees the payload. Any thread may call this. */
void *reader_block(const struct reader *reader, uint64_t offset, struct block_header *header,
                   struct failure *why);

/* Reads up to `size` bytes, and returns how many there were. Any thread may call this. */
size_t reader_bytes(const struct reader *reader, uint64_t offset, void *out, size_t size);

/* Sets the failure for a block that is not what it should be, and returns false. */
bool reader_damaged(uint64_t offset, struct failure *why);

/* Blobs made after the recording, such as edited inputs and replayed outputs, are in scratch captures that
 * are annexed to the reader. A blob there is known by its offset with the annex's number in the top byte,
 * and is then accepted wherever the reader's own blobs are. */
enum { ANNEX_SHIFT = 56, ANNEX_LIMIT = 128 };

static inline uint64_t annexed_blob(unsigned annex, uint64_t offset)
{
    return offset ? (uint64_t)annex << ANNEX_SHIFT | offset : 0;
}

/* The descriptor stays the caller's. Returns the number, which is the lowest free one from 1, or 0. */
unsigned reader_annex(struct reader *reader, int descriptor);
void reader_unannex(struct reader *reader, unsigned annex);

#endif
