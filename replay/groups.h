/* Runs chosen work-groups of a launch alone. They get their global ids through an offset, and the functions
 * that would give that away are replaced. */
#ifndef REPLAY_GROUPS_H
#define REPLAY_GROUPS_H

#include "replay/edits.h"

struct grid {
    uint64_t global[3], local[3], offset[3], groups[3]; /* 1 or 0 in the dimensions that are not used */
    uint64_t count;                                     /* of groups */
};

struct group {
    uint64_t at[3];
};

/* The launch has a local size. */
struct grid grid_of(const Cap__Call *launch);

/* A local size of at most `most` items that divides the range, as large as can be. */
void grid_choose_local(const Cap__Call *launch, uint64_t most, uint64_t *local);

/* Gives a launch that has a range and no local size one that suits a check. Returns whether it did. */
enum { CHOSEN_GROUP_SIZE = 64 };
bool groups_fix_size(Cap__Call *launch);

/* The last, the first, the corners and edges, and then a spread, in that order: at most `most`, none twice.
 */
struct group *grid_sample(const struct grid *grid, size_t most, size_t *count);

/* Edits the trial's builds so that any group of the grid can run alone. `header` is as for prelude_add. Fails
 * if the call has no source. */
bool groups_prepare(struct trial *trial, struct fleet *fleet, const struct call *call,
                    const struct grid *grid, const char *header, struct failure *why);

/* Makes a launch run `width` groups along x, from that one. */
void groups_narrow(Cap__Call *launch, const struct grid *grid, struct group group, uint64_t width);

#endif
