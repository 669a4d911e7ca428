/* Walks the blocks of a capture past any damage, trusting no index. */
#ifndef FORMAT_SCAN_H
#define FORMAT_SCAN_H

#include "format/reader.h"

/* Calls `visit` for each whole block with a valid header, from `offset` until it returns false, and fills in
 * the torn and damaged bytes of `condition`, whose size bounds the walk. Payloads are not checked. */
bool scan_blocks(const struct reader *reader, uint64_t offset, struct condition *condition,
                 bool (*visit)(void *context, uint64_t offset, const struct block_header *header),
                 void *context);

/* The offset of the last whole end block in the first `size` bytes, if one is near their end; else 0. */
uint64_t scan_for_last_end(const struct reader *reader, uint64_t size);

#endif
