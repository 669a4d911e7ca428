/* What a capture may ask of its reader, as docs/reference.md states it. The limits are above what real
 * programs bring, and keep a small file from costing much time, memory or disk. */
#ifndef FORMAT_LIMITS_H
#define FORMAT_LIMITS_H

#include "format/call.h"

#define REFUSE(why, format, ...) FAIL(why, "past a limit: " format, __VA_ARGS__)

/* Returns a message for the caller to record_free; null if it is malformed or past a limit. `offset` is that
 * of its block. */
void *limits_unpack(uint64_t offset, const struct block_header *header, const uint8_t *payload,
                    struct failure *why);

enum { BUILD_DEPTH_LIMIT = 64 };

/* Of a build with those that it is made from, each counted as often as it is used. */
struct weight {
    uint64_t code; /* bytes of sources, headers, binaries and logs */
    uint64_t builds;
    unsigned depth;
};

/* The build alone. */
struct weight limits_weigh_build(struct reader *reader, uint64_t number, Cap__Build *build);
bool limits_allow_program(const struct reader *reader, struct weight weight, struct failure *why);

/* For a call whose regions are gathered and checked. */
bool limits_allow_call(const struct reader *reader, const struct call *call, struct failure *why);

#endif
