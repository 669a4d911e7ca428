/* Bit packing, a part of vector.c: see "Packing" in docs/format.md. */

typedef uint64_t row __attribute__((vector_size(PACK_ROW)));
typedef uint8_t row_bytes __attribute__((vector_size(PACK_ROW)));
typedef int8_t row_signed __attribute__((vector_size(PACK_ROW)));

enum { HAS_OUTLIERS = 0x80, MOST_OUTLIERS = 40 };

#define EACH_ROW(i) _Pragma("GCC unroll 8") for (size_t i = 0; i < 8; i++)
#define ALWAYS_INLINE [[gnu::always_inline]] static inline

/* Swaps bit i of each byte in row j with bit j of the same byte in row i. */
ALWAYS_INLINE void transpose(row *rows)
{
    static const uint64_t masks[] = {0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f};
#pragma GCC unroll 3
    for (unsigned stage = 0; stage < 3; stage++)
        EACH_ROW(i)
        {
            unsigned step = 1U << stage;
            if (i & step)
                continue;
            row swapped = ((rows[i] >> step) ^ rows[i + step]) & masks[stage];
            rows[i + step] ^= swapped;
            rows[i] ^= swapped << step;
        }
}

ALWAYS_INLINE void load_rows(struct bias bias, const uint8_t *block, row *rows)
{
    EACH_ROW(i)
    {
        row_bytes bytes;
        memcpy(&bytes, block + i * PACK_ROW, PACK_ROW);
        if (bias.kind == BIAS_ROTATED)
            bytes += bytes - (row_bytes)((row_signed)bytes < 0);
        if (bias.kind) {
            bytes -= bias.centre;
            bytes = (bytes + bytes) ^ (row_bytes)((row_signed)bytes < 0);
        }
        rows[i] = (row)bytes;
    }
}

ALWAYS_INLINE void store_rows(struct bias bias, const row *rows, uint8_t *block)
{
    EACH_ROW(i)
    {
        row_bytes bytes = (row_bytes)rows[i];
        if (bias.kind)
            bytes = ((bytes >> 1) ^ -(bytes & 1)) + bias.centre;
        if (bias.kind == BIAS_ROTATED)
            bytes = bytes >> 1 | bytes << 7;
        memcpy(block + i * PACK_ROW, &bytes, PACK_ROW);
    }
}

/* A row with a bit for each byte of the block. */
struct marks {
    uint64_t words[PACK_ROW / 8];
};

/* Each row marks the bytes that have one bit set. Top rows go while it costs less to give those bytes whole,
 * counting a byte more for the time that each takes. Returns how many they are. */
ALWAYS_INLINE size_t narrow(const uint8_t *rows, size_t *width, struct marks *outliers)
{
    size_t lowest = *width * PACK_ROW, chosen = 0;
    struct marks marks = {};
    for (size_t fewer = *width, count = 0; fewer-- && count <= MOST_OUTLIERS;) {
        count = 0;
        for (size_t i = 0; i < COUNT(marks.words); i++) {
            uint64_t bits = 0;
            memcpy(&bits, rows + fewer * PACK_ROW + i * sizeof bits, sizeof bits);
            count += __builtin_popcountll(marks.words[i] |= bits);
        }
        if (count <= MOST_OUTLIERS && fewer * PACK_ROW + 3 * count < lowest) {
            lowest = fewer * PACK_ROW + 3 * count;
            chosen = count;
            *width = fewer;
            *outliers = marks;
        }
    }
    return chosen;
}

/* Writes up to PACK_BLOCK_LIMIT bytes, and returns the end of those that count. */
ALWAYS_INLINE uint8_t *pack_block(struct bias bias, const uint8_t *block, uint8_t *out)
{
    row rows[8], any = {};
    load_rows(bias, block, rows);
    EACH_ROW(i)
    any |= rows[i];
    uint64_t bits = any[0] | any[1] | any[2] | any[3];
    if (!bits) {
        *out = 0;
        return out + 1;
    }
    for (unsigned shift = 32; shift >= 8; shift /= 2)
        bits |= bits >> shift;
    transpose(rows);
    EACH_ROW(i)
    memcpy(out + 1 + i * PACK_ROW, &rows[i], PACK_ROW);
    struct marks outliers = {};
    size_t width = 32 - __builtin_clz(bits & 0xff), count = narrow(out + 1, &width, &outliers);
    *out = (uint8_t)(width | (count ? HAS_OUTLIERS : 0));
    out += 1 + width * PACK_ROW;
    if (!count)
        return out;
    *out++ = (uint8_t)count;
    for (size_t i = 0; i < COUNT(outliers.words); i++)
        for (bits = outliers.words[i]; bits; bits &= bits - 1) {
            size_t bit = __builtin_ctzll(bits), place = bit % 8 * PACK_ROW + i * 8 + bit / 8;
            *out++ = (uint8_t)place;
            *out++ = block[place];
        }
    return out;
}

static size_t pack(struct bias bias, const uint8_t *plane, size_t size, uint8_t *out, size_t room)
{
    uint8_t last[PACK_BLOCK], *end = out;
    for (size_t done = 0; done < size; done += PACK_BLOCK) {
        const uint8_t *block = plane + done;
        if (size - done < PACK_BLOCK)
            block = memcpy(memset(last, *block, PACK_BLOCK), block, size - done);
        if ((size_t)((end = pack_block(bias, block, end)) - out) > room)
            return 0;
    }
    return end - out;
}

/* Returns the end of what it read, or null if that would pass `end`. */
ALWAYS_INLINE const uint8_t *unpack_block(struct bias bias, const uint8_t *in, const uint8_t *end,
                                          uint8_t *block)
{
    size_t head = in < end ? *in++ : SIZE_MAX, width = head & ~HAS_OUTLIERS;
    if (width > 8 || width * PACK_ROW + (head != width) > (size_t)(end - in))
        return nullptr;
    row rows[8];
    EACH_ROW(i)
    {
        rows[i] = (row){};
        if (i < width)
            memcpy(&rows[i], in + i * PACK_ROW, PACK_ROW);
    }
    transpose(rows);
    store_rows(bias, rows, block);
    in += width * PACK_ROW;
    size_t outliers = head != width ? *in++ : 0;
    if (2 * outliers > (size_t)(end - in))
        return nullptr;
    for (; outliers--; in += 2)
        block[in[0]] = in[1];
    return in;
}

static bool unpack(struct bias bias, const uint8_t *packed, size_t length, uint8_t *plane, size_t size)
{
    uint8_t last[PACK_BLOCK];
    const uint8_t *end = packed + length;
    for (size_t done = 0; done < size; done += PACK_BLOCK)
        if (!(packed = unpack_block(bias, packed, end, size - done < PACK_BLOCK ? last : plane + done)))
            return false;
    memcpy(plane + size - size % PACK_BLOCK, last, size % PACK_BLOCK);
    return packed == end;
}
