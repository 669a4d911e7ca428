#include "tests/unit/format/scratch.h"

#include <math.h>

enum shape {
    ZEROS,
    NOISE,
    RAMP,
    SMOOTH_FLOATS,
    SMOOTH_DOUBLES,
    SHORTS,
    SMALL_BYTES,
    TILED_NOISE,
    MOSTLY_ZEROS,
    SIGNED_FLOATS,
    OUTLIERS,
    SHAPES
};

static uint8_t *make(enum shape shape, size_t size)
{
    uint64_t *words = NEW_ARRAY(uint64_t, size / 8 + 1);
    for (size_t i = 0; i <= size / 8; i++) {
        float floats[] = {300 + sinf((float)i * 0.002F), 300 + sinf((float)i * 0.002F + 0.001F)};
        double real = 300 + sin((double)i * 1e-6);
        uint64_t choices[SHAPES] = {[NOISE] = noise_at(i),
                                    [RAMP] = (2 * i + 1) << 32 | 2 * i,
                                    [SHORTS] = (noise_at(i) & 0x00ff00ff00ff00ff) + 0x0300030003000300,
                                    [SMALL_BYTES] = noise_at(i) & 0x0707070707070707,
                                    [TILED_NOISE] = noise_at(i % 100),
                                    [MOSTLY_ZEROS] = i % 997 ? 0 : noise_at(i),
                                    [SIGNED_FLOATS] = (noise_at(i) & 0x81ffffff81ffffff) | 0x3c0000003c000000,
                                    [OUTLIERS] =
                                        noise_at(i) & (i % 11 ? 0x0303030303030303 : 0x03030303030303ff)};
        memcpy(&choices[SMOOTH_FLOATS], floats, sizeof floats);
        memcpy(&choices[SMOOTH_DOUBLES], &real, sizeof real);
        words[i] = choices[shape];
    }
    return (uint8_t *)words;
}

TEST(every_shape_and_size_comes_back)
{
    static const size_t sizes[] = {1,
                                   2,
                                   7,
                                   63,
                                   64,
                                   511,
                                   512,
                                   520,
                                   4096,
                                   4099,
                                   CHUNK_SIZE - 1,
                                   CHUNK_SIZE,
                                   CHUNK_SIZE + 1,
                                   9 * CHUNK_SIZE + 12};
    struct scratch scratch = scratch_open();
    for (enum shape shape = 0; shape < SHAPES; shape++)
        for (size_t i = 0; i < COUNT(sizes); i++) {
            uint8_t *data = make(shape, sizes[i]);
            uint64_t blob = 0;
            CU_ASSERT(store_bytes(scratch.writer, data, sizes[i], false, &blob));
            struct reader *reader = scratch_read(scratch);
            CU_ASSERT(blob_holds(reader, blob, data, sizes[i]));
            reader_close(reader);
            free(data);
        }
    scratch_close(scratch);
}

TEST(each_shape_shrinks_as_it_should)
{
    static const unsigned most_percent[SHAPES] = {1, 101, 1, 15, 15, 55, 45, 5, 2, 86, 30};
    const size_t size = 16 * CHUNK_SIZE;
    for (enum shape shape = 0; shape < SHAPES; shape++) {
        struct scratch scratch = scratch_open();
        uint8_t *data = make(shape, size);
        uint64_t blob = 0;
        store_bytes(scratch.writer, data, size, false, &blob);
        if (writer_size(scratch.writer) * 100 > size * most_percent[shape])
            printf("shape %d takes %.1f%%\n", shape,
                   100.0 * (double)writer_size(scratch.writer) / (double)size);
        CU_ASSERT(writer_size(scratch.writer) * 100 <= size * most_percent[shape]);
        free(data);
        scratch_close(scratch);
    }
}

TEST(a_snapshot_costs_what_changed)
{
    enum { CHUNKS = 200, ROUNDS = 60 };
    const size_t size = CHUNKS * CHUNK_SIZE;
    struct scratch scratch = scratch_open();
    struct track track = {};
    uint8_t *data = make(NOISE, size);
    uint64_t blobs[ROUNDS], before = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        data[round * 3 * CHUNK_SIZE + round] ^= 1;
        CU_ASSERT(store_begin(scratch.writer, &track, size) &&
                  store_feed(scratch.writer, &track, (struct pieces){data, CHUNKS, 0, nullptr}) &&
                  store_end(scratch.writer, &track));
        CU_ASSERT(!round || writer_size(scratch.writer) - before < CHUNK_SIZE + 2000);
        blobs[round] = track.blob;
        before = writer_size(scratch.writer);
    }
    uint64_t again = 0;
    CU_ASSERT(store_bytes(scratch.writer, data, size, false, &again) && again == track.blob &&
              writer_size(scratch.writer) == before);
    struct reader *reader = scratch_read(scratch);
    for (size_t round = ROUNDS; round-- > 0; data[round * 3 * CHUNK_SIZE + round] ^= 1)
        CU_ASSERT(round % 7 || blob_holds(reader, blobs[round], data, size));
    reader_close(reader);
    track_free(&track);
    free(data);
    scratch_close(scratch);
}

static void agrees_with_baseline(const struct vector_loops *loops, const uint8_t *data)
{
    enum { SIZE = 8 * 1027, ROOM = SIZE + SIZE / 8 };
    uint8_t made[2][ROOM + PACK_BLOCK_LIMIT], back[SIZE];
    CU_ASSERT(hash_equal(vector_baseline.hash(data, SIZE), loops->hash(data, SIZE)));
    for (uint8_t width = 1; width <= 8; width *= 2)
        for (uint8_t order = 0; order <= 2; order++) {
            struct layout layout = {width, order};
            vector_baseline.split(layout, data, SIZE / width, made[0]);
            loops->split(layout, data, SIZE / width, made[1]);
            loops->join(layout, made[0], SIZE / width, back);
            CU_ASSERT(!memcmp(made[0], made[1], SIZE) && !memcmp(back, data, SIZE));
        }
    for (int kind = BIAS_NONE; kind <= BIAS_ROTATED; kind++) {
        struct bias bias = {kind, 0x78};
        size_t length = vector_baseline.pack(bias, data, SIZE, made[0], ROOM);
        CU_ASSERT(length && loops->pack(bias, data, SIZE, made[1], ROOM) == length &&
                  !memcmp(made[0], made[1], length));
        CU_ASSERT(loops->unpack(bias, made[0], length, back, SIZE) && !memcmp(back, data, SIZE));
        CU_ASSERT(!loops->unpack(bias, made[0], length - 1, back, SIZE));
        CU_ASSERT(!loops->pack(bias, data, SIZE, made[1], length - 1));
    }
}

TEST(all_instruction_sets_agree)
{
    for (enum shape shape = 0; shape < SHAPES; shape++) {
        uint8_t *data = make(shape, CHUNK_SIZE);
        agrees_with_baseline(&vector_baseline, data);
        agrees_with_baseline(vector_best(), data);
#ifdef __x86_64__
        if (__builtin_cpu_supports("avx2"))
            agrees_with_baseline(&vector_avx2, data);
#endif
        free(data);
    }
}
