#include "analysis/tally.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* OpenCL allows its least exact functions 16 ULP, and a kernel chains several. A half has too few bits for
 * that. */
enum { ROUNDING_ULP = 64, ROUNDING_ULP_OF_HALF = 4, BLOCK = 256 };

static uint64_t rounding_ulp(Type__Scalar scalar)
{
    return scalar == TYPE__SCALAR__HALF ? ROUNDING_ULP_OF_HALF : ROUNDING_ULP;
}

static double rounding_step(Type__Scalar scalar)
{
    return (double)rounding_ulp(scalar) * (scalar == TYPE__SCALAR__HALF    ? 0x1p-10
                                           : scalar == TYPE__SCALAR__FLOAT ? FLT_EPSILON
                                                                           : DBL_EPSILON);
}

double mismatch_absolute(const struct mismatch *mismatch)
{
    if (!scalar_is_float(mismatch->expected.scalar))
        return (double)value_distance(mismatch->expected, mismatch->actual);
    double expected = value_real(mismatch->expected), actual = value_real(mismatch->actual);
    if (isnan(expected) && isnan(actual))
        return 0;
    return isfinite(expected) && isfinite(actual) ? fabs(actual - expected) : INFINITY;
}

double mismatch_relative(const struct mismatch *mismatch)
{
    double absolute = mismatch_absolute(mismatch);
    return absolute == 0 || isinf(absolute) ? absolute : absolute / fabs(value_real(mismatch->expected));
}

static void rank_mismatch(struct tally *tally, const struct mismatch *mismatch)
{
    if (!tally->first.field)
        tally->first = *mismatch;
    if (!tally->worst.field || mismatch_absolute(mismatch) > mismatch_absolute(&tally->worst))
        tally->worst = *mismatch;
}

/* Returns whether the pair counts as different. */
static bool tally_floats(struct tally *tally, const struct tolerance *tolerance, const struct mismatch *pair)
{
    double expected = value_real(pair->expected), actual = value_real(pair->actual),
           error = mismatch_absolute(pair);
    bool finite = isfinite(expected) && isfinite(actual);
    uint64_t ulp = finite ? value_distance(pair->expected, pair->actual) : 0;
    if (tolerance->given &&
        (error == 0 || (finite && (ulp <= tolerance->ulp || error <= tolerance->absolute ||
                                   error <= tolerance->relative * fabs(expected))))) {
        tally->tolerated++;
        return false;
    }
    tally->nan_payloads += error == 0 && !finite;
    tally->zero_signs += error == 0 && finite;
    tally->new_nans += isnan(actual) && !isnan(expected);
    tally->new_infinities += isinf(actual) != 0;
    if (!isfinite(actual) && !tally->first_new_special.field)
        tally->first_new_special = *pair;
    tally->gross |= isinf(error) != 0;
    if (!finite || error == 0)
        return true;
    tally->most_ulp = ulp > tally->most_ulp ? ulp : tally->most_ulp;
    if (ulp > rounding_ulp(pair->expected.scalar))
        tally->far_error = fmax(tally->far_error, error / rounding_step(pair->expected.scalar));
    if (expected != 0) {
        tally->exponent_sum += ilogb(expected);
        tally->exponent_count++;
    }
    return true;
}

static bool tally_field(struct tally *tally, const Type__Field *field, const struct tolerance *tolerance,
                        const char *expected, const char *actual, uint64_t element)
{
    bool differs = false;
    size_t size = scalar_size(field->scalar);
    for (uint64_t i = 0, at = field->offset; i < field->count; i++, at += size) {
        struct mismatch pair = {element, field, i, value_load(field->scalar, expected + at),
                                value_load(field->scalar, actual + at)};
        if (pair.expected.bits == pair.actual.bits)
            continue;
        if (!scalar_is_float(field->scalar))
            tally->gross |= !field->quantized || value_distance(pair.expected, pair.actual) > 1;
        else if (!tally_floats(tally, tolerance, &pair))
            continue;
        differs = true;
        tally->values++;
        rank_mismatch(tally, &pair);
    }
    return differs;
}

