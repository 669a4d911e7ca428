/* Compares a call of one recording with its partner in another. */
#ifndef ANALYSIS_PAIR_H
#define ANALYSIS_PAIR_H

#include "analysis/recordings.h"
#include "analysis/unwritten.h"

/* Of the first capture; read only if some inputs differ. */
struct history {
    struct reader *reader;
    struct unwritten *unwritten;
};

/* `numbers` has the call's number in each, or 0 where it has none. Gives the sink one result. */
void pair_compare(const struct recordings *recordings, struct history *history, const uint64_t *numbers,
                  struct result_sink sink);

#endif
