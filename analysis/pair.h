/* Compares a call of one recording with its partner in another. */
#ifndef ANALYSIS_PAIR_H
#define ANALYSIS_PAIR_H

#include "analysis/recordings.h"
#include "analysis/unwritten.h"

/* What one pair leaves for the next. Starts zeroed. */
struct pair_memory {
    struct unwritten *unwritten; /* of the first recording; opened when some inputs first differ */
    struct program_digest {
        uint64_t build, code; /* a hash of its sources and headers, or 0 if it has none */
        const char *options;
    } programs[2][16];
};

struct pair {
    uint64_t numbers[2];  /* 0 where a recording has no such call */
    struct call calls[2]; /* zeroed, unless already loaded; the caller frees them */
    struct pair_memory *memory;
};

/* Gives the sink one result. */
void pair_compare(const struct recordings *recordings, struct pair *pair, struct result_sink sink);

#endif
