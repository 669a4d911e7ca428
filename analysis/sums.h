/* The fast path of a tally: one block of floats or doubles, in loops that the compiler widens. */
#ifndef ANALYSIS_SUMS_H
#define ANALYSIS_SUMS_H

#include "analysis/tally.h"

/* OpenCL allows its least exact functions 16 ULP, and a kernel chains several. A half has too few bits for
 * that. */
enum { ROUNDING_ULP = 64, ROUNDING_ULP_OF_HALF = 4 };

enum { SUMS_BLOCK = 256 };

struct sums {
    uint64_t elements, values, tolerated, most_ulp;
    struct scale scale;               /* with the far error as it is, in no unit */
    size_t notable[2], notable_count; /* the places of the first and the worst, if they may be news */
};

/* An element has `lanes` values, of which those past `used` are padding. `worst` is the largest error so far,
 * or negative. Returns false if the block has a difference that needs more thought: in a value that is not
 * finite or is subnormal, in the sign of zero, or right at the tolerance. */
bool sum_floats(struct sums *sums, const char *expected, const char *actual,
                const struct tolerance *tolerance, size_t lanes, size_t used, double worst);
bool sum_doubles(struct sums *sums, const char *expected, const char *actual,
                 const struct tolerance *tolerance, size_t lanes, size_t used, double worst);

#endif
