/* The OpenCL drivers on this machine, found as a loader would find them, but not loaded. */
#ifndef REPLAY_DRIVERS_H
#define REPLAY_DRIVERS_H

#include <stddef.h>

struct drivers {
    char **libraries;
    size_t count;
};

/* Oclgrind comes last if it is installed and not registered. */
struct drivers drivers_find(void);
void drivers_free(struct drivers *drivers);

#endif
