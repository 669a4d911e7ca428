/* What a recorded program was made from. */
#ifndef ANALYSIS_ORIGINS_H
#define ANALYSIS_ORIGINS_H

#include "format/reader.h"

/* Build `number`; or, for a binary that the recorded process made itself, the build that made it. */
const Cap__Build *build_behind(struct reader *reader, uint64_t number, struct failure *why);

#endif
