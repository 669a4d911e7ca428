/* Finds records by kind and number: from the file's own index as far as it has a sound one, and by a scan
 * of the rest. Only the pages that were used last are in memory. */
#ifndef FORMAT_INDEX_H
#define FORMAT_INDEX_H

#include "format/reader.h"

enum { PAGES_AT_HAND = 32 };

/* The records of one kind. */
struct shelf {
    struct shelved_page {
        struct index_page page;
        uint64_t floor; /* the lowest number in this page and those after it */
    } *pages;           /* in order of their last numbers */
    size_t page_count;
    struct index_entry *scanned; /* the records that are in no page, in order */
    size_t scanned_count;
    uint64_t count, last;
};

struct index {
    const struct reader *reader;
    struct condition *condition;
    struct shelf shelves[RECORD_KINDS_END];
    bool borrowed; /* the shelves are another index's */
    struct loaded_page {
        const struct index_page *page;
        struct index_entry *entries;
    } loaded[RECORD_KINDS_END][PAGES_AT_HAND];
};

/* Sets the rest of `condition` from its size. False when out of memory. */
bool index_open(struct index *index, const struct reader *reader, struct condition *condition);

/* An index for a twin of the reader that `original` belongs to. */
void index_borrow(struct index *index, const struct index *original, const struct reader *reader,
                  struct condition *condition);

void index_close(struct index *index);

/* The entry with the lowest number at or above `number`; number 0 if there is none. */
struct index_entry index_seek(struct index *index, enum block_kind kind, uint64_t number);

#endif
