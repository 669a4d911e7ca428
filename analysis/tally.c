#include "analysis/tally.h"

#include <float.h>
#include <math.h>

uint64_t rounding_ulp(Type__Scalar scalar)
{
    return scalar == TYPE__SCALAR__HALF ? ROUNDING_ULP_OF_HALF : ROUNDING_ULP;
}

double rounding_step(Type__Scalar scalar)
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

/* Whether a mismatch comes first in memory, as any does before none. */
static bool precedes(const struct mismatch *mismatch, const struct mismatch *other)
{
    return !other->field                         ? true
           : mismatch->element != other->element ? mismatch->element < other->element
           : mismatch->field != other->field     ? mismatch->field->offset < other->field->offset
                                                 : mismatch->index < other->index;
}

void tally_rank(struct tally *tally, const struct mismatch *mismatch)
{
    double error = mismatch_absolute(mismatch),
           worst = tally->worst.field ? mismatch_absolute(&tally->worst) : -1;
    if (precedes(mismatch, &tally->first))
        tally->first = *mismatch;
    if (error > worst || (error == worst && precedes(mismatch, &tally->worst)))
        tally->worst = *mismatch;
}

void tally_note_distance(struct tally *tally, const Type__Field *field, uint64_t distance)
{
    if (!scalar_is_float(field->scalar))
        tally->gross |= !field->quantized || distance > 1;
    else if (distance > tally->most_ulp)
        tally->most_ulp = distance;
}

bool tally_pairs(struct tally *tally, struct scale *scale, const struct tolerance *tolerance,
                 const struct mismatch *pair, uint64_t alike)
{
    double expected = value_real(pair->expected), actual = value_real(pair->actual),
           error = mismatch_absolute(pair);
    bool finite = isfinite(expected) && isfinite(actual);
    uint64_t ulp = finite ? value_distance(pair->expected, pair->actual) : 0;
    if (tolerance->given &&
        (error == 0 || (finite && (ulp <= tolerance->ulp || error <= tolerance->absolute ||
                                   (isfinite(error) && error <= tolerance->relative * fabs(expected)))))) {
        tally->tolerated += alike;
        return false;
    }
    tally->values += alike;
    tally_rank(tally, pair);
    tally->nan_payloads += error == 0 && !finite ? alike : 0;
    tally->zero_signs += error == 0 && finite ? alike : 0;
    tally->new_nans += isnan(actual) && !isnan(expected) ? alike : 0;
    tally->new_infinities += isinf(actual) ? alike : 0;
    if (!isfinite(actual) && precedes(pair, &tally->first_new_special))
        tally->first_new_special = *pair;
    tally->gross |= isinf(error) != 0;
    if (!finite || error == 0)
        return true;
    Type__Scalar scalar = pair->expected.scalar;
    tally_note_distance(tally, pair->field, ulp);
    scale_merge(scale, (struct scale){ulp > rounding_ulp(scalar) ? error / rounding_step(scalar) : 0,
                                      expected != 0 ? ilogb(expected) : 0, expected != 0});
    return true;
}

void scale_merge(struct scale *scale, struct scale other)
{
    scale->far_error = fmax(scale->far_error, other.far_error);
    scale->exponent_sum += other.exponent_sum;
    scale->exponent_count += other.exponent_count;
}

void tally_merge(struct tally *tally, const struct tally *later)
{
    if (later->first.field) {
        tally_rank(tally, &later->first);
        tally_rank(tally, &later->worst);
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
