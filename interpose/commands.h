/* What a hook does for a command other than a recorded launch: it goes into the history, and if it may
 * change memory it is watched for races. The pattern is
 *
 *     struct command command = command_start(type, queue, count, waits, event);
 *     command_access(&command, memory_find(buffer), offset, size, EFFECT_WRITES);
 *     return command_finish(&command, next.clEnqueue...(..., command_event(&command)));
 */
#ifndef INTERPOSE_COMMANDS_H
#define INTERPOSE_COMMANDS_H

#include "interpose/memory.h"

enum effect {
    EFFECT_READS,
    EFFECT_MAY_WRITE, /* if the contents stay the same, it did not */
    EFFECT_WRITES,
};

struct access {
    struct memory *root; /* held */
    uint64_t offset, size;
    enum effect effect;
    bool strided;
};

struct command {
    Cap__Command__Type type;
    struct queue *queue;
    struct waits waits;
    uint64_t sequence, time, flags;
    bool blocking, unlisted;
    struct access *accesses;
    size_t access_count;
    cl_event *program_event, own_event;
    struct pending_write *write;
};

/* `queue` is null for what the host does by itself. */
struct command command_start(Cap__Command__Type type, cl_command_queue queue, cl_uint wait_count,
                             const cl_event *waits, cl_event *event);

/* Takes over the hold on `memory`, which may be null. The range is within `memory`, and is cut to fit. */
void command_access(struct command *command, struct memory *memory, uint64_t offset, uint64_t size,
                    enum effect effect);

/* The same for a rectangle, in bytes, of a buffer with those pitches; 0 is a tight pitch. */
void command_access_rectangle(struct command *command, struct memory *memory, const size_t *origin,
                              const size_t *region, size_t row_pitch, size_t slice_pitch, enum effect effect);

/* The same for a rectangle of pixels. Returns how many bytes they have. */
uint64_t command_access_image(struct command *command, struct memory *image, const size_t *origin,
                              const size_t *region, enum effect effect);

/* Comes last before the driver's call, and gives its event parameter. */
cl_event *command_event(struct command *command);

/* Returns `status`, the driver's answer. */
cl_int command_finish(struct command *command, cl_int status);

/* Sequence numbers order all commands and launches by the time that their enqueue began. */
uint64_t sequence_next(void);
uint64_t sequence_latest(void);

/* History is kept only next to recorded launches, so that a filter bounds the size of the file. */
void history_launch_recorded(void);
void history_launch_left_out(void);

#endif
