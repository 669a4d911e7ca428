/* Single values of OpenCL C, as bytes in memory. */
#ifndef ANALYSIS_SCALARS_H
#define ANALYSIS_SCALARS_H

#include "analysis/types.pb-c.h"

struct value {
    Type__Scalar scalar;
    uint64_t bits;
};

const char *scalar_name(Type__Scalar scalar);
size_t scalar_size(Type__Scalar scalar);

static inline bool scalar_is_float(Type__Scalar scalar)
{
    return scalar == TYPE__SCALAR__HALF || scalar == TYPE__SCALAR__FLOAT || scalar == TYPE__SCALAR__DOUBLE;
}

static inline bool scalar_is_signed(Type__Scalar scalar)
{
    return scalar <= TYPE__SCALAR__LONG && scalar % 2 == 0;
}

struct value value_load(Type__Scalar scalar, const void *bytes);

/* Rounded, for a 64-bit integer. */
double value_real(struct value value);

/* Of `count` values `stride` bytes apart, how many come before the first that is not from `low` to `high`. */
size_t values_within(Type__Scalar scalar, const char *bytes, size_t count, size_t stride, double low,
                     double high);

/* The nearest value of a floating-point type. */
struct value value_from_real(Type__Scalar scalar, double real);

/* How many representable values apart two are: ULP for floats, where both zeros are one value. */
uint64_t value_distance(struct value a, struct value b);

/* The shortest text that reads back as the same value. A NaN shows its bits only if `exact`. */
struct value_text {
    char text[40];
};
struct value_text value_text(struct value value, bool exact);

#endif
