/* Writes a launch's inputs and outputs. Each step happens once, and none after the launch is over. */
#ifndef INTERPOSE_SNAPSHOT_H
#define INTERPOSE_SNAPSHOT_H

#include "interpose/launch.h"

struct staging;

/* With `staging`, memory is read through the driver. With none, buffers are read at their regions' `bytes`
 * and shared memory at its address. Both records are flushed before these return. */
void snapshot_inputs(struct launch *launch, struct staging *staging);
void snapshot_outputs(struct launch *launch, struct staging *staging);

/* Ends a launch without outputs: it failed with `status`, or is partial for `reason`. */
void snapshot_give_up(struct launch *launch, cl_int status, const char *reason);

/* Ends a launch that the driver refused. With `inputs_coming` it waits a little for them first, since
 * they make the call replayable elsewhere, and the program is likely to exit next. */
void snapshot_reject(struct launch *launch, cl_int status, bool inputs_coming);

/* Comes before a record that makes the launch partial, rejected or failed. Within a recorder_begin. */
void snapshot_draw_attention(struct launch *launch, struct writer *writer);

/* A region that covers `memory`, with holds of its own. */
struct region region_of(struct memory *memory, int argument);
void region_drop(struct region *region);

/* Whether a pointer into this allocation could be valid for the launch. */
bool launch_can_reach(const struct launch *launch, const struct memory *memory);

#endif
