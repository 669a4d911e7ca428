/* Moves a call's memory to the device and back. */
#ifndef REPLAY_WORKER_TRANSFER_H
#define REPLAY_WORKER_TRANSFER_H

#include "replay/worker/pointers.h"

/* Some bytes of a resident, which the host can read once the queue has finished. */
struct view {
    struct resident *resident;
    char *bytes;
    bool mapped;
};

/* An image is viewed whole. */
bool view_open(struct bench *bench, const struct place *place, int64_t offset, size_t size,
               struct view *view);
void view_close(struct bench *bench, struct view *view);

/* Writes bytes at an offset from a place, and waits. Not for an image. */
bool transfer_write(struct bench *bench, const struct place *place, int64_t offset, const void *data,
                    size_t size);

/* Makes the place hold its region's inputs, sending only the chunks that differ. May leave commands queued.
 */
bool transfer_inputs(struct bench *bench, struct place *place, const struct relocation *relocation);

/* Moves the place's bytes, guard bands included, to a new buffer that no command has named. */
bool transfer_to_unused(struct bench *bench, const struct place *place);

/* Forgets the outputs of the last call. */
void transfer_reset(void);

/* Gives the blob of the place's present bytes: the recorded output if that is the same, else a new one. */
bool transfer_outputs(struct bench *bench, struct place *place, const char *bytes,
                      const struct relocation *back, uint64_t *blob);

#endif
