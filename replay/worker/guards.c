#include "replay/worker/guards.h"

#include "replay/guarding.h"

/* No byte is zero, or the same in two patterns. As floats they are about 74, a NaN (also as half and double)
 * and -3e5. */
static const uint8_t WORDS[GUARD_PATTERNS][4] = {
    {0xa5, 0x5a, 0x93, 0x42}, {0xf5, 0x7e, 0xf7, 0x7f}, {0x69, 0xc3, 0x96, 0xc8}};

/* Whether the last launch left all its bands plain and whole. */
static bool last_were_plain;

/* A band's bytes, which stay as they are for as long as the request runs. */
static const uint8_t *pattern(const struct bench *bench, const struct place *place, int side)
{
    static uint8_t whole[GUARD_PATTERNS][GUARD_BAND], partial[GUARD_BAND];
    union guard_seed seed = {bench->request->guard_seed};
    size_t chosen = seed.pattern % GUARD_PATTERNS;
    for (size_t i = 0; !whole[GUARD_PATTERNS - 1][GUARD_BAND - 1] && i < sizeof whole; i++)
        whole[i / GUARD_BAND][i % GUARD_BAND] = WORDS[i / GUARD_BAND][i % 4];
    if (!seed.band)
        return whole[chosen];
    const Cap__Call *launch = bench->request->launch;
    const Cap__Inputs *inputs = bench->request->inputs;
    size_t region = (seed.band - 1) / 2,
           reach = seed.reach && seed.reach < GUARD_BAND ? seed.reach : GUARD_BAND;
    const Cap__Region *shape = region < launch->n_regions ? launch->regions[region]
                               : region - launch->n_regions < inputs->n_reached
                                   ? inputs->reached[region - launch->n_regions]
                                   : nullptr;
    if (shape != place->region->shape || side != (seed.band - 1) % 2)
        return whole[GUARD_PLAIN];
    size_t start = side ? 0 : GUARD_BAND - reach;
    memcpy(partial, whole[GUARD_PLAIN], GUARD_BAND);
    memcpy(partial + start, whole[chosen] + start, reach);
    return partial;
}

/* Images have none: the hardware bounds their accesses. */
static bool has_bands(const struct place *place)
{
    return place->resident->key.after >= GUARD_BAND;
}

static int64_t band_start(const struct place *place, int side)
{
    return side ? (int64_t)place->region->shape->size : -GUARD_BAND;
}

bool guards_fill(struct bench *bench, const struct place *place)
{
    if (!has_bands(place) || (place->confirmed && last_were_plain && !bench->request->guard_seed))
        return true;
    cl_mem buffer = place->resident->handle;
    bool filled = true;
    for (int side = 0; filled && side < 2; side++) {
        const uint8_t *bytes = pattern(bench, place, side);
        filled = buffer ? succeeded(bench,
                                    cl.clEnqueueWriteBuffer(bench->queue, buffer, CL_FALSE,
                                                            place->offset + band_start(place, side),
                                                            GUARD_BAND, bytes, 0, nullptr, nullptr),
                                    "writing a guard band")
                        : transfer_write(bench, place, band_start(place, side), bytes, GUARD_BAND);
    }
    return filled;
}

const char *guards_open(struct bench *bench, const struct place *place, struct view *view)
{
    last_were_plain = !bench->request->guard_seed;
    int64_t band = has_bands(place) ? GUARD_BAND : 0;
    return view_open(bench, place, -band, place->region->shape->size + 2 * band, view) ? view->bytes + band
                                                                                       : nullptr;
}

static Work__Breach *add_breach(struct bench *bench, size_t region)
{
    Work__Breach *breach = NEW(Work__Breach);
    work__breach__init(breach);
    breach->region = (uint32_t)region;
    APPEND(bench->reply->breaches, bench->reply->n_breaches, breach);
    return breach;
}

void guards_check(struct bench *bench, const struct place *place, size_t region, const char *bytes)
{
    for (int side = 0; has_bands(place) && side < 2; side++) {
        const uint8_t *expected = pattern(bench, place, side),
                      *found = (const uint8_t *)bytes + band_start(place, side);
        if (!memcmp(expected, found, GUARD_BAND))
            continue;
        last_were_plain = false;
        Work__Breach *breach = add_breach(bench, region);
        for (size_t i = 0; i < GUARD_BAND; i++)
            if (expected[i] != found[i] && (!breach->count++ || !side))
                breach->offset = band_start(place, side) + (int64_t)i;
    }
}