static void tally_slowly(struct tally *tally, const Type__Type *type, const struct tolerance *tolerance,
                         const char *expected, const char *actual, uint64_t first, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++, expected += type->size, actual += type->size) {
        bool differs = false;
        for (size_t f = 0; f < type->n_fields; f++)
            differs |= tally_field(tally, type->fields[f], tolerance, expected, actual, first + i);
        tally->elements += differs;
    }
}

/* The same sums as tally_floats makes, over one block of plain floats or doubles, in a loop without branches
 * that the compiler widens. It does not say where anything is, and it leaves odd values to the slow loop:
 * those that are not finite, subnormal, or zeros of two signs. */
struct block_sums {
    uint64_t different, beyond, most_ulp, exponent_count;
    int64_t exponent_sum;
    double worst, far_error;
    bool odd;
};

#ifdef __x86_64__
#define WIDENED __attribute__((target_clones("avx2", "default")))
#else
#define WIDENED
#endif

#define DEFINE_SUMS(real, bits, mantissa, bias)                                                            \
    WIDENED static void sum_##real(const char *expected, const char *actual,                               \
                                   const struct tolerance *tolerance, uint##bits##_t *flags,               \
                                   struct block_sums *out)                                                 \
    {                                                                                                      \
        typedef int##bits##_t word;                                                                        \
        typedef uint##bits##_t natural;                                                                    \
        const word magnitude = INT##bits##_MAX, smallest = (word)1 << (mantissa),                          \
                   infinite = magnitude - smallest + 1;                                                    \
        const natural most = tolerance->ulp < (natural)-1 ? (natural)tolerance->ulp : (natural)-1;         \
        const double absolute = tolerance->absolute, relative = tolerance->relative;                       \
        const word exact = tolerance->given ? 0 : -1;                                                      \
        word different = 0, beyond = 0, odd = 0, worst = 0, far = 0, exponents = 0, nonzero = 0;           \
        natural most_ulp = 0;                                                                              \
        for (size_t i = 0; i < BLOCK; i++) {                                                               \
            word a, b, error_bits;                                                                         \
            real x, y;                                                                                     \
            memcpy(&a, expected + i * sizeof a, sizeof a), memcpy(&x, &a, sizeof x);                       \
            memcpy(&b, actual + i * sizeof b, sizeof b), memcpy(&y, &b, sizeof y);                         \
            word p = a & magnitude, q = b & magnitude, differs = -(word)(a != b);                          \
            real error = y > x ? y - x : x - y;                                                            \
            memcpy(&error_bits, &error, sizeof error);                                                     \
            natural ulp = (a ^ b) < 0 ? (natural)p + (natural)q : (natural)(p > q ? p - q : q - p);        \
            double wide = fabs((double)y - (double)x);                                                     \
            word counts =                                                                                  \
                differs &                                                                                  \
                (exact | -(word)((ulp > most) & (wide > absolute) & (wide > relative * fabs((double)x)))); \
            odd |= differs & -(word)((p >= infinite) | (q >= infinite) | ((p != 0) & (p < smallest)) |     \
                                     (ulp == 0) | (error_bits >= infinite));                               \
            different -= differs, beyond -= counts, flags[i] = (natural)counts;                            \
            word counted = error_bits & counts, distant = counted & -(word)(ulp > ROUNDING_ULP),           \
                 usable = counts & -(word)(p != 0);                                                        \
            worst = counted > worst ? counted : worst;                                                     \
            far = distant > far ? distant : far;                                                           \
            ulp &= (natural)counts, most_ulp = ulp > most_ulp ? ulp : most_ulp;                            \
            exponents += ((p >> (mantissa)) - (bias)) & usable, nonzero -= usable;                         \
        }                                                                                                  \
        real worst_error, far_error;                                                                       \
        memcpy(&worst_error, &worst, sizeof worst), memcpy(&far_error, &far, sizeof far);                  \
        *out = (struct block_sums){different, beyond,      most_ulp,  nonzero,                             \
                                   exponents, worst_error, far_error, odd != 0};                           \
    }                                                                                                      \
    static uint64_t elements_##real(const uint##bits##_t *flags, uint64_t width)                           \
    {                                                                                                      \
        uint64_t count = 0;                                                                                \
        for (size_t i = 0; i < BLOCK; i += width) {                                                        \
            uint##bits##_t any = 0;                                                                        \
            for (size_t k = 0; k < width; k++)                                                             \
                any |= flags[i + k];                                                                       \
            count += any & 1;                                                                              \
        }                                                                                                  \
        return count;                                                                                      \
    }

