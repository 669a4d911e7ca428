#include "replay/worker/guards.h"

/* No byte is zero or the same in two seeds, so a write of any value is seen under one seed or the other. The
 * words make large floats and wild indexes unlikely: they are about 1e-3 and 3e5 as floats. */
static const uint8_t *pattern(uint32_t seed, size_t size)
{
    static uint8_t *bytes;
    static size_t length;
    static uint32_t made_for;
    static const uint8_t words[2][4] = {{0xa5, 0x5a, 0x93, 0x3a}, {0x69, 0xc3, 0x96, 0xc8}};
    if (size > length || seed != made_for) {
        bytes = must(realloc(bytes, length = size));
        made_for = seed;
        for (size_t i = 0; i < size; i++)
            bytes[i] = words[seed % 2][i % 4];
    }
    return bytes;
}

static int64_t band_start(const struct place *place, int side)
{
    return side ? (int64_t)place->region->shape->size : -(int64_t)place->resident->key.after;
}

bool guards_fill(struct bench *bench, const struct place *place)
{
    size_t size = place->resident->key.after;
    bool filled = true;
    for (int side = 0; filled && size && side < 2; side++)
        filled = transfer_write(bench, place, band_start(place, side),
                                pattern(bench->request->guard_seed, size), size);
    return filled;
}

bool guards_open(struct bench *bench, const struct place *place, struct view *views)
{
    size_t size = place->resident->key.after;
    return !size || (view_open(bench, place, band_start(place, 0), size, &views[0]) &&
                     view_open(bench, place, band_start(place, 1), size, &views[1]));
}

void guards_check(struct bench *bench, const struct place *place, size_t region, const struct view *views)
{
    size_t size = place->resident->key.after;
    for (int side = 0; size && side < 2; side++) {
        const uint8_t *expected = pattern(bench->request->guard_seed, size),
                      *found = (const uint8_t *)views[side].bytes;
        if (!memcmp(expected, found, size))
            continue;
        Work__Breach *breach = NEW(Work__Breach);
        work__breach__init(breach);
        breach->region = (uint32_t)region;
        for (size_t i = 0; i < size; i++)
            if (expected[i] != found[i] && (!breach->count++ || !side))
                breach->offset = band_start(place, side) + (int64_t)i;
        APPEND(bench->reply->breaches, bench->reply->n_breaches, breach);
    }
}
