/* The loops that touch every recorded byte, in the widest instructions that this processor has. */
#ifndef FORMAT_VECTOR_H
#define FORMAT_VECTOR_H

#include <stddef.h>
#include <stdint.h>

/* XXH3-128. */
struct hash {
    uint64_t low, high;
};

/* How words become byte planes: see "Chunks" in docs/format.md. */
struct layout {
    uint8_t width; /* of a word: 1, 2, 4 or 8 */
    uint8_t order; /* how many times each word has its predecessor subtracted: 0, 1 or 2 */
};

/* Bit packing works on this many bytes at a time: see "Packing" in docs/format.md. */
enum { PACK_BLOCK = 256, PACK_ROW = PACK_BLOCK / 8, PACK_BLOCK_LIMIT = PACK_BLOCK + 1 };

/* What makes a plane's bytes small before they are packed. Rotation moves a float's sign out of the way. */
enum { BIAS_NONE, BIAS_CENTRED, BIAS_ROTATED };
struct bias {
    uint8_t kind, centre;
};

struct vector_loops {
    struct hash (*hash)(const void *data, size_t size);
    uint64_t (*hash_seeded)(const void *data, size_t size, uint64_t seed);
    /* For a chunk or a plane, memcpy uses a string instruction, which is slower on AMD processors. */
    void *(*copy)(void *to, const void *from, size_t size);
    void (*split)(struct layout layout, const uint8_t *words, size_t count, uint8_t *planes);
    void (*join)(struct layout layout, const uint8_t *planes, size_t count, uint8_t *words);
    /* Returns 0 if more than `room` bytes would be needed. It may write PACK_BLOCK_LIMIT more than that. */
    size_t (*pack)(struct bias bias, const uint8_t *plane, size_t size, uint8_t *out, size_t room);
    bool (*unpack)(struct bias bias, const uint8_t *packed, size_t length, uint8_t *plane, size_t size);
};

extern const struct vector_loops vector_baseline, vector_avx2, vector_avx512;

static inline const struct vector_loops *vector_best(void)
{
#ifdef __x86_64__
    /* Processors older than VBMI slow their clocks for AVX-512, and so the program. */
    if (__builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vl"))
        return &vector_avx512;
    if (__builtin_cpu_supports("avx2"))
        return &vector_avx2;
#endif
    return &vector_baseline;
}

static inline struct hash hash_bytes(const void *data, size_t size)
{
    return vector_best()->hash(data, size);
}

/* XXH3-64. */
static inline uint64_t hash_seeded(const void *data, size_t size, uint64_t seed)
{
    return vector_baseline.hash_seeded(data, size, seed);
}

static inline bool hash_equal(struct hash a, struct hash b)
{
    return a.low == b.low && a.high == b.high;
}

#endif
