#include "analysis/strips.h"

#include "analysis/sums.h"

#include <string.h>
#include <sys/param.h>

/* `lanes` values of a field, from `index` on, in each of `rows` elements. */
struct strip {
    struct tally *tally;
    struct scale *scale;
    const Type__Field *field;
    uint64_t element, index;
    size_t rows, lanes;
    struct block block;
};

static inline void copy_rows(char *to, const char *from, size_t rows, size_t width, size_t stride)
{
    for (size_t row = 0; row < rows; row++)
        memcpy(to + row * width, from + row * stride, width);
}

/* Returns the rows side by side: in `room`, unless they are so already. */
static const char *gather(char *room, const char *from, size_t rows, size_t width, size_t stride)
{
    if (rows == 1 || width == stride)
        return from;
    /* Constant widths, so that a row's copy is no call. */
    switch (width) {
#define LOOP_FOR(width)                             \
    case width:                                     \
        copy_rows(room, from, rows, width, stride); \
        return room
        LOOP_FOR(1);
        LOOP_FOR(2);
        LOOP_FOR(3);
        LOOP_FOR(4);
        LOOP_FOR(6);
        LOOP_FOR(8);
        LOOP_FOR(12);
        LOOP_FOR(16);
    default:
        copy_rows(room, from, rows, width, stride);
        return room;
    }
}

static struct mismatch pair_at(const struct strip *strip, size_t place)
{
    Type__Scalar scalar = strip->field->scalar;
    size_t offset = place * scalar_size(scalar);
    return (struct mismatch){
        strip->element + place / strip->lanes, strip->field, strip->index + place % strip->lanes,
        value_load(scalar, strip->block.expected + offset), value_load(scalar, strip->block.actual + offset)};
}

/* The block's count if there is none. */
static size_t find_kind(const struct strip *strip, const uint8_t *kinds, enum pair_kind kind, size_t from)
{
    const uint8_t *found = memchr(kinds + from, kind, strip->block.count - from);
    return found ? (size_t)(found - kinds) : strip->block.count;
}

static void add_sums(const struct strip *strip, const uint8_t *kinds, const struct sums *sums)
{
    struct tally *tally = strip->tally;
    tally->tolerated += sums->tolerated;
    if (!sums->values)
        return;
    tally->values += sums->values;
    tally_note_distance(tally, strip->field, sums->most_distance);
    struct scale scale = sums->scale;
    scale.far_error /= rounding_step(strip->field->scalar);
    scale_merge(strip->scale, scale);
    struct mismatch pair = pair_at(strip, find_kind(strip, kinds, PAIR_SUMMED, 0));
    tally_rank(tally, &pair);
    if (sums->worst != SIZE_MAX) {
        pair = pair_at(strip, sums->worst);
        tally_rank(tally, &pair);
    }
}

static bool add_pairs(const struct strip *strip, size_t place, uint64_t alike)
{
    struct mismatch pair = pair_at(strip, place);
    return tally_pairs(strip->tally, strip->scale, strip->block.tolerance, &pair, alike);
}

/* Those that turn out to pass are marked so. */
static void add_others(const struct strip *strip, uint8_t *kinds)
{
    const size_t count = strip->block.count;
    for (size_t place = 0; (place = find_kind(strip, kinds, PAIR_DELICATE, place)) < count; place++)
        if (!add_pairs(strip, place, 1))
            kinds[place] = PAIR_PASSES;
    for (enum pair_kind kind = PAIR_NEW_NAN; kind < PAIR_KINDS; kind++) {
        size_t first = find_kind(strip, kinds, kind, 0);
        uint16_t alike = 0;
        for (size_t i = first; i < count; i++)
            alike += kinds[i] == kind;
        if (alike && !add_pairs(strip, first, alike))
            for (size_t i = first; i < count; i++)
                kinds[i] = kinds[i] == kind ? PAIR_PASSES : kinds[i];
    }
}

/* Reads up to a word past the last kind. */
static void mark_rows(uint8_t *restrict differs, const uint8_t *kinds, size_t rows, size_t lanes)
{
    uint64_t word = 0;
    if (lanes == 1)
        for (size_t row = 0; row < rows; row++)
            differs[row] |= kinds[row];
    else
        for (size_t lane = 0; lane < lanes; lane += sizeof word) {
            uint64_t mask = UINT64_MAX >> 8 * (sizeof word - MIN(sizeof word, lanes - lane));
            for (size_t row = 0; row < rows; row++) {
                memcpy(&word, kinds + row * lanes + lane, sizeof word);
                differs[row] |= (word & mask) != 0;
            }
        }
}

/* Sets the byte in `differs` of each row that does. */
static void add_strip(struct strip strip, const char *expected, const char *actual, size_t stride,
                      uint8_t *differs)
{
    char rooms[2][SUMS_BLOCK * sizeof(double)];
    uint8_t kinds[SUMS_BLOCK + sizeof(uint64_t)];
    struct block *block = &strip.block;
    size_t width = strip.lanes * scalar_size(strip.field->scalar);
    block->count = strip.rows * strip.lanes;
    block->expected = gather(rooms[0], expected, strip.rows, width, stride);
    block->actual = gather(rooms[1], actual, strip.rows, width, stride);
    if (!memcmp(block->expected, block->actual, strip.rows * width))
        return;
    /* An error as large as the worst so far is news if it comes earlier. */
    const struct mismatch *worst = &strip.tally->worst;
    block->worst = worst->field && worst->element < strip.element ? mismatch_absolute(worst) : -1;
    struct sums sums = sum_block(strip.field->scalar, block, kinds);
    add_sums(&strip, kinds, &sums);
    if (sums.has_others)
        add_others(&strip, kinds);
    memset(kinds + block->count, 0, sizeof(uint64_t));
    mark_rows(differs, kinds, strip.rows, strip.lanes);
}

/* Of up to SUMS_BLOCK elements. */
static void add_batch(struct tally *tally, const Type__Type *type, const struct tolerance *tolerance,
                      const char *expected, const char *actual, uint64_t first, size_t count)
{
    uint8_t differs[SUMS_BLOCK];
    memset(differs, 0, count);
    for (size_t f = 0; f < type->n_fields; f++) {
        const Type__Field *field = type->fields[f];
        struct strip strip = {tally, &tally->scales[f % TALLY_SCALES], field, .block.tolerance = tolerance};
        for (size_t row = 0; row < count; row += strip.rows) {
            strip.element = first + row;
            strip.rows = MIN(count - row, MAX(1, SUMS_BLOCK / field->count));
            for (strip.index = 0; strip.index < field->count; strip.index += strip.lanes) {
                size_t at = row * type->size + field->offset + strip.index * scalar_size(field->scalar);
                strip.lanes = MIN(field->count - strip.index, SUMS_BLOCK);
                add_strip(strip, expected + at, actual + at, type->size, differs + row);
            }
        }
    }
    uint16_t elements = 0;
    for (size_t row = 0; row < count; row++)
        elements += differs[row] != 0;
    tally->elements += elements;
}

void strips_tally(struct tally *tally, const Type__Type *type, const struct tolerance *tolerance,
                  const void *expected, const void *actual, uint64_t first, uint64_t count)
{
    for (uint64_t done = 0; done < count; done += SUMS_BLOCK) {
        const char *left = (const char *)expected + done * type->size,
                   *right = (const char *)actual + done * type->size;
        size_t batch = MIN(count - done, SUMS_BLOCK);
        if (memcmp(left, right, batch * type->size) != 0)
            add_batch(tally, type, tolerance, left, right, first + done, batch);
    }
}
