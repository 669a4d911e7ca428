/* Has the parser process read a recorded build, as the recorded device's compiler would have. It sees no
 * file but the build's and clang's own. */
#ifndef ANALYSIS_PARSE_H
#define ANALYSIS_PARSE_H

#include "analysis/types.pb-c.h"
#include "format/reader.h"

/* The source's name for the parser, in the build's directory. */
#define PARSED_SOURCE "clcap-source.cl"

/* The reply is the caller's to record_free; its `error` says why it holds nothing. */
Type__Reply *parse_build(const struct reader *reader, const Cap__Build *build, const Cap__Device *device);

/* A reply with only `inclusions`, or null. Makes `folder`, or a scratch folder if that is null, and removes
 * it again. */
Type__Reply *parse_inclusions(const struct reader *reader, const Cap__Build *build, const Cap__Device *device,
                              const char *folder, struct failure *why);

/* The builds with source behind build `number`: itself, a binary's origin, or the inputs of a link.
 * Returns their numbers, for the caller to free. */
uint64_t *source_builds(struct reader *reader, uint64_t number, size_t *count);

#endif
