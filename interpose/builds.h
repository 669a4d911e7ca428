/* Builds, compilations and links. Each is in the file before the driver starts on it. */
#ifndef INTERPOSE_BUILDS_H
#define INTERPOSE_BUILDS_H

#include "interpose/programs.h"

struct build {
    struct object object;
    uint64_t number;
    char *language_options; /* for describe_globals */
    char *incomplete;       /* why its calls are partial, or NULL */
    bool may_enqueue;       /* kernels of its own */

    pthread_mutex_t lock; /* guards what follows */
    bool globals_known;
    Cap__Call__Globals globals;
    uint64_t last_call;
    bool history_broken; /* one of its launches was not recorded */
    struct definition *definitions;
};

/* Whether the program can still launch a kernel of that build, or load its binary. */
bool build_is_in_use(uint64_t number);

#endif
