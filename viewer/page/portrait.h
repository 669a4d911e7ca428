/* The versions of one argument's memory, as the page holds them: whole if they fit, else as an overview. */
#ifndef VIEWER_PAGE_PORTRAIT_H
#define VIEWER_PAGE_PORTRAIT_H

#include "analysis/compare.h"
#include "viewer/page/store.h"

struct sitter {
    const char *label;
    bool compared; /* it comes from a result, not from the capture */
    int base;      /* the earlier one that it is compared with, or -1 */
    const struct reader *reader;
    uint64_t blob;
    struct blob_prefix key;
};

struct sitting {
    struct extent extent;
    uint64_t width;
    struct sitter *sitters;
    size_t count;
};

/* The sizes that the store may reach. */
struct allowance {
    uint64_t exact, overview;
    bool close_up; /* an overview comes with exact data around what is of note */
};

/* What portraits share. */
struct studio {
    struct store *store;
    struct failure *damage; /* set by what cannot be read */
    struct memo *surveyed;  /* places in `statistics`: one call's outputs are the next one's inputs */
    struct statistics *statistics;
    size_t count;
};

/* Returns a record, or 0 if not even an overview fits. What cannot be read gives a record that says so. */
uint64_t portrait_store(struct studio *studio, const struct sitting *sitting, struct allowance allowance,
                        bool *exact);

#endif
