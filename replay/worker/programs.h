/* Builds recorded programs, once each. */
#ifndef REPLAY_WORKER_PROGRAMS_H
#define REPLAY_WORKER_PROGRAMS_H

#include "replay/worker/bench.h"

struct program;

/* The request's program, valid until the next request; null if it cannot be built. */
struct program *program_get(struct bench *bench);

/* The program keeps the kernel. A `fresh` one has no argument set. Null on failure. */
cl_kernel program_kernel(struct bench *bench, struct program *program, const char *name, bool fresh);

#endif
