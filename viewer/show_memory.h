/* The part of `clcap show` that reads an argument's memory. */
#ifndef VIEWER_SHOW_MEMORY_H
#define VIEWER_SHOW_MEMORY_H

#include "analysis/compare.h"
#include "base/must.h"

/* What is known of an argument's memory before and after the call. */
struct memory_facts {
    struct extent extent;
    uint64_t blobs[2];
    struct statistics statistics[2];
    struct tally change;
};

bool memory_facts_find(struct memory_facts *facts, const struct reader *reader, const struct call *call,
                       const struct typed_call *typed, size_t index, struct failure *why);

/* The lines under the argument: its first elements and range at each moment, and what changed. */
bool show_memory(const struct reader *reader, const struct call *call, const struct typed_call *typed,
                 size_t index, struct failure *why);

#endif
