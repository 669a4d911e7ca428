/* Faults of the host program that show in its history alone. Recording may have hidden their effects. */
#ifndef WHY_HOST_H
#define WHY_HOST_H

#include "why/answer.h"
#include "why/history.h"

/* The first call that has such a fault, or 0. */
uint64_t host_first_suspect(const struct history *history, struct reader *reader);

/* Concludes if types->call has such a fault; else notes what was ruled out. */
void host_examine(const struct history *history, struct reader *reader, struct lazy_types *types,
                  struct answer *answer);

#endif
