/* Sums up the differences in a block of values of one scalar type, in loops that the compiler widens. */
#ifndef ANALYSIS_SUMS_H
#define ANALYSIS_SUMS_H

#include "analysis/tally.h"

enum { SUMS_BLOCK = 1024 };

/* From PAIR_NEW_NAN on, all pairs of a kind count alike, so the first can stand for the others. */
enum pair_kind : uint8_t {
    PAIR_PASSES, /* equal, or within the tolerance */
    PAIR_SUMMED,
    PAIR_DELICATE, /* subnormal, right at the tolerance, or too far apart to subtract */
    PAIR_NEW_NAN,
    PAIR_NEW_INFINITY,
    PAIR_NOW_FINITE,
    PAIR_PAYLOAD,
    PAIR_ZERO_SIGN,
    PAIR_KINDS
};

struct block {
    const char *expected, *actual;
    size_t count; /* up to SUMS_BLOCK */
    const struct tolerance *tolerance;
    double worst; /* the error to beat, or negative */
};

/* Of the pairs that pass or are summed. */
struct sums {
    uint64_t values, tolerated, most_distance;
    struct scale scale; /* with the far error as it is, in no unit */
    size_t worst;       /* the place of the first with the largest error; SIZE_MAX if that is no news */
    bool has_others;
};

/* Also gives each pair's kind. */
struct sums sum_block(Type__Scalar scalar, const struct block *block, uint8_t *kinds);

#endif
