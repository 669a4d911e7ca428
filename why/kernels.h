/* What can be told of a source text without preprocessing it. */
#ifndef WHY_KERNELS_H
#define WHY_KERNELS_H

#include <stddef.h>

/* Removes, in place, each kernel but `kept` whose name appears nowhere else. Whatever is doubtful stays.
 * Returns how many. */
size_t source_remove_kernels(char *text, const char *kept);

/* Whether it has a division or a remainder by anything but a number. */
bool source_divides(const char *text);

#endif
