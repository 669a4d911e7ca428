/* Finds records by kind and number: from the file's own index if it has a sound one, else by a scan. */
#ifndef FORMAT_INDEX_H
#define FORMAT_INDEX_H

#include "format/reader.h"

struct index {
    const struct reader *reader;
    struct condition *condition;
    struct shelf {
        struct loaded_page {
            struct index_page page;
            struct index_entry *entries; /* NULL until needed */
        } * pages;
        size_t count, recent;
    } shelves[RECORD_KINDS_END];
};

/* Sets the rest of `condition` from its size. False when out of memory. */
bool index_open(struct index *index, const struct reader *reader, struct condition *condition);
void index_close(struct index *index);

/* The entry with the lowest number at or above `number`; number 0 if there is none. */
struct index_entry index_seek(struct index *index, enum block_kind kind, uint64_t number);

#endif
