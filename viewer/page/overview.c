#include "viewer/page/overview.h"

#include "analysis/strips.h"
#include "base/must.h"

#include <math.h>

static uint64_t parts(uint64_t whole, uint64_t part)
{
    return (whole + part - 1) / part;
}

void overview_open(struct overview *overview, const Type__Type *type, uint64_t elements, uint64_t width,
                   size_t most_tiles, size_t layer_count)
{
    uint64_t rows = parts(elements, width), tile = 1;
    while (parts(width, tile) * parts(rows, tile) > most_tiles)
        tile += 1 + tile / 16;
    size_t columns = parts(width, tile), tiles = columns * parts(rows, tile);
    *overview = (struct overview){type,
                                  width,
                                  tile,
                                  columns,
                                  tiles,
                                  NEW_ARRAY(uint64_t, tiles),
                                  NEW_ARRAY(uint32_t, tiles),
                                  NEW_ARRAY(struct overview_layer, layer_count),
                                  layer_count};
    for (size_t i = 0; i < layer_count; i++)
        overview->layers[i] = (struct overview_layer){-1, true, NEW_ARRAY(uint8_t, tiles * type->size),
                                                      NEW_ARRAY(uint8_t, tiles)};
}

/* Elements of one row of one tile. */
struct run {
    uint8_t *const *layers;
    uint64_t first; /* the element that `layers` start with */
    uint64_t from, count;
    size_t tile;
};

static const uint8_t *element_at(const struct overview *overview, const struct run *run, size_t layer,
                                 uint64_t element)
{
    return run->layers[layer] + (element - run->first) * overview->type->size;
}

static void propose(struct overview *overview, const struct run *run, uint64_t element, uint32_t rank)
{
    if (rank <= overview->ranks[run->tile])
        return;
    overview->ranks[run->tile] = rank;
    overview->picks[run->tile] = element;
    for (size_t i = 0; i < overview->layer_count; i++)
        memcpy(overview->layers[i].samples + run->tile * overview->type->size,
               element_at(overview, run, i, element), overview->type->size);
}

static void mark(struct overview *overview, const struct run *run, size_t layer, uint64_t element,
                 enum mark which)
{
    uint32_t weight = which == MARK_NAN ? 3 : which == MARK_INFINITY ? 2 : 1;
    overview->layers[layer].marks[run->tile] |= which;
    propose(overview, run, element, 1 + 3 * layer + weight);
}

static void mark_specials(struct overview *overview, const struct run *run, size_t layer,
                          const Type__Field *field)
{
    size_t size = scalar_size(field->scalar);
    for (uint64_t element = run->from; element < run->from + run->count; element++) {
        const uint8_t *values = element_at(overview, run, layer, element) + field->offset;
        for (uint64_t i = 0; i < field->count; i++) {
            double real = value_real(value_load(field->scalar, values + i * size));
            if (!isfinite(real))
                mark(overview, run, layer, element, isnan(real) ? MARK_NAN : MARK_INFINITY);
        }
    }
}

static void mark_difference(struct overview *overview, const struct run *run, size_t layer)
{
    const uint8_t *expected = element_at(overview, run, overview->layers[layer].base, run->from),
                  *actual = element_at(overview, run, layer, run->from);
    if (!memcmp(expected, actual, run->count * overview->type->size))
        return;
    struct tally tally = {};
    strips_tally(&tally, overview->type, &(struct tolerance){}, expected, actual, run->from, run->count);
    if (tally.values)
        mark(overview, run, layer, tally.first.element, MARK_DIFFERS);
}

static void add_run(struct overview *overview, const struct run *run)
{
    const Type__Type *type = overview->type;
    propose(overview, run, run->from, 1);
    for (size_t i = 0; i < overview->layer_count; i++) {
        const struct overview_layer *layer = &overview->layers[i];
        if (layer->base >= 0 && !(layer->marks[run->tile] & MARK_DIFFERS))
            mark_difference(overview, run, i);
        for (size_t f = 0; layer->specials && f < type->n_fields; f++)
            if (scalar_is_float(type->fields[f]->scalar))
                mark_specials(overview, run, i, type->fields[f]);
    }
}

void overview_add(struct overview *overview, uint8_t *const *layers, uint64_t first, uint64_t count)
{
    const uint64_t width = overview->width, tile = overview->tile, end = first + count;
    for (struct run run = {layers, first, first, 0, 0}; run.from < end; run.from += run.count) {
        uint64_t x = run.from % width, y = run.from / width;
        run.tile = y / tile * overview->columns + x / tile;
        run.count = tile - x % tile < width - x ? tile - x % tile : width - x;
        if (run.count > end - run.from)
            run.count = end - run.from;
        add_run(overview, &run);
    }
}

void overview_close(struct overview *overview)
{
    for (size_t i = 0; i < overview->layer_count; i++) {
        free(overview->layers[i].samples);
        free(overview->layers[i].marks);
    }
    free(overview->layers);
    free(overview->ranks);
    free(overview->picks);
}
