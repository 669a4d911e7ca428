/* Asks the device where a call's regions are, so that a checker's addresses can be told as arguments. */
#ifndef REPLAY_WORKER_ADDRESSES_H
#define REPLAY_WORKER_ADDRESSES_H

#include "replay/worker/residents.h"

bool addresses_report(struct bench *bench, const struct place *places, size_t count);

#endif
