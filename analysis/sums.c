#include "analysis/sums.h"

#include <float.h>
#include <math.h>
#include <string.h>

#ifdef __x86_64__
#define WIDENED [[gnu::target_clones("avx2", "default")]]
#else
#define WIDENED
#endif

#define LOAD(type, values, index) \
    (*(type *)memcpy(&(type){0}, (values) + (index) * sizeof(type), sizeof(type)))
#define RECAST(type, value)  \
    ((union {                \
         typeof(value) from; \
         type to;            \
     }){value}               \
         .to)

/* Unlike cl_half_to_float, this has no branch. */
static inline float half_as_float(int32_t half)
{
    enum { SHIFT = FLT_MANT_DIG - 11, REBIAS = (127 - 15) << (FLT_MANT_DIG - 1) };
    int32_t magnitude = half & INT16_MAX;
    int32_t normal = (magnitude << SHIFT) + (magnitude < 0x7c00 ? REBIAS : 2 * REBIAS),
            subnormal = RECAST(int32_t, (float)magnitude * 0x1p-24F);
    return RECAST(float, (magnitude < 0x400 ? subnormal : normal) | (half & INT32_MIN));
}

#define NAMED(name) name##_halves
#define STORED int16_t
#define FRACTION_BITS 10
#define REAL float
#define WORD int32_t
#define NATURAL uint32_t
#define LIMIT(name) FLT_##name
#define AS_REAL(bits) half_as_float(bits)
#include "analysis/sums_floats.inc"

#define NAMED(name) name##_floats
#define STORED int32_t
#define FRACTION_BITS 23
#define REAL float
#define WORD int32_t
#define NATURAL uint32_t
#define LIMIT(name) FLT_##name
#define AS_REAL(bits) RECAST(float, bits)
#include "analysis/sums_floats.inc"

#define NAMED(name) name##_doubles
#define STORED int64_t
#define FRACTION_BITS 52
#define REAL double
#define WORD int64_t
#define NATURAL uint64_t
#define LIMIT(name) DBL_##name
#define AS_REAL(bits) RECAST(double, bits)
#include "analysis/sums_floats.inc"

#define NAMED(name) name##_chars
#define NATURAL uint8_t
#include "analysis/sums_integers.inc"

#define NAMED(name) name##_shorts
#define NATURAL uint16_t
#include "analysis/sums_integers.inc"

#define NAMED(name) name##_ints
#define NATURAL uint32_t
#include "analysis/sums_integers.inc"

#define NAMED(name) name##_longs
#define NATURAL uint64_t
#include "analysis/sums_integers.inc"

struct sums sum_block(Type__Scalar scalar, const struct block *block, uint8_t *kinds)
{
    size_t size = scalar_size(scalar);
    if (scalar_is_float(scalar))
        return (size == 2   ? sum_halves
                : size == 4 ? sum_floats
                            : sum_doubles)(block, rounding_ulp(scalar), kinds);
    return (size == 1   ? sum_chars
            : size == 2 ? sum_shorts
            : size == 4 ? sum_ints
                        : sum_longs)(block, (uint64_t)scalar_is_signed(scalar) << (8 * size - 1), kinds);
}
