/* Has the parser process read a recorded build, as the recorded device's compiler would have. */
#ifndef ANALYSIS_PARSE_H
#define ANALYSIS_PARSE_H

#include "analysis/types.pb-c.h"
#include "format/reader.h"

/* The reply is the caller's to record_free; its `error` says why it holds nothing. */
Type__Reply *parse_build(const struct reader *reader, const Cap__Build *build, const Cap__Device *device);

/* The builds with source behind build `number`: itself, a binary's origin, or the inputs of a link.
 * Returns their numbers, for the caller to free. */
uint64_t *source_builds(struct reader *reader, uint64_t number, size_t *count);

#endif
