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
    const WORD magnitude = (WORD)((NATURAL)-1 / 2), smallest = NAMED(bits)(LIMIT(MIN)),
               infinite = NAMED(bits)(INFINITY), exact = tolerance->given ? 0 : -1;
    const NATURAL allowed = tolerance->ulp < (NATURAL)-1 ? (NATURAL)tolerance->ulp : (NATURAL)-1;
    const double absolute = tolerance->absolute, relative = tolerance->relative;
    WORD different = 0, values = 0, odd = 0, worst = 0, far = 0, exponents = 0, nonzero = 0;
    NATURAL most_ulp = 0;
    for (size_t i = 0; i < SUMS_BLOCK; i++) {
        REAL x = NAMED(load)(expected, i), y = NAMED(load)(actual, i);
        WORD a = NAMED(bits)(x), b = NAMED(bits)(y), p = a & magnitude, q = b & magnitude;
        WORD differs = -(WORD)(a != b), error = NAMED(bits)(y - x) & magnitude;
        NATURAL ulp = (a ^ b) < 0 ? (NATURAL)p + (NATURAL)q : (NATURAL)(p > q ? p - q : q - p);
        double wide = fabs((double)y - (double)x);
        WORD counts =
            differs &
            (exact | -(WORD)((ulp > allowed) & (wide > absolute) & (wide > relative * fabs((double)x))));
        odd |= differs & -(WORD)((error >= infinite) | ((p != 0) & (p < smallest)) | (ulp == 0));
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
    if (lanes > 1) {
        for (size_t i = sums->elements = 0; i < SUMS_BLOCK; i += lanes) {
            WORD any = 0;
            for (size_t lane = 0; lane < lanes; lane++)
                any |= beyond[i + lane];
            sums->elements += any & 1;
        }
    }
    if (sums->values && worst < 0) {
        while (!beyond[*sums->notable])
            ++*sums->notable;
        sums->notable_count++;
    }
    if (sums->values && largest * (1 + LIMIT(EPSILON)) >= worst)
        sums->notable[sums->notable_count++] = NAMED(find_worst)(expected, actual, beyond, largest);
    return true;
}

#undef REAL
#undef WORD
#undef NATURAL
#undef LIMIT
#undef NAMED
