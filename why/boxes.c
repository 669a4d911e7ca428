#include "why/boxes.h"

struct box box_whole(const struct grid *grid)
{
    return (struct box){{}, {grid->groups[0], grid->groups[1], grid->groups[2]}};
}

uint64_t box_groups(const struct box *box)
{
    return box->count[0] * box->count[1] * box->count[2];
}

void box_apply(Cap__Call *launch, const struct grid *grid, const struct box *box)
{
    uint64_t global[3], offset[3];
    for (size_t i = 0; i < 3; i++) {
        uint64_t start = box->first[i] * grid->local[i], size = box->count[i] * grid->local[i];
        global[i] = size < grid->global[i] - start ? size : grid->global[i] - start;
        offset[i] = grid->offset[i] + start;
    }
    sizes_set(&launch->global_size, &launch->n_global_size, global, launch->n_global_size);
    sizes_set(&launch->global_offset, &launch->n_global_offset, offset,
              offset[0] || offset[1] || offset[2] ? launch->n_global_size : 0);
}

typedef bool box_test(void *context, const struct box *box);

static bool try_part(struct box *box, size_t axis, uint64_t skip, uint64_t count, box_test *holds,
                     void *context)
{
    struct box part = *box;
    part.first[axis] += skip;
    part.count[axis] = count;
    if (!holds(context, &part))
        return false;
    *box = part;
    return true;
}

void box_shrink(struct box *box, box_test *holds, void *context)
{
    for (size_t axis = 3; axis-- > 0;) {
        const uint64_t *count = &box->count[axis];
        /* Most faults are everywhere, or at an edge. */
        if (*count > 2 && !try_part(box, axis, 0, 1, holds, context))
            try_part(box, axis, *count - 1, 1, holds, context);
        for (uint64_t cut = *count / 2; cut;) {
            bool shrank = try_part(box, axis, 0, *count - cut, holds, context) ||
                          try_part(box, axis, cut, *count - cut, holds, context);
            cut = !shrank ? cut / 2 : cut < *count / 2 ? cut : *count / 2;
        }
    }
}
