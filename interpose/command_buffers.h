/* cl_khr_command_buffer.
 *
 * A driver runs a command buffer as a whole, with no place to read memory between its kernels. So each
 * command is also noted here, and enqueuing the buffer enqueues those notes one by one, through the
 * ordinary hooks. The driver still sees and checks every call that builds the buffer. */
#ifndef INTERPOSE_COMMAND_BUFFERS_H
#define INTERPOSE_COMMAND_BUFFERS_H

#include "interpose/extensions.h"

enum { LONGEST_PATTERN = 128 };

/* One command, with the parameters that its type has. */
struct step {
    cl_command_type type;
    cl_mem from, to;
    const void *from_pointer;
    void *to_pointer;
    size_t from_origin[3], to_origin[3], region[3]; /* a plain offset or size is the first element */
    size_t from_pitches[2], to_pitches[2];
    unsigned char pattern[LONGEST_PATTERN];
    size_t pattern_size;
    cl_kernel kernel; /* a clone, with the arguments of that moment */
    cl_uint dimensions;
    bool has_offset, has_local; /* the offset is in from_origin, the local size in to_origin */

    cl_uint sync_point;
    size_t *after; /* the earlier steps that it waits for */
    size_t after_count;
};

/* The parameters that end every clCommand function. */
struct placement {
    cl_uint count;
    const cl_uint *waits;
    cl_uint sync_point;
};

cl_platform_id platform_of_command_buffer(cl_command_buffer_khr handle);

/* After the driver accepted the command. `step.kernel` is the program's own. */
void command_buffer_add(cl_command_buffer_khr handle, struct step step, struct placement placement);

/* From now on the driver runs the buffer itself, and its launches are partial. */
void command_buffer_give_up(cl_command_buffer_khr handle, const char *reason);

/* The same for every buffer: the program has a function that adds commands which clcap does not know. */
void command_buffers_give_up(void);

extern const struct extension_hook COMMAND_BUFFER_HOOKS[];

#endif
