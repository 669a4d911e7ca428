/* Part of sums.c, once for each of half, float and double. Conditions are masks of all ones or all zeros, so
 * that the loops have no branch; and errors are compared by their bits, which are in the same order. */

static inline WORD NAMED(magnitude)(REAL value)
{
    return RECAST(WORD, value) & (WORD)((NATURAL)-1 / 2);
}

static inline REAL NAMED(load)(const char *values, size_t index)
{
    return AS_REAL(LOAD(STORED, values, index));
}

/* Sets each pair's error, rounded: 0 if it passes, and -1 if it is of another kind. Returns the largest. */
[[gnu::always_inline]] static inline WORD NAMED(scan)(struct sums *sums, const struct block *block,
                                                      WORD exact, NATURAL rounding, WORD *restrict errors)
{
    enum { MARGIN = 4 };
    const char *expected = block->expected, *actual = block->actual;
    const struct tolerance *tolerance = block->tolerance;
    const WORD unsigned_part = (WORD)(((NATURAL)1 << (8 * sizeof(STORED) - 1)) - 1),
               smallest = NAMED(magnitude)(LIMIT(MIN)), infinite = NAMED(magnitude)(INFINITY),
               absolute = NAMED(magnitude)((REAL)tolerance->absolute);
    const NATURAL allowed = tolerance->ulp < (NATURAL)-1 ? (NATURAL)tolerance->ulp : (NATURAL)-1;
    const REAL relative = (REAL)tolerance->relative;
    WORD different = 0, values = 0, others = 0, worst = 0, far = 0, exponents = 0, nonzero = 0;
    NATURAL most_ulp = 0;
    for (size_t i = 0, count = block->count; i < count; i++) {
        WORD a = LOAD(STORED, expected, i), b = LOAD(STORED, actual, i);
        WORD p = a & unsigned_part, q = b & unsigned_part;
        REAL x = AS_REAL(a), y = AS_REAL(b);
        WORD differs = -(WORD)(a != b), size = NAMED(magnitude)(x), error = NAMED(magnitude)(y - x);
        NATURAL ulp = (a ^ b) < 0 ? (NATURAL)p + (NATURAL)q : (NATURAL)(p > q ? p - q : q - p);
        WORD limit = NAMED(magnitude)(relative * x);
        limit = (absolute > limit ? absolute : limit) & ~exact;
        /* The limit is rounded here, so an error right at it is delicate. */
        WORD close = (NATURAL)(error - limit) + MARGIN <= 2 * MARGIN;
        WORD other = differs & -(WORD)((error >= infinite) | (limit >= infinite) |
                                       ((size != 0) & (size < smallest)) | (error == 0) | close);
        differs &= ~other;
        WORD counts = differs & (exact | -(WORD)((ulp > allowed) & (error > limit)));
        error &= counts;
        errors[i] = error | other;
        others |= other;
        different -= differs;
        values -= counts;
        worst = error > worst ? error : worst;
        error &= -(WORD)(ulp > rounding);
        far = error > far ? error : far;
        ulp &= (NATURAL)counts;
        most_ulp = ulp > most_ulp ? ulp : most_ulp;
        counts &= -(WORD)(size != 0);
        exponents += ((size >> (LIMIT(MANT_DIG) - 1)) - (LIMIT(MAX_EXP) - 1)) & counts;
        nonzero -= counts;
    }
    *sums = (struct sums){.values = values,
                          .tolerated = different - values,
                          .most_distance = most_ulp,
                          .scale = {RECAST(REAL, (WORD){far}), exponents, nonzero},
                          .worst = SIZE_MAX,
                          .has_others = others};
    return worst;
}

static inline WORD NAMED(choose)(bool condition, WORD yes, WORD no)
{
    return (yes & -(WORD)condition) | (no & ~-(WORD)condition);
}

/* Turns each -1 into the pair's kind, negated. */
[[gnu::always_inline]] static inline void NAMED(sort_others)(const struct block *block, WORD *restrict errors)
{
    const char *expected = block->expected, *actual = block->actual;
    const WORD infinite = NAMED(magnitude)(INFINITY);
    for (size_t i = 0, count = block->count; i < count; i++) {
        WORD p = NAMED(magnitude)(NAMED(load)(expected, i)), q = NAMED(magnitude)(NAMED(load)(actual, i));
        WORD kind = NAMED(choose)(p | q, -PAIR_DELICATE, -PAIR_ZERO_SIGN);
        kind = NAMED(choose)(p >= infinite, -PAIR_NOW_FINITE, kind);
        kind = NAMED(choose)(q == infinite, -PAIR_NEW_INFINITY, kind);
        kind = NAMED(choose)(q > infinite, -PAIR_NEW_NAN, kind);
        kind = NAMED(choose)((p < q ? p : q) > infinite, -PAIR_PAYLOAD, kind);
        errors[i] = NAMED(choose)(errors[i] < 0, kind, errors[i]);
    }
}

/* The first pair with the largest error is among those whose errors round to the `largest`. */
static size_t NAMED(find_worst)(const struct block *block, const WORD *errors, WORD largest)
{
    size_t place = 0;
    double worst = 0;
    for (size_t i = 0; i < block->count; i++) {
        if (__builtin_expect(errors[i] != largest, 1))
            continue;
        double error = fabs((double)NAMED(load)(block->actual, i) - NAMED(load)(block->expected, i));
        if (error > worst) {
            worst = error;
            place = i;
        }
    }
    return place;
}

WIDENED static struct sums NAMED(sum)(const struct block *block, uint64_t rounding, uint8_t *restrict kinds)
{
    struct sums sums;
    WORD errors[SUMS_BLOCK];
    WORD largest = block->tolerance->given ? NAMED(scan)(&sums, block, 0, (NATURAL)rounding, errors)
                                           : NAMED(scan)(&sums, block, -1, (NATURAL)rounding, errors);
    if (sums.has_others)
        NAMED(sort_others)(block, errors);
    for (size_t i = 0, count = block->count; i < count; i++)
        kinds[i] = (uint8_t)(errors[i] > 0 ? PAIR_SUMMED : -errors[i]);
    /* Values within a factor of two of each other subtract exactly. */
    bool rounded = sums.most_distance >> FRACTION_BITS;
    if (sums.values && RECAST(REAL, largest) * (1.0 + rounded * LIMIT(EPSILON)) > block->worst)
        sums.worst = NAMED(find_worst)(block, errors, largest);
    return sums;
}

#undef NAMED
#undef STORED
#undef FRACTION_BITS
#undef REAL
#undef WORD
#undef NATURAL
#undef LIMIT
#undef AS_REAL