DEFINE_SUMS(float, 32, 23, 127)
DEFINE_SUMS(double, 64, 52, 1023)

/* False if the block needs the slow loop, as one does that may hold the first or the worst difference. */
static bool tally_quickly(struct tally *tally, const Type__Field *field, const struct tolerance *tolerance,
                          const char *expected, const char *actual, double worst)
{
    uint32_t narrow[BLOCK];
    uint64_t wide[BLOCK];
    struct block_sums sums;
    bool single = field->scalar == TYPE__SCALAR__FLOAT;
    if (single)
        sum_float(expected, actual, tolerance, narrow, &sums);
    else
        sum_double(expected, actual, tolerance, wide, &sums);
    if (sums.odd || (sums.beyond && (!tally->first.field || sums.worst > worst)))
        return false;
    tally->values += sums.beyond;
    tally->elements += field->count == 1 ? sums.beyond
                       : single          ? elements_float(narrow, field->count)
                                         : elements_double(wide, field->count);
    tally->tolerated += sums.different - sums.beyond;
    tally->most_ulp = sums.most_ulp > tally->most_ulp ? sums.most_ulp : tally->most_ulp;
    tally->far_error = fmax(tally->far_error, sums.far_error / rounding_step(field->scalar));
    tally->exponent_sum += sums.exponent_sum;
    tally->exponent_count += sums.exponent_count;
    return true;
}

void tally_elements(struct tally *tally, const Type__Type *type, const struct tolerance *tolerance,
                    const void *expected, const void *actual, uint64_t first, uint64_t count)
{
    const Type__Field *dense = type_dense_field(type);
    bool quick = dense && (dense->scalar == TYPE__SCALAR__FLOAT || dense->scalar == TYPE__SCALAR__DOUBLE) &&
                 BLOCK % dense->count == 0;
    uint64_t step = quick ? BLOCK / dense->count : type->size < BLOCK ? BLOCK / type->size : 1;
    double worst = tally->worst.field ? mismatch_absolute(&tally->worst) : 0;
    for (uint64_t done = 0; done < count; done += step) {
        const char *left = (const char *)expected + done * type->size,
                   *right = (const char *)actual + done * type->size;
        uint64_t batch = count - done < step ? count - done : step;
        if (!memcmp(left, right, batch * type->size) ||
            (quick && batch == step && tally_quickly(tally, dense, tolerance, left, right, worst)))
            continue;
        tally_slowly(tally, type, tolerance, left, right, first + done, batch);
        worst = tally->worst.field ? mismatch_absolute(&tally->worst) : 0;
    }
}

void tally_merge(struct tally *tally, const struct tally *later)
{
    if (later->first.field) {
        rank_mismatch(tally, &later->first);
        rank_mismatch(tally, &later->worst);
    }
    if (!tally->first_new_special.field)
        tally->first_new_special = later->first_new_special;
    tally->elements += later->elements;
    tally->values += later->values;
    tally->tolerated += later->tolerated;
    tally->new_nans += later->new_nans;
    tally->new_infinities += later->new_infinities;
    tally->nan_payloads += later->nan_payloads;
    tally->zero_signs += later->zero_signs;
    tally->most_ulp = later->most_ulp > tally->most_ulp ? later->most_ulp : tally->most_ulp;
    tally->gross |= later->gross;
    tally->far_error = fmax(tally->far_error, later->far_error);
    tally->exponent_sum += later->exponent_sum;
    tally->exponent_count += later->exponent_count;
}

bool tally_is_rounding(const struct tally *tally)
{
    double typical =
        tally->exponent_count ? exp2((double)tally->exponent_sum / (double)tally->exponent_count) : 0;
    return !tally->gross && tally->far_error <= typical;
}
