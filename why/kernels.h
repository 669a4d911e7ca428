/* Takes the other kernels out of a source text. It reads the text without preprocessing it, and leaves alone
 * whatever it is not sure of. */
#ifndef WHY_KERNELS_H
#define WHY_KERNELS_H

#include <stddef.h>

/* Removes, in place, each kernel but `kept` whose name appears nowhere else. Returns how many. */
size_t source_remove_kernels(char *text, const char *kept);

#endif
