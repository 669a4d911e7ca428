/* uthash, set up never to end the process. */
#ifndef FORMAT_TABLE_H
#define FORMAT_TABLE_H

#include "format/vector.h"

#define HASH_NONFATAL_OOM 1
#define HASH_FUNCTION(key, length, result) ((result) = (unsigned)hash_seeded(key, length, 0))
#include <uthash.h>

/* After HASH_ADD: false if there was no memory for it. */
#define TABLE_ADDED(item) ((item)->hh.tbl != nullptr)

/* Empties a table whose items came from malloc and own nothing. */
#define TABLE_FREE(head)                       \
    do {                                       \
        typeof(head) item_ = (head);           \
        HASH_CLEAR(hh, head);                  \
        while (item_) {                        \
            void *following_ = item_->hh.next; \
            free(item_);                       \
            item_ = following_;                \
        }                                      \
    } while (0)

#endif
