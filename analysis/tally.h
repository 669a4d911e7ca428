/* Counts and ranks the differences between two arrays of one type, in memory. */
#ifndef ANALYSIS_TALLY_H
#define ANALYSIS_TALLY_H

#include "analysis/types.h"

/* For floats only. A pair passes if it is within any limit that is given; with none, bits must be equal. */
struct tolerance {
    bool given;
    uint64_t ulp;
    double absolute, relative;
};

struct mismatch {
    uint64_t element;
    const Type__Field *field; /* null if there is no mismatch */
    uint64_t index;           /* within the field */
    struct value expected, actual;
};

/* How large the errors of some floats are beside the floats themselves. */
struct scale {
    double far_error;     /* the largest among those that are many ULP apart, in units of their epsilon */
    int64_t exponent_sum; /* of the expected values that differ */
    uint64_t exponent_count;
};

enum { TALLY_SCALES = 16 };

struct tally {
    uint64_t elements, values; /* that differ, beyond the tolerance */
    uint64_t tolerated;        /* values */
    uint64_t new_nans, new_infinities, nan_payloads, zero_signs;
    struct mismatch first, worst, first_new_special;
    uint64_t most_ulp;

    /* What tally_is_rounding goes by. */
    bool gross;                        /* an integer differs, or a value became or ceased to be finite */
    struct scale scales[TALLY_SCALES]; /* for each field, lest a huge mass excuse a wrong position */
};

/* Adds `count` elements, the first of which has the index `first`. */
void tally_elements(struct tally *tally, const Type__Type *type, const struct tolerance *tolerance,
                    const void *expected, const void *actual, uint64_t first, uint64_t count);

/* The same, one value at a time: what the wide loops of tally_elements must agree with. */
void tally_slowly(struct tally *tally, const Type__Type *type, const struct tolerance *tolerance,
                  const void *expected, const void *actual, uint64_t first, uint64_t count);

/* Adds a tally of later elements. */
void tally_merge(struct tally *tally, const struct tally *later);

/* Whether every difference is small enough to come from rounding: a few ULP, or as little beside the typical
 * size of the values, as happens when a sum cancels. */
bool tally_is_rounding(const struct tally *tally);

/* Infinite if either value is not finite. */
double mismatch_absolute(const struct mismatch *mismatch);
double mismatch_relative(const struct mismatch *mismatch);

#endif
