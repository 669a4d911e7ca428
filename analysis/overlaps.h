/* Arguments that are different memory objects on the same bytes. OpenCL defines only reads of those. */
#ifndef ANALYSIS_OVERLAPS_H
#define ANALYSIS_OVERLAPS_H

#include "analysis/result.h"

bool call_has_overlaps(const struct call *call);

/* Names two such arguments whose memory the call changed, when recorded or as `comparison` shows, for the
 * caller to free; else null. */
char *overlaps_remark(struct lazy_types *types, const struct comparison *comparison);

/* Adds that sentence to the notes of a result that differs. */
void overlaps_note(struct result *result, struct lazy_types *types);

#endif
