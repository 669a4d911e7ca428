/* Other ways to build the program of a call, and what its source shows at a glance. */
#ifndef WHY_VARIANTS_H
#define WHY_VARIANTS_H

#include "base/words.h"
#include "replay/groups.h"

enum variant {
    VARIANT_RECORDED,
    VARIANT_FROM_SOURCE, /* not from the binary that the program loaded; so are all that follow */
    VARIANT_UNOPTIMISED,
    VARIANT_STRICT_MATH, /* without the options that let results change */
    VARIANT_UNFUSED      /* and with no multiplication fused with an addition */
};

/* Edits the trial, on top of its earlier edits. False if the variant does not apply to this program. */
bool variant_apply(struct trial *trial, struct fleet *fleet, uint64_t build, enum variant variant);

/* As groups_prepare, but for any driver. */
bool variant_split(struct trial *trial, struct fleet *fleet, const struct call *call,
                   const struct grid *grid);

/* "unoptimised" and so on; "" for the recorded build. */
const char *variant_name(enum variant variant);

/* Builds from source, without one option. */
void variant_drop_option(struct trial *trial, struct fleet *fleet, uint64_t build, const char *option);

/* The options of a program and its parts that let results change, each once. Free the words. */
struct words program_math_options(struct reader *reader, uint64_t build);

/* Whether the source, less its other kernels, a header or the options hold one of the texts in a list that
 * ends in null. True also if the capture has no source. */
bool kernel_may_use(struct reader *reader, const Cap__Kernel *kernel, const char *const *texts);
#define KERNEL_MAY_USE(reader, kernel, ...) \
    kernel_may_use(reader, kernel, (const char *const[]){__VA_ARGS__, nullptr})

/* Whether it has vectors of integers, and a division by anything but a number. */
bool kernel_may_divide_vectors(struct reader *reader, const Cap__Kernel *kernel);

#endif
