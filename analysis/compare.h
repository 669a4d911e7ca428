/* Compares two versions of a call's memory, argument by argument. Chunks with equal hashes are not read. */
#ifndef ANALYSIS_COMPARE_H
#define ANALYSIS_COMPARE_H

#include "analysis/elements.h"
#include "analysis/tally.h"

/* One version: a blob for each of the call's regions. */
struct version {
    const struct reader *reader;
    const uint64_t *blobs;
};

struct difference {
    struct extent extent;
    char *label;
    struct tally tally;
};

struct comparison {
    struct difference *differences; /* of the extents where some value differs */
    size_t count;
    uint64_t tolerated;
    bool padding_differs; /* and nothing else does, not even within the tolerance */
};

/* The blobs of a call's inputs, or of its outputs; for the caller to free. */
uint64_t *call_blobs(const struct call *call, bool outputs);

/* Whether two versions hold the same bytes; this needs no types. */
bool versions_identical(const struct call *call, struct version a, struct version b, bool *identical,
                        struct failure *why);

/* The comparison refers to the call and its types. On failure there is nothing to free. */
bool compare_versions(struct comparison *comparison, const struct call *call, const struct typed_call *typed,
                      struct version expected, struct version actual, const struct tolerance *tolerance,
                      struct failure *why);
void comparison_free(struct comparison *comparison);

bool compare_extent(struct tally *tally, const struct extent *extent, struct version expected,
                    struct version actual, const struct tolerance *tolerance, struct failure *why);

/* True also when nothing differs. */
bool comparison_is_rounding(const struct comparison *comparison);

#endif
