/* Counts and ranks the differences between two arrays of one type. */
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

/* OpenCL allows its least exact functions 16 ULP, and a kernel chains several. A half has too few bits for
 * that. */
enum { ROUNDING_ULP = 64, ROUNDING_ULP_OF_HALF = 4 };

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

uint64_t rounding_ulp(Type__Scalar scalar);

/* The same as a share of a value: the unit of a far error. */
double rounding_step(Type__Scalar scalar);

void scale_merge(struct scale *scale, struct scale other);

/* Adds a pair of floats whose bits differ, and returns whether it counts as different. If they are zeros or
 * not both finite, it may stand for so many `alike` that come no earlier. */
bool tally_pairs(struct tally *tally, struct scale *scale, const struct tolerance *tolerance,
                 const struct mismatch *pair, uint64_t alike);

/* For pairs that the caller counts itself. They may come in any order. */
void tally_rank(struct tally *tally, const struct mismatch *mismatch);
void tally_note_distance(struct tally *tally, const Type__Field *field, uint64_t distance);

/* Adds a tally of later elements. */
void tally_merge(struct tally *tally, const struct tally *later);

/* Whether every difference is small enough to come from rounding: a few ULP, or as little beside the typical
 * size of the values, as happens when a sum cancels. */
bool tally_is_rounding(const struct tally *tally);

/* Infinite if either value is not finite. */
double mismatch_absolute(const struct mismatch *mismatch);
double mismatch_relative(const struct mismatch *mismatch);

#endif
