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

#define UNPAIRED SIZE_MAX

/* Returns, for each item of `a`, its partner's index in `b` or UNPAIRED; partners are in order. */
size_t *align_sequences(const struct likeness *a, size_t a_count, const struct likeness *b, size_t b_count);

#endif
