/* Where in the host program a launch came from. */
#ifndef INTERPOSE_SITES_H
#define INTERPOSE_SITES_H

#include <stdint.h>

/* The number of the Site record for this thread's call stack, written the first time; or 0. */
uint64_t site_of_caller(void);

#endif
