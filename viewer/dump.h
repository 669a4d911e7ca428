/* Writes an argument's elements in the formats of `clcap dump`. */
#ifndef VIEWER_DUMP_H
#define VIEWER_DUMP_H

#include "analysis/elements.h"

#include <stdio.h>

enum { MOST_DIMENSIONS = 8 };

struct dump {
    FILE *out;
    const char *name;
    const Type__Type *type;
    const struct contents *contents; /* where the bytes are; or else */
    const uint8_t *value;
    uint64_t offset;                  /* of element 0 */
    uint64_t first, count;            /* the elements to write */
    uint64_t tail;                    /* bytes after the last whole element, for raw */
    uint64_t row_elements, row_pitch; /* where rows have padding between them; else 0 */
    uint64_t shape[MOST_DIMENSIONS];  /* slowest first; their product is `count` */
    size_t dimensions;
};

/* Passes the elements to `take` in order, many at a time; `place` counts from 0. */
bool dump_each(const struct dump *dump,
               void (*take)(const struct dump *dump, void *context, const uint8_t *elements, uint64_t place,
                            uint64_t count),
               void *context, struct failure *why);

/* Errors of `out` are the caller's to find. */
bool dump_text(const struct dump *dump, struct failure *why);
bool dump_csv(const struct dump *dump, struct failure *why);
bool dump_raw(const struct dump *dump, struct failure *why);
bool dump_npy(const struct dump *dump, struct failure *why);
bool dump_png(const struct dump *dump, struct failure *why);

#endif
