/* Guesses how many elements make a row of an argument's memory. */
#ifndef VIEWER_PAGE_WIDTH_H
#define VIEWER_PAGE_WIDTH_H

#include "analysis/elements.h"

struct width {
    uint64_t elements; /* at least 1 */
    const char
        *origin; /* "the NDRange", an argument's name, or null if nothing tells; lasts as `typed` does */
};

struct width width_guess(const struct call *call, const struct typed_call *typed,
                         const struct extent *extent);

#endif
