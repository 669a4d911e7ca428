/* Builds, compilations and links. Each is in the file before the driver starts on it. */
#ifndef INTERPOSE_BUILDS_H
#define INTERPOSE_BUILDS_H

#include "interpose/programs.h"

struct build {
    struct object object;
    uint64_t number;
    char *language_options; /* for describe_globals */
    char *incomplete;       /* why its calls are partial, or null */
    bool may_enqueue;       /* kernels of its own */

    pthread_mutex_t lock; /* guards what follows */
    bool globals_known;
    Cap__Call__Globals globals;
    struct last_call {
        cl_device_id device;
        uint64_t number;
    } *last_calls;
    size_t last_call_count;
    bool history_broken; /* one of its launches was not recorded */
    struct definition *definitions;
};

/* With the build's lock held. Returns the call before this one that had the same variables, or 0. */
uint64_t build_note_call(struct build *build, cl_device_id device, uint64_t number);
/* Whether the program can still launch a kernel of that build, or load its binary. */
bool build_is_in_use(uint64_t number);

#endif
