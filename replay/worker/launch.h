/* Runs the request's call and fills in the reply. */
#ifndef REPLAY_WORKER_LAUNCH_H
#define REPLAY_WORKER_LAUNCH_H

#include "replay/worker/programs.h"

bool launch_call(struct bench *bench, struct program *program);

#endif
