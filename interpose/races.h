/* Watches what else may touch a launch's memory between its two snapshots, without ordering anything.
 *
 * It answers two questions: was the launch alone with its memory, and can anything have touched a piece
 * of memory since its last snapshot. Commands that may write are kept, by queue, until their events show
 * that they have ended, and are looked at before and after each snapshot. */
#ifndef INTERPOSE_RACES_H
#define INTERPOSE_RACES_H

#include "interpose/commands.h"
#include "interpose/launch.h"

/* Before a command's enqueue; null if it writes nothing. After it, `event` is null if it was refused. */
struct pending_write *races_write_starts(const struct command *command);
void races_write_enqueued(struct pending_write *write, cl_event event);

/* Lets go of the commands that have ended. */
void races_settle(void);

/* From now on memory may change unseen, as by a launch that is not recorded. */
void races_lose_sight(void);
bool races_see_everything(void);

static inline enum effect map_effect(cl_map_flags flags)
{
    return flags == CL_MAP_READ ? EFFECT_READS : EFFECT_MAY_WRITE;
}

/* The command's one access is open to the host at `pointer`, until an unmap, which is given that access. */
void races_mapped(const struct command *command, const void *pointer);
void races_unmapping(struct command *command, struct memory *memory, const void *pointer);
void races_forget(struct memory *memory);

/* The life of a launch: enqueued, then started before its inputs are read, then retired. */
void races_launch_enqueued(struct launch *launch);
void races_launch_started(struct launch *launch);
void races_launch_retired(struct launch *launch);

/* Adds a region to a launch that has started. */
bool races_add_region(struct launch *launch, struct region region);

/* After the outputs were read: makes the launch's `disturbed` marks final. */
void races_launch_ended(struct launch *launch);

/* What to store with a snapshot about to be read; or, for inputs, the stamp of a snapshot that is still
 * true. A zero stamp vouches for nothing. */
struct stamp races_stamp(const struct launch *launch, size_t region, bool inputs);

/* Waits until no recorded launch needs the allocation. */
void races_await_launches(struct memory *root);

#endif
