#include "replay/groups.h"

#include "replay/prelude.h"

#include <inttypes.h>
#include <stdckdint.h>

struct grid grid_of(const Cap__Call *launch)
{
    struct grid grid = {.count = 1};
    for (size_t i = 0; i < 3; i++) {
        grid.global[i] = i < launch->n_global_size ? launch->global_size[i] : launch->n_global_size != 0;
        grid.local[i] = i < launch->n_local_size && launch->local_size[i] ? launch->local_size[i] : 1;
        grid.offset[i] = i < launch->n_global_offset ? launch->global_offset[i] : 0;
        grid.groups[i] = grid.global[i] / grid.local[i] + (grid.global[i] % grid.local[i] != 0);
        if (ckd_mul(&grid.count, grid.count, grid.groups[i]))
            grid.count = UINT64_MAX;
    }
    return grid;
}

static uint64_t largest_divisor(uint64_t size, uint64_t most)
{
    while (most > 1 && size % most)
        most--;
    return most;
}

void grid_choose_local(const Cap__Call *launch, uint64_t most, uint64_t *local)
{
    enum { SIDE = 8, LARGEST = 1024 };
    size_t dimensions = launch->n_global_size;
    uint64_t items = 1;
    /* The later dimensions take their share first, so that neighbours in each direction meet in a group. */
    for (size_t i = dimensions; i-- > 0;) {
        uint64_t share = i ? (dimensions == 2 ? SIDE : SIDE / 2) : most / items;
        items *= local[i] =
            largest_divisor(launch->global_size[i], share < most / items ? share : most / items);
    }
    if (items == 1 && dimensions && most > 1)
        local[0] = largest_divisor(launch->global_size[0], LARGEST);
}

bool groups_fix_size(Cap__Call *launch)
{
    uint64_t local[3] = {1, 1, 1};
    if (launch->n_local_size || !launch->n_global_size)
        return false;
    grid_choose_local(launch, CHOSEN_GROUP_SIZE, local);
    sizes_set(&launch->local_size, &launch->n_local_size, local, launch->n_global_size);
    return true;
}

static void add_group(struct group **groups, size_t *count, size_t most, struct group group)
{
    for (size_t i = 0; i < *count; i++)
        if (!memcmp(&(*groups)[i], &group, sizeof group))
            return;
    if (*count < most)
        APPEND(*groups, *count, group);
}

struct group *grid_sample(const struct grid *grid, size_t most, size_t *count)
{
    enum { CORNERS = 8, PLACES = 27 };
    struct group *groups = nullptr;
    const uint64_t *size = grid->groups;
    *count = 0;
    add_group(&groups, count, most, (struct group){{size[0] - 1, size[1] - 1, size[2] - 1}});
    for (unsigned corner = 0; corner < CORNERS; corner++)
        add_group(&groups, count, most,
                  (struct group){{corner & 1 ? size[0] - 1 : 0, corner & 2 ? size[1] - 1 : 0,
                                  corner & 4 ? size[2] - 1 : 0}});
    for (unsigned place = 0; place < PLACES; place++)
        add_group(&groups, count, most,
                  (struct group){{(size[0] - 1) * (place % 3) / 2, (size[1] - 1) * (place / 3 % 3) / 2,
                                  (size[2] - 1) * (place / 9) / 2}});
    for (uint64_t draw = 0; *count < most && draw < 4 * most; draw++)
        add_group(&groups, count, most,
                  (struct group){{hash_seeded(&draw, sizeof draw, 0) % size[0],
                                  hash_seeded(&draw, sizeof draw, 1) % size[1],
                                  hash_seeded(&draw, sizeof draw, 2) % size[2]}});
    return groups;
}

static char *replacements(const struct grid *grid)
{
    const struct {
        const char *name;
        const uint64_t *values;
    } constants[] = {{"global_size", grid->global},
                     {"num_groups", grid->groups},
                     {"global_offset", grid->offset},
                     {"enqueued_local_size", grid->local}};
    char *text = nullptr;
    for (size_t i = 0; i < COUNT(constants); i++)
        text_append(&text, "",
                    "CLCAP_FUNCTION size_t clcap_%s(uint d) { return d == 0 ? %" PRIu64
                    "UL : d == 1 ? %" PRIu64 "UL : d == 2 ? %" PRIu64 "UL : %d; }\n",
                    constants[i].name, constants[i].values[0], constants[i].values[1], constants[i].values[2],
                    constants[i].values != grid->offset);
    text_append(
        &text, "", "%s",
        "CLCAP_FUNCTION size_t clcap_group_id(uint d)\n"
        "{ return (get_global_offset(d) - clcap_global_offset(d)) / clcap_enqueued_local_size(d) + "
        "get_group_id(d); }\n"
        "CLCAP_FUNCTION size_t clcap_along(uint d) { return get_global_id(d) - clcap_global_offset(d); }\n"
        "#define get_global_linear_id() ((clcap_along(2) * clcap_global_size(1) + clcap_along(1)) * "
        "clcap_global_size(0) + clcap_along(0))\n"
        "#define get_group_id clcap_group_id\n");
    for (size_t i = 0; i < COUNT(constants); i++)
        text_append(&text, "", "#define get_%s clcap_%s\n", constants[i].name, constants[i].name);
    return text;
}

bool groups_prepare(struct trial *trial, struct fleet *fleet, const struct call *call,
                    const struct grid *grid, const char *header, struct failure *why)
{
    char *text = replacements(grid);
    bool prepared = prelude_add(trial, fleet, call->kernel->build, header, text, why);
    free(text);
    return prepared;
}

void groups_narrow(Cap__Call *launch, const struct grid *grid, struct group group, uint64_t width)
{
    uint64_t global[3], local[3], offset[3];
    for (size_t i = 0; i < 3; i++) {
        uint64_t start = group.at[i] * grid->local[i], rest = grid->global[i] - start;
        uint64_t whole = rest / grid->local[i] < (i ? 1 : width) ? rest / grid->local[i] : i ? 1 : width;
        local[i] = whole ? grid->local[i] : rest;
        global[i] = whole ? whole * local[i] : rest;
        offset[i] = grid->offset[i] + start;
    }
    sizes_set(&launch->global_size, &launch->n_global_size, global, launch->dimensions);
    sizes_set(&launch->local_size, &launch->n_local_size, local, launch->dimensions);
    sizes_set(&launch->global_offset, &launch->n_global_offset, offset, launch->dimensions);
}
