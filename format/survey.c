#include "format/survey.h"

#include "format/array.h"

enum { RUNS = 4, LONGEST_RUN = 60, WARM_UP = 2, TOO_SMALL = 64 };

/* In 256ths, with a straight line between the powers of two: that is what the bits of a float are. */
static int logarithm(int value)
{
    union {
        float real;
        int32_t bits;
    } number = {(float)value};
    return (number.bits >> 15) - (127 << 8);
}

/* Estimated from RUNS runs of bytes, `stride` apart. Unless they are noise, it finds the commonest too. */
static unsigned entropy(const uint8_t *bytes, size_t run, size_t stride, uint8_t *commonest)
{
    uint8_t seen[256] = {};
    int count = RUNS * (int)run, pairs = 0, sum = 0, most = 0;
    for (size_t i = 0; i < run; i++)
        for (size_t r = 0; r < RUNS; r++)
            pairs += seen[bytes[r * stride + i]]++;
    /* Noise has one equal pair in 256, give or take. */
    if (pairs <= count * (count - 1) / 2 / (run == LONGEST_RUN ? 180 : 128))
        return ENTROPY_OF_NOISE;
    /* A byte seen once is usually much rarer than a sample so small can show. */
    for (int byte = 0; byte < 256; byte++) {
        int times = seen[byte], rank = times << 8 | byte;
        most = rank > most ? rank : most;
        sum += times * (logarithm(count) - logarithm(times) + (times == 1 ? 2 * 256 : 0));
    }
    *commonest = (uint8_t)most;
    return sum / count / 64 < ENTROPY_OF_NOISE ? sum / count / 64 : ENTROPY_OF_NOISE - 1;
}

/* For each 8 bytes. */
static unsigned layout_entropy(struct layout layout, const uint8_t *data, size_t size, size_t run)
{
    uint8_t words[RUNS * (WARM_UP + LONGEST_RUN) * 8], planes[sizeof words];
    size_t count = WARM_UP + run, run_size = count * layout.width,
           gap = (size - run_size) / (2 * RUNS * 8) * 8;
    for (size_t r = 0; r < RUNS; r++)
        memcpy(words + r * run_size, data + (2 * r + 1) * gap, run_size);
    vector_best()->split(layout, words, RUNS * count, planes);
    unsigned sum = 0;
    for (size_t plane = 0; plane < layout.width; plane++)
        sum += entropy(planes + plane * RUNS * count + WARM_UP, run, count, &(uint8_t){});
    return sum * 8 / layout.width;
}

size_t survey_period(const uint8_t *data, size_t size)
{
    enum { NEEDLE = 32, REACH = 8192 };
    if (size < TOO_SMALL)
        return 0;
    const uint8_t *needle = data + size / 8, *end = data + size - NEEDLE;
    if (end > needle + REACH)
        end = needle + REACH;
    uint64_t start = 0, word = 0;
    memcpy(&start, needle, sizeof start);
    /* The first byte finds candidates quickly only where it is rare. */
    size_t tries = 0;
    for (const uint8_t *at = needle + 1;
         at < end && tries++ < REACH / 32 && (at = memchr(at, *needle, end - at)); at++) {
        memcpy(&word, at, sizeof word);
        if (word == start && !memcmp(at, needle, NEEDLE))
            return at - needle;
    }
    return 0;
}

struct layout survey_layout(const uint8_t *data, size_t size, const struct layout *hint)
{
    /* The commonest and the cheapest to decode come first, and the others must be clearly better. */
    static const struct layout all[] = {{4, 0}, {4, 1}, {4, 2}, {8, 0}, {8, 1},
                                        {8, 2}, {2, 0}, {2, 1}, {1, 1}};
    enum { SHORT_RUN = 24, WORTH_A_CHANGE = 6, SAMPLED_SIZE = 512 };
    if (size < SAMPLED_SIZE)
        return (struct layout){size >= TOO_SMALL, 0};
    const struct layout *candidates = !hint ? all : hint->width ? hint : all;
    size_t run = hint ? SHORT_RUN : LONGEST_RUN;
    struct layout best = {0, 0};
    unsigned lowest = 8 * ENTROPY_OF_NOISE;
    for (size_t i = 0; i < (hint ? 1 : COUNT(all)); i++) {
        unsigned own = size % candidates[i].width ? lowest : layout_entropy(candidates[i], data, size, run);
        if (own + WORTH_A_CHANGE + (best.width ? lowest / 32 : 0) < lowest) {
            best = candidates[i];
            lowest = own;
        }
    }
    if (hint && !best.width != !hint->width)
        return survey_layout(data, size, nullptr);
    /* Bytes that are all alike in kind, as in text, keep their matches only if they stay in order. */
    const struct layout plain = {1, 0};
    unsigned unsplit = hint ? 8 * ENTROPY_OF_NOISE : layout_entropy(plain, data, size, run);
    if ((unsplit < 8 * ENTROPY_OF_NOISE && unsplit <= lowest + lowest / 32) ||
        (!best.width && survey_period(data, size)))
        return plain;
    return best;
}

struct texture survey_texture(const uint8_t *plane, size_t size)
{
    enum { SHORT_RUN = 24, LARGE = 8192, PACKED_RUN = PACK_BLOCK / RUNS };
    size_t stride = size / RUNS;
    const uint8_t *first = plane + (stride - PACKED_RUN) / 2;
    uint8_t common = 0, sample[PACK_BLOCK], out[2 * PACK_BLOCK_LIMIT];
    struct texture texture = {.entropy =
                                  entropy(first, size < LARGE ? SHORT_RUN : LONGEST_RUN, stride, &common),
                              .packed = ENTROPY_OF_NOISE};
    if (texture.entropy == ENTROPY_OF_NOISE)
        return texture;
    for (size_t r = 0; r < RUNS; r++)
        memcpy(sample + r * PACKED_RUN, first + r * stride, PACKED_RUN);
    /* Exponents thin out slowly below the commonest, and quickly above it. */
    const struct bias biases[] = {{BIAS_NONE, 0},
                                  {BIAS_CENTRED, common},
                                  {BIAS_ROTATED, (uint8_t)(common << 1)},
                                  {BIAS_ROTATED, (uint8_t)((common << 1) - 2)}};
    size_t shortest = PACK_BLOCK;
    for (size_t i = 0; i < COUNT(biases); i++) {
        size_t length = vector_best()->pack(biases[i], sample, PACK_BLOCK, out, PACK_BLOCK_LIMIT);
        if (length < shortest) {
            shortest = length;
            texture.bias = biases[i];
        }
    }
    texture.packed = shortest * ENTROPY_OF_NOISE / PACK_BLOCK;
    return texture;
}
