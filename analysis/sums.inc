/* The body of sums.c, once for each of float and double. Conditions are masks of all ones or all zeros, so
 * that the main loop has no branch; and errors are compared by their bits, which are in the same order. */

static inline REAL NAMED(load)(const void *values, size_t index)
{
    REAL value;
    memcpy(&value, (const char *)values + index * sizeof value, sizeof value);
    return value;
}

static inline WORD NAMED(bits)(REAL value)
{
    WORD bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Sets a mask for each value that differs beyond the tolerance. Returns their largest error, rounded; or NaN
 * if the block is not for this path. */
WIDENED static double NAMED(scan)(struct sums *sums, const char *expected, const char *actual,
                                  const struct tolerance *tolerance, WORD *restrict beyond)
{
    enum { MARGIN = 4 };
    const WORD magnitude = (WORD)((NATURAL)-1 / 2), smallest = NAMED(bits)(LIMIT(MIN)),
               infinite = NAMED(bits)(INFINITY), exact = tolerance->given ? 0 : -1;
    const NATURAL allowed = tolerance->ulp < (NATURAL)-1 ? (NATURAL)tolerance->ulp : (NATURAL)-1;
    const REAL relative = (REAL)tolerance->relative;
    const WORD absolute = NAMED(bits)((REAL)tolerance->absolute) & magnitude;
    WORD different = 0, values = 0, odd = 0, worst = 0, far = 0, exponents = 0, nonzero = 0;
    NATURAL most_ulp = 0;
    for (size_t i = 0; i < SUMS_BLOCK; i++) {
        REAL x = NAMED(load)(expected, i), y = NAMED(load)(actual, i);
        WORD a = NAMED(bits)(x), b = NAMED(bits)(y), p = a & magnitude, q = b & magnitude;
        WORD differs = -(WORD)(a != b), error = NAMED(bits)(y - x) & magnitude;
        NATURAL ulp = (a ^ b) < 0 ? (NATURAL)p + (NATURAL)q : (NATURAL)(p > q ? p - q : q - p);
        WORD limit = NAMED(bits)(relative * x) & magnitude;
        limit = (absolute > limit ? absolute : limit) & ~exact;
        WORD counts = differs & (exact | -(WORD)((ulp > allowed) & (error > limit)));
        /* The limit is rounded here, so an error right at it is left to the slow loop. */
        WORD close = (NATURAL)(error - limit) + MARGIN <= 2 * MARGIN;
        odd |= differs &
               -(WORD)((error >= infinite) | (limit >= infinite) | ((p != 0) & (p < smallest)) | close);
        beyond[i] = counts;
        different -= differs;
        values -= counts;
        error &= counts;
        worst = error > worst ? error : worst;
        error &= -(WORD)(ulp > ROUNDING_ULP);
        far = error > far ? error : far;
        ulp &= (NATURAL)counts;
        most_ulp = ulp > most_ulp ? ulp : most_ulp;
        counts &= -(WORD)(p != 0);
        exponents += ((p >> (LIMIT(MANT_DIG) - 1)) - (LIMIT(MAX_EXP) - 1)) & counts;
        nonzero -= counts;
    }
    *sums = (struct sums){.elements = values,
                          .values = values,
                          .tolerated = different - values,
                          .most_ulp = most_ulp,
                          .scale = {NAMED(load)(&(WORD){far}, 0), exponents, nonzero}};
    return odd ? NAN : NAMED(load)(&(WORD){worst}, 0);
}

/* The first value with the largest error, which rounds to `rounded`. */
static size_t NAMED(find_worst)(const char *expected, const char *actual, const WORD *beyond, double rounded)
{
    size_t place = 0;
    double worst = rounded * (1 - 2 * LIMIT(EPSILON)) - DBL_TRUE_MIN;
    for (size_t i = 0; i < SUMS_BLOCK; i++) {
        double error = fabs((double)NAMED(load)(actual, i) - NAMED(load)(expected, i));
        if (__builtin_expect(error > worst, 0) && beyond[i]) {
            worst = error;
            place = i;
        }
    }
    return place;
}

/* Folds pairs of lanes together; `lanes` is a power of two. */
WIDENED static uint64_t NAMED(count_elements)(const WORD *beyond, size_t lanes)
{
    WORD folded[2][SUMS_BLOCK / 2], count = 0;
    size_t left = SUMS_BLOCK;
    for (int side = 0; lanes > 1; lanes /= 2, beyond = folded[side], side = !side) {
        left /= 2;
        for (size_t i = 0; i < left; i++)
            folded[side][i] = beyond[2 * i] | beyond[2 * i + 1];
    }
    for (size_t i = 0; i < left; i++)
        count -= beyond[i];
    return count;
}

bool NAMED(sum)(struct sums *sums, const char *expected, const char *actual,
                const struct tolerance *tolerance, size_t lanes, size_t used, double worst)
{
    WORD beyond[SUMS_BLOCK];
    REAL trimmed[SUMS_BLOCK];
    if (used < lanes) {
        memcpy(trimmed, actual, sizeof trimmed);
        for (size_t lane = used; lane < lanes; lane++)
            for (size_t i = lane; i < SUMS_BLOCK; i += lanes)
                trimmed[i] = NAMED(load)(expected, i);
        actual = (const char *)trimmed;
    }
    double largest = NAMED(scan)(sums, expected, actual, tolerance, beyond);
    if (isnan(largest))
        return false;
    if (sums->values == SUMS_BLOCK / lanes * used)
        sums->elements = SUMS_BLOCK / lanes;
    else if (lanes > 1)
        sums->elements = NAMED(count_elements)(beyond, lanes);
    if (sums->values && worst < 0) {
        while (!beyond[*sums->notable])
            ++*sums->notable;
        sums->notable_count++;
    }
    /* Values within a factor of two of each other subtract exactly. */
    bool rounded = sums->most_ulp >> (LIMIT(MANT_DIG) - 1);
    if (sums->values && largest * (1 + rounded * LIMIT(EPSILON)) > worst)
        sums->notable[sums->notable_count++] = NAMED(find_worst)(expected, actual, beyond, largest);
    return true;
}

#undef REAL
#undef WORD
#undef NATURAL
#undef LIMIT
#undef NAMED
