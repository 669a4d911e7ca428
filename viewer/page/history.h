/* What touched each allocation, in order: the page links a buffer to its last writer and next reader by it.
 */
#ifndef VIEWER_PAGE_HISTORY_H
#define VIEWER_PAGE_HISTORY_H

#include "viewer/page/store.h"

/* Starts zeroed. */
struct page_history {
    struct touch *touches;
    size_t count;
};

void page_history_add_call(struct page_history *history, const struct reader *reader,
                           const struct call *call);

/* Adds the capture's commands, and frees the history. Returns a record, or 0 if the store would pass `limit`.
 */
uint64_t page_history_store(struct page_history *history, struct reader *reader, struct store *store,
                            uint64_t limit);

#endif
