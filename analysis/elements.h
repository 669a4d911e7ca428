/* An argument's memory at one moment, as an array of typed elements. */
#ifndef ANALYSIS_ELEMENTS_H
#define ANALYSIS_ELEMENTS_H

#include "analysis/typing.h"
#include "format/contents.h"

/* Which bytes, and what they are. */
struct extent {
    int argument; /* -1 for bytes of a region that no argument covers */
    size_t region;
    uint64_t offset, size;
    const Type__Type *type;
    const Cap__Image *image; /* or null; without an argument, only its row padding counts */
};

/* An argument's own, which must have memory. */
struct extent extent_of_argument(const struct call *call, const struct typed_call *typed, size_t index);

/* Extents that cover every byte of every region: one for each argument, unless an earlier one has the same
 * bytes and type, and then what is left over, as bytes. For the caller to free. */
struct extent *extents_of_call(const struct call *call, const struct typed_call *typed, size_t *count);

static inline uint64_t extent_elements(const struct extent *extent)
{
    return extent->size / extent->type->size;
}

/* Whether it is an image, read as a type of a pixel's size. */
static inline bool extent_has_pixels(const struct extent *extent)
{
    return extent->image && extent->image->pixel_size == extent->type->size;
}

/* An image on a buffer may have padding after each row. It has its place among the elements, but does not
 * count: it is in no range, total or comparison of the pixels. */
uint64_t extent_total(const struct extent *extent);

/* Moves `*at` to the next element that counts, and returns how many do from there on, short of `end`. */
uint64_t extent_next_run(const struct extent *extent, uint64_t *at, uint64_t end);

/* Gives the row padding of one of a call's extents, unless it has none or another extent goes further into
 * it. */
bool extent_row_padding(struct extent *padding, const struct extent *extents, size_t count, size_t index);

/* There may be data where a type has padding: if the buffer is no array of it, such as a header and what
 * follows, or if a device may lay it out otherwise. Turns the whole elements of such an extent into bytes,
 * and returns whether it did. */
bool extent_uncover_padding(struct extent *extent);

/* "totals", "arg2" or "the memory behind table"; for the caller to free. */
char *extent_label(const struct extent *extent, const struct call *call, const struct typed_call *typed);

/* "[12]", or for an image "(3, 4)"; for the caller to free. */
char *extent_subscript(const struct extent *extent, uint64_t element);

/* Elements are worked on a window at a time, on all cores. */
struct windows {
    uint64_t elements, per_window;
    size_t count;
};
struct windows extent_windows(const struct extent *extent);

/* Whether a window is whole, and known to hold the same bytes as the one before it. */
bool window_repeats(const struct extent *extent, const struct windows *windows,
                    const struct contents *contents, size_t index);

struct statistics {
    uint64_t nans, infinities;
    bool has_range;
    struct value lowest, highest; /* of the finite values */
};

/* Of the numbers in an extent of a blob; bytes and pointers have no range. */
bool extent_statistics(const struct reader *reader, uint64_t blob, const struct extent *extent,
                       struct statistics *out, struct failure *why);

#endif
