/* Tallies two arrays of one type, a field at a time, in strips of neighbouring elements. */
#ifndef ANALYSIS_STRIPS_H
#define ANALYSIS_STRIPS_H

#include "analysis/tally.h"

/* Adds `count` elements, the first of which has the index `first`. */
void strips_tally(struct tally *tally, const Type__Type *type, const struct tolerance *tolerance,
                  const void *expected, const void *actual, uint64_t first, uint64_t count);

#endif
