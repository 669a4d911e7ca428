/* Parts of a launch: blocks of its work-groups, and a search for a small one that still does something. */
#ifndef WHY_BOXES_H
#define WHY_BOXES_H

#include "replay/groups.h"

struct box {
    uint64_t first[3], count[3]; /* in work-groups */
};

struct box box_whole(const struct grid *grid);
uint64_t box_groups(const struct box *box);

/* Makes a launch run only those groups, under their own global ids. */
void box_apply(Cap__Call *launch, const struct grid *grid, const struct box *box);

/* Cuts groups from the ends of a box for as long as `holds` stays true. `holds` is false once time is up. */
void box_shrink(struct box *box, bool (*holds)(void *context, const struct box *box), void *context);

#endif
