/* Compiled once for each instruction set; VECTOR_LOOPS names the table that each copy defines. */
#include "format/vector.h"

#include "format/array.h"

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

/* The compiler cannot tell that planes do not overlap. */
#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

/* Differences are stored zigzag, so that small negative ones have empty high bytes too. */
#define DEFINE_LOOPS(bits)                                                                                \
    typedef uint##bits##_t word##bits __attribute__((aligned(1), may_alias));                             \
    static inline word##bits difference##bits(unsigned order, word##bits older, word##bits old,           \
                                              word##bits word)                                            \
    {                                                                                                     \
        word##bits step = word - old - (order == 2 ? old - older : 0);                                    \
        return (word##bits)(step << 1) ^ (word##bits)(0 - (step >> ((bits) - 1)));                        \
    }                                                                                                     \
    static void split##bits(unsigned order, const uint8_t *bytes, size_t count, uint8_t *restrict planes) \
    {                                                                                                     \
        alignas(64) word##bits coded[BATCH];                                                              \
        for (size_t done = 0; done < count; done += BATCH) {                                              \
            const word##bits *words = (const word##bits *)bytes + done;                                   \
            size_t batch = count - done < BATCH ? count - done : BATCH, start = 0;                        \
            for (; order && done + start < 2 && start < batch; start++)                                   \
                coded[start] = difference##bits(order, 0, start ? *words : 0, words[start]);              \
            for (size_t i = start; order == 1 && i < batch; i++)                                          \
                coded[i] = difference##bits(1, 0, (words + i)[-1], words[i]);                             \
            for (size_t i = start; order == 2 && i < batch; i++)                                          \
                coded[i] = difference##bits(2, (words + i)[-2], (words + i)[-1], words[i]);               \
            const uint8_t *from = (const uint8_t *)(order ? coded : words);                               \
            INDEPENDENT                                                                                   \
            for (size_t i = 0; i < batch; i++) {                                                          \
                for (size_t plane = 0; plane < sizeof *coded; plane++)                                    \
                    planes[plane * count + done + i] = from[i * sizeof *coded + plane];                   \
            }                                                                                             \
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

#include "format/packing.inc"

const struct vector_loops VECTOR_LOOPS = {hash, seeded, copy, split, join, pack, unpack};
