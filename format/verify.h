/* Checks every byte of a capture, and that its records fit together. */
#ifndef FORMAT_VERIFY_H
#define FORMAT_VERIFY_H

#include "format/reader.h"

struct verification {
    uint64_t faults;
    uint64_t torn_bytes;
    uint64_t chunks, decoded_bytes;
};

enum { MOST_FAULTS_REPORTED = 20 };

/* Works on all cores. Calls `report` with the first faults, and `progress`, which may be null, with shares
 * of the work; both on this thread. */
struct verification verify_capture(struct reader *reader, void (*report)(void *context, const char *fault),
                                   void *context, void (*progress)(uint64_t done, uint64_t total));

#endif
