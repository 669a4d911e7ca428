/* Tells when another device may build other lines of a program than the recorded device did. */
#ifndef REPLAY_BRANCHES_H
#define REPLAY_BRANCHES_H

#include "format/call.h"

/* The first macro in an #if line that the two devices may define differently, for the caller to free; or
 * null. */
char *branches_find_macro(struct reader *reader, const struct call *call, const Cap__Device *other);

#endif
