/* Repeats one recorded build, and those that it needs, on the worker's device. */
#ifndef REPLAY_WORKER_COMPILE_H
#define REPLAY_WORKER_COMPILE_H

#include "replay/worker/bench.h"

/* Null on failure; the bench then has a log if the compiler refused the program. */
cl_program compile_build(struct bench *bench, uint64_t number);

#endif
