/* Part of sums.c, once for each width of integer. With its `sign` bit flipped, a signed one sorts as
 * unsigned. */

static inline NATURAL NAMED(distance)(const char *expected, const char *actual, size_t index, NATURAL sign)
{
    NATURAL a = LOAD(NATURAL, expected, index) ^ sign, b = LOAD(NATURAL, actual, index) ^ sign;
    return (a > b ? a : b) - (a > b ? b : a);
}

WIDENED static struct sums NAMED(sum)(const struct block *block, uint64_t sign, uint8_t *restrict kinds)
{
    const char *expected = block->expected, *actual = block->actual;
    NATURAL largest = 0;
    uint16_t values = 0;
    for (size_t i = 0, count = block->count; i < count; i++) {
        NATURAL distance = NAMED(distance)(expected, actual, i, (NATURAL)sign);
        largest = distance > largest ? distance : largest;
        kinds[i] = distance ? PAIR_SUMMED : PAIR_PASSES;
        values += distance != 0;
    }
    struct sums sums = {.values = values, .most_distance = largest, .worst = SIZE_MAX};
    if (values && (double)largest > block->worst)
        while ((double)NAMED(distance)(expected, actual, ++sums.worst, (NATURAL)sign) < (double)largest)
            continue;
    return sums;
}

#undef NAMED
#undef NATURAL
