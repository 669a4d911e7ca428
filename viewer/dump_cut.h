/* Which elements of an argument to dump, and in what shape. */
#ifndef VIEWER_DUMP_CUT_H
#define VIEWER_DUMP_CUT_H

#include "viewer/dump.h"

/* Zero takes them all, in their own shape. */
struct cut {
    bool ranged;
    uint64_t first, end;             /* `end` is left out; UINT64_MAX for none */
    uint64_t shape[MOST_DIMENSIONS]; /* slowest first; 0 for the one to be worked out */
    size_t dimensions;
};

bool cut_parse_range(struct cut *cut, const char *text, struct failure *why);
bool cut_parse_shape(struct cut *cut, const char *text, struct failure *why);

/* Completes a dump that has its name and type. `picture` is the launch if rows are needed, else null. */
bool cut_apply(const struct cut *cut, struct dump *dump, const Cap__Argument *argument,
               const Cap__Call *picture, struct failure *why);

#endif
