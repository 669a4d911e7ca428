#include "format/survey.h"

#include "format/array.h"

enum { RUNS = 4, RUN_WORDS = 24, SAMPLES = RUNS * RUN_WORDS, WARM_UP = 2, TOO_SMALL = 64 };

/* Counts the pairs of equal bytes among SAMPLES of them. Random bytes have about SAMPLES^2 / 512. */
struct tally {
    uint8_t seen[256];
    unsigned pairs;
};

static void tally_add(struct tally *tally, const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        tally->pairs += tally->seen[bytes[i]]++;
}

enum { ALL_PAIRS = SAMPLES * (SAMPLES - 1) / 2, RANDOM_PAIRS = 2 * ALL_PAIRS / 256, FULL_COST = 8 * 4 };

/* The collision entropy, in quarter bits for each byte. */
static unsigned tally_cost(const struct tally *tally)
{
    if (tally->pairs <= RANDOM_PAIRS)
        return FULL_COST;
    uint64_t ratio = 16U * ALL_PAIRS / tally->pairs, fourth_power = ratio * ratio * ratio * ratio;
    return 63 - (unsigned)__builtin_clzll(fourth_power) - 16;
}

/* In quarter bits for each 8 bytes. */
static unsigned layout_cost(struct layout layout, const uint8_t *data, size_t size)
{
    enum { WORDS = WARM_UP + RUN_WORDS };
    uint8_t words[RUNS * WORDS * 8], planes[sizeof words];
    size_t run_size = (size_t)WORDS * layout.width, gap = (size - run_size) / RUNS / 8 * 8;
    for (size_t run = 0; run < RUNS; run++)
        memcpy(words + run * run_size, data + (run * 2 + 1) * (gap / 16) * 8, run_size);
    vector_best()->split(layout, words, (size_t)RUNS * WORDS, planes);
    unsigned cost = 0;
    for (size_t plane = 0; plane < layout.width; plane++) {
        struct tally tally = {0};
        for (size_t run = 0; run < RUNS; run++)
            tally_add(&tally, planes + (plane * RUNS + run) * WORDS + WARM_UP, RUN_WORDS);
        cost += tally_cost(&tally);
    }
    return cost * 8 / layout.width;
}

/* Whether some bytes from near the start come again soon, as they do in tiled or padded data. */
static bool repeats(const uint8_t *data, size_t size)
{
    enum { NEEDLE = 24, REACH = 8192 };
    if (size < TOO_SMALL)
        return false;
    const uint8_t *needle = data + size / 8, *end = data + size - NEEDLE;
    if (end > needle + REACH)
        end = needle + REACH;
    for (const uint8_t *at = needle + 1; at < end && (at = memchr(at, *needle, end - at)); at++)
        if (at[NEEDLE - 1] == needle[NEEDLE - 1] && !memcmp(at, needle, NEEDLE))
            return true;
    return false;
}

struct layout survey_layout(const uint8_t *data, size_t size)
{
    /* Cheapest to decode first. Small chunks are many, and do not repay the whole list. */
    static const struct layout candidates[] = {{1, 0}, {4, 0}, {4, 1}, {4, 2}, {8, 0},
                                               {8, 1}, {8, 2}, {2, 0}, {2, 1}, {1, 1}};
    enum { WORTH_A_CHANGE = 6, SAMPLED_SIZE = 512, SMALL = 16384, FEW = 3 };
    if (size < SAMPLED_SIZE)
        return (struct layout){size >= TOO_SMALL, 0};
    struct layout best = {0, 0};
    unsigned best_cost = 8 * FULL_COST;
    for (size_t i = 0; i < (size < SMALL ? FEW : COUNT(candidates)); i++) {
        /* If no byte of a long word is predictable, none of a short word is. */
        if (size % candidates[i].width || (!best.width && i > 6))
            continue;
        unsigned cost = layout_cost(candidates[i], data, size);
        if (cost + WORTH_A_CHANGE + best_cost / 32 < best_cost) {
            best = candidates[i];
            best_cost = cost;
        }
    }
    return best.width || !repeats(data, size) ? best : (struct layout){1, 0};
}

enum texture survey_texture(const uint8_t *plane, size_t size)
{
    if (size < SAMPLES)
        return TEXTURE_REPETITIVE;
    struct tally tally = {0};
    for (size_t run = 0; run < RUNS; run++)
        tally_add(&tally, plane + (size - RUN_WORDS) / (RUNS - 1) * run, RUN_WORDS);
    /* Below about a bit for each byte, entropy coding alone cannot follow. */
    if (tally.pairs > ALL_PAIRS * 6 / 10)
        return TEXTURE_REPETITIVE;
    if (repeats(plane, size))
        return TEXTURE_REPETITIVE;
    return tally.pairs <= RANDOM_PAIRS ? TEXTURE_RANDOM : TEXTURE_SKEWED;
}
