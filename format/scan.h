/* Walks the blocks of a capture from its start, past any damage, trusting no index. */
#ifndef FORMAT_SCAN_H
#define FORMAT_SCAN_H

#include "format/reader.h"

/* Calls `visit` for each whole block with a valid header until it returns false, and fills in the torn
 * and damaged bytes of `condition`, whose size bounds the walk. Payloads are not checked. */
bool scan_blocks(const struct reader *reader, struct condition *condition,
                 bool (*visit)(void *context, uint64_t offset, const struct block_header *header),
                 void *context);

#endif
