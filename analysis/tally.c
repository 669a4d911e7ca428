#include "analysis/tally.h"

#include "analysis/sums.h"

#include <float.h>
#include <math.h>
#include <string.h>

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
static bool tally_floats(struct tally *tally, struct scale *scale, const struct tolerance *tolerance,
                         const struct mismatch *pair)
{
    double expected = value_real(pair->expected), actual = value_real(pair->actual),
           error = mismatch_absolute(pair);
    bool finite = isfinite(expected) && isfinite(actual);
    uint64_t ulp = finite ? value_distance(pair->expected, pair->actual) : 0;
    if (tolerance->given &&
        (error == 0 || (finite && (ulp <= tolerance->ulp || error <= tolerance->absolute ||
                                   (isfinite(error) && error <= tolerance->relative * fabs(expected)))))) {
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
        scale->far_error = fmax(scale->far_error, error / rounding_step(pair->expected.scalar));
    if (expected != 0) {
        scale->exponent_sum += ilogb(expected);
        scale->exponent_count++;
    }
    return true;
}

static bool tally_field(struct tally *tally, struct scale *scale, const Type__Field *field,
                        const struct tolerance *tolerance, const char *expected, const char *actual,
                        uint64_t element)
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
        else if (!tally_floats(tally, scale, tolerance, &pair))
            continue;
        differs = true;
        tally->values++;
        rank_mismatch(tally, &pair);
    }
    return differs;
}

void tally_slowly(struct tally *tally, const Type__Type *type, const struct tolerance *tolerance,
                  const void *expected, const void *actual, uint64_t first, uint64_t count)
{
    for (uint64_t i = 0, at = 0; i < count; i++, at += type->size) {
        bool differs = false;
        for (size_t f = 0; f < type->n_fields; f++)
            differs |= tally_field(tally, &tally->scales[f % TALLY_SCALES], type->fields[f], tolerance,
                                   (const char *)expected + at, (const char *)actual + at, first + i);
        tally->elements += differs;
    }
}

static void scale_merge(struct scale *scale, struct scale other)
{
    scale->far_error = fmax(scale->far_error, other.far_error);
    scale->exponent_sum += other.exponent_sum;
    scale->exponent_count += other.exponent_count;
}

/* One block of a type that is a single run of floats or doubles. False if it needs the slow loop. */
static bool tally_quickly(struct tally *tally, const Type__Type *type, const struct tolerance *tolerance,
                          const char *expected, const char *actual, uint64_t first)
{
    const Type__Field *field = *type->fields;
    size_t size = scalar_size(field->scalar), lanes = type->size / size;
    struct sums sums;
    if (!(size == sizeof(float) ? sum_floats
                                : sum_doubles)(&sums, expected, actual, tolerance, lanes, field->count,
                                               tally->worst.field ? mismatch_absolute(&tally->worst) : -1))
        return false;
    for (const size_t *place = sums.notable; place < sums.notable + sums.notable_count; place++)
        rank_mismatch(tally, &(struct mismatch){first + *place / lanes, field, *place % lanes,
                                                value_load(field->scalar, expected + *place * size),
                                                value_load(field->scalar, actual + *place * size)});
    tally->values += sums.values;
    tally->elements += sums.elements;
    tally->tolerated += sums.tolerated;
    tally->most_ulp = sums.most_ulp > tally->most_ulp ? sums.most_ulp : tally->most_ulp;
    sums.scale.far_error /= rounding_step(field->scalar);
    scale_merge(tally->scales, sums.scale);
    return true;
}

void tally_elements(struct tally *tally, const Type__Type *type, const struct tolerance *tolerance,
                    const void *expected, const void *actual, uint64_t first, uint64_t count)
{
    const Type__Field *field = *type->fields;
    uint64_t block = SUMS_BLOCK * scalar_size(field->scalar),
             step = type->size < block ? block / type->size : 1;
    bool quick = type->n_fields == 1 && !field->offset && block % type->size == 0 &&
                 type->size % scalar_size(field->scalar) == 0 &&
                 (field->scalar == TYPE__SCALAR__FLOAT || field->scalar == TYPE__SCALAR__DOUBLE);
    for (uint64_t done = 0; done < count; done += step) {
        const char *left = (const char *)expected + done * type->size,
                   *right = (const char *)actual + done * type->size;
        uint64_t batch = count - done < step ? count - done : step;
        if (memcmp(left, right, batch * type->size) != 0 &&
            !(quick && batch == step && tally_quickly(tally, type, tolerance, left, right, first + done)))
            tally_slowly(tally, type, tolerance, left, right, first + done, batch);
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
    for (size_t i = 0; i < TALLY_SCALES; i++)
        scale_merge(&tally->scales[i], later->scales[i]);
}

bool tally_is_rounding(const struct tally *tally)
{
    for (const struct scale *scale = tally->scales; scale < tally->scales + TALLY_SCALES; scale++) {
        double typical =
            scale->exponent_count ? exp2((double)scale->exponent_sum / (double)scale->exponent_count) : 0;
        if (scale->far_error > typical)
            return false;
    }
    return !tally->gross;
}
