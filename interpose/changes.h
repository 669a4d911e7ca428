/* Decides which chunks of a region must be read from the device: all, unless fingerprints show otherwise. */
#ifndef INTERPOSE_CHANGES_H
#define INTERPOSE_CHANGES_H

#include "interpose/launch.h"

struct change_finder {
    cl_context context;
    cl_device_id device;
    cl_command_queue queue;
    bool usable; /* false on a CPU, where hashing in place is as quick, and after any failure */
    struct fingerprinter *fingerprinter;
};

struct change_finder change_finder_for(cl_context context, cl_device_id device, cl_command_queue queue);
void change_finder_close(struct change_finder *finder);

struct changes {
    size_t *indexes; /* of chunks, in order */
    size_t count;
    struct print *prints;
};

/* With `changes_only`, the track holds the region's last snapshot. False when out of memory. */
bool changes_find(struct changes *changes, struct change_finder *finder, const struct region *region,
                  const struct track *track, bool changes_only);

/* After the chunks were read. Frees the changes, and notes their fingerprints in `track` unless that is null.
 */
void changes_finish(struct changes *changes, struct change_finder *finder, const struct region *region,
                    struct track *track);

/* After store_end: ties those fingerprints to the snapshot. */
void changes_confirm(struct track *track);

#endif
