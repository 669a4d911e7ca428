/* Compiled once for each instruction set; VECTOR_LOOPS names the table that each copy defines. */
#include "format/vector.h"

#include <string.h>

#define XXH_INLINE_ALL
/* Buffers come from main memory, not from the cache that the default distance suits. */
#define XXH_PREFETCH_DIST 1024
#include <xxhash.h>

static struct hash hash(const void *data, size_t size)
{
    XXH128_hash_t value = XXH3_128bits(data, size);
    return (struct hash){value.low64, value.high64};
}

static uint64_t seeded(const void *data, size_t size, uint64_t seed)
{
    return XXH3_64bits_withSeed(data, size, seed);
}

static void *copy(void *restrict to, const void *restrict from, size_t size)
{
    typedef uint8_t half_line __attribute__((vector_size(32), aligned(1), may_alias));
    enum { LINE = 2 * sizeof(half_line), AHEAD = 2 * XXH_PREFETCH_DIST };
    uint8_t *out = to;
    const uint8_t *in = from;
    for (; size > AHEAD; size -= LINE, in += LINE, out += LINE) {
        __builtin_prefetch(in + AHEAD);
        ((half_line *)out)[0] = ((const half_line *)in)[0];
        ((half_line *)out)[1] = ((const half_line *)in)[1];
    }
    memcpy(out, in, size);
    return to;
}

/* Words are handled a batch at a time, so that each step is a plain loop that the compiler widens. */
enum { BATCH = 512 };

/* Differences are stored zigzag, so that small negative ones have empty high bytes too. */
#define DEFINE_LOOPS(bits)                                                                                \
    typedef uint##bits##_t word##bits;                                                                    \
    static void split##bits(unsigned order, const uint8_t *words, size_t count, uint8_t *restrict planes) \
    {                                                                                                     \
        word##bits raw[2 + BATCH] = {0}, coded[BATCH];                                                    \
        for (size_t done = 0; done < count; done += BATCH) {                                              \
            size_t batch = count - done < BATCH ? count - done : BATCH;                                   \
            memcpy(order ? raw + 2 : coded, words + done * sizeof *raw, batch * sizeof *raw);             \
            word##bits second = order == 2 ? (word##bits) - 1 : 0;                                        \
            for (size_t i = 0; order && i < batch; i++) {                                                 \
                word##bits step = raw[i + 2] - raw[i + 1] - ((raw[i + 1] - raw[i]) & second);             \
                coded[i] = (word##bits)(step << 1) ^ (word##bits)(0 - (step >> ((bits)-1)));              \
            }                                                                                             \
            memmove(raw, raw + batch, 2 * sizeof *raw);                                                   \
            for (size_t plane = 0; plane < sizeof *raw; plane++)                                          \
                for (size_t i = 0; i < batch; i++)                                                        \
                    planes[plane * count + done + i] = ((const uint8_t *)coded)[i * sizeof *raw + plane]; \
        }                                                                                                 \
    }                                                                                                     \
    static void join##bits(unsigned order, const uint8_t *planes, size_t count, uint8_t *words)           \
    {                                                                                                     \
        word##bits coded[BATCH], slope = 0, last = 0;                                                     \
        for (size_t done = 0; done < count; done += BATCH) {                                              \
            size_t batch = count - done < BATCH ? count - done : BATCH;                                   \
            for (size_t i = 0; i < batch; i++)                                                            \
                for (size_t plane = 0; plane < sizeof *coded; plane++)                                    \
                    ((uint8_t *)coded)[i * sizeof *coded + plane] = planes[plane * count + done + i];     \
            for (size_t i = 0; order && i < batch; i++)                                                   \
                coded[i] = (coded[i] >> 1) ^ (word##bits)(0 - (coded[i] & 1));                            \
            for (size_t i = 0; order == 1 && i < batch; i++)                                              \
                coded[i] = last += coded[i];                                                              \
            for (size_t i = 0; order == 2 && i < batch; i++)                                              \
                coded[i] = last += slope += coded[i];                                                     \
            memcpy(words + done * sizeof *coded, coded, batch * sizeof *coded);                           \
        }                                                                                                 \
    }

// NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign): it cannot follow words read as bytes
DEFINE_LOOPS(8)
DEFINE_LOOPS(16)
DEFINE_LOOPS(32)
DEFINE_LOOPS(64)
// NOLINTEND(clang-analyzer-core.uninitialized.Assign)

typedef void loop(unsigned order, const uint8_t *from, size_t count, uint8_t *to);

static void split(struct layout layout, const uint8_t *words, size_t count, uint8_t *planes)
{
    static loop *const by_width[] = {[1] = split8, [2] = split16, [4] = split32, [8] = split64};
    by_width[layout.width](layout.order, words, count, planes);
}

static void join(struct layout layout, const uint8_t *planes, size_t count, uint8_t *words)
{
    static loop *const by_width[] = {[1] = join8, [2] = join16, [4] = join32, [8] = join64};
    by_width[layout.width](layout.order, planes, count, words);
}

typedef uint64_t row __attribute__((vector_size(PACK_ROW)));

/* Swaps bit i of each byte in row j with bit j of the same byte in row i. */
static inline __attribute__((always_inline)) void transpose(row *rows)
{
    static const uint64_t masks[] = {0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f};
#pragma GCC unroll 3
    for (unsigned stage = 0; stage < 3; stage++)
#pragma GCC unroll 8
        for (unsigned i = 0; i < 8; i++) {
            unsigned step = 1U << stage;
            if (i & step)
                continue;
            row swapped = ((rows[i] >> step) ^ rows[i + step]) & masks[stage];
            rows[i + step] ^= swapped;
            rows[i] ^= swapped << step;
        }
}

static size_t pack(const uint8_t *plane, size_t size, uint8_t *out, size_t room)
{
    size_t length = 0;
    for (const uint8_t *end = plane + size; plane < end; plane += PACK_BLOCK) {
        if (length + 1 + PACK_BLOCK > room)
            return 0;
        row rows[8], any = {0};
        for (size_t i = 0; i < 8; i++) {
            memcpy(&rows[i], plane + i * PACK_ROW, PACK_ROW);
            any |= rows[i];
        }
        uint64_t bits = any[0] | any[1] | any[2] | any[3];
        for (unsigned shift = 32; shift >= 8; shift /= 2)
            bits |= bits >> shift;
        size_t width = out[length++] = bits & 0xff ? 32 - __builtin_clz(bits & 0xff) : 0;
        transpose(rows);
        for (size_t i = 0; i < 8; i++)
            memcpy(out + length + i * PACK_ROW, &rows[i], PACK_ROW);
        length += width * PACK_ROW;
    }
    return length;
}

static bool unpack(const uint8_t *packed, size_t length, uint8_t *plane, size_t size)
{
    const uint8_t *last = packed + length;
    for (const uint8_t *end = plane + size; plane < end; plane += PACK_BLOCK) {
        size_t width = packed < last ? *packed++ : SIZE_MAX;
        if (width > 8 || width * PACK_ROW > (size_t)(last - packed))
            return false;
        row rows[8];
        for (size_t i = 0; i < 8; i++) {
            rows[i] = (row){0};
            if (i < width)
                memcpy(&rows[i], packed + i * PACK_ROW, PACK_ROW);
        }
        transpose(rows);
        for (size_t i = 0; i < 8; i++)
            memcpy(plane + i * PACK_ROW, &rows[i], PACK_ROW);
        packed += width * PACK_ROW;
    }
    return packed == last;
}

const struct vector_loops VECTOR_LOOPS = {hash, seeded, copy, split, join, pack, unpack};
