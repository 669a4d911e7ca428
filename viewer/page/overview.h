/* Shrinks versions of an array that is too large for the page, so that nothing of note is lost.
 *
 * The array is laid out in rows and cut into square tiles. One real element, the same in every version,
 * stands for each tile; and marks tell what any element of the tile is. */
#ifndef VIEWER_PAGE_OVERVIEW_H
#define VIEWER_PAGE_OVERVIEW_H

#include "analysis/tally.h"

enum mark { MARK_NAN = 1, MARK_INFINITY = 2, MARK_DIFFERS = 4 };

struct overview_layer {
    int base;      /* the layer that MARK_DIFFERS compares with, or -1 */
    bool specials; /* it may have a NaN or an infinity */
    uint8_t *samples, *marks;
};

struct overview {
    const Type__Type *type;
    uint64_t width, tile;
    size_t columns, tiles;
    uint64_t *picks; /* each tile's element */
    uint32_t *ranks; /* how much that element deserves it; 0 if it has none yet */
    struct overview_layer *layers;
    size_t layer_count;
};

/* The caller then sets each layer's `base` and `specials`. Later layers have more say in the picks. */
void overview_open(struct overview *overview, const Type__Type *type, uint64_t elements, uint64_t width,
                   size_t most_tiles, size_t layer_count);

/* Adds `count` elements of each layer, from element `first`. */
void overview_add(struct overview *overview, uint8_t *const *layers, uint64_t first, uint64_t count);

void overview_close(struct overview *overview);

#endif
