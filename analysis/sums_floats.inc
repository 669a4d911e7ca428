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
WIDENED static WORD NAMED(scan)(struct sums *sums, const struct block *block, NATURAL rounding,
                                WORD *restrict errors)
{
    enum { MARGIN = 4 };
    const char *expected = block->expected, *actual = block->actual;
    const struct tolerance *tolerance = block->tolerance;
    const WORD unsigned_part = (WORD)(((NATURAL)1 << (8 * sizeof(STORED) - 1)) - 1),
               smallest = NAMED(magnitude)(LIMIT(MIN)), infinite = NAMED(magnitude)(INFINITY),
               exact = tolerance->given ? 0 : -1, absolute = NAMED(magnitude)((REAL)tolerance->absolute);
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

WIDENED static void NAMED(sort)(const struct block *block, const WORD *errors, bool has_others,
                                uint8_t *restrict kinds)
{
    const char *expected = block->expected, *actual = block->actual;
    const WORD infinite = NAMED(magnitude)(INFINITY);
    const size_t count = block->count;
    if (!has_others)
        for (size_t i = 0; i < count; i++)
            kinds[i] = errors[i] ? PAIR_SUMMED : PAIR_PASSES;
    else
        for (size_t i = 0; i < count; i++) {
            WORD p = NAMED(magnitude)(NAMED(load)(expected, i)), q = NAMED(magnitude)(NAMED(load)(actual, i));
            WORD kind = p | q ? PAIR_DELICATE : PAIR_ZERO_SIGN;
            kind = p >= infinite ? PAIR_NOW_FINITE : kind;
            kind = q == infinite ? PAIR_NEW_INFINITY : kind;
            kind = q > infinite ? PAIR_NEW_NAN : kind;
            kind = (p < q ? p : q) > infinite ? PAIR_PAYLOAD : kind;
            kinds[i] = (uint8_t)(errors[i] < 0 ? kind : errors[i] ? PAIR_SUMMED : PAIR_PASSES);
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

static struct sums NAMED(sum)(const struct block *block, uint64_t rounding, uint8_t *kinds)
{
    struct sums sums;
    WORD errors[SUMS_BLOCK], largest = NAMED(scan)(&sums, block, (NATURAL)rounding, errors);
    NAMED(sort)(block, errors, sums.has_others, kinds);
    /* Values within a factor of two of each other subtract exactly. */
    bool rounded = sizeof(STORED) < sizeof(REAL) || sums.most_distance >> (LIMIT(MANT_DIG) - 1);
    if (sums.values && RECAST(REAL, largest) * (1.0 + rounded * LIMIT(EPSILON)) > block->worst)
        sums.worst = NAMED(find_worst)(block, errors, largest);
    return sums;
}

#undef NAMED
#undef STORED
#undef REAL
#undef WORD
#undef NATURAL
#undef LIMIT
#undef AS_REAL
