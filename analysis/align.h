/* Pairs up the items of two sequences that are mostly the same. */
#ifndef ANALYSIS_ALIGN_H
#define ANALYSIS_ALIGN_H

#include <stddef.h>
#include <stdint.h>

/* Three hashes of an item, each of more than the one before. Only items with the same first may be paired;
 * the others choose between candidates. */
struct likeness {
    uint64_t levels[3];
};

struct sequences {
    size_t counts[2];
    /* Gives the next item of a side. It is asked no further ahead of `take` than it must be. */
    struct likeness (*read)(void *context, int side);
    /* Takes the next item of one side, or of both as a pair. Returns false to stop. */
    bool (*take)(void *context, bool first, bool second);
    void *context;
};

void align_sequences(const struct sequences *sequences);

#endif
