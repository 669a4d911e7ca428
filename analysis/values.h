/* Reads values as people type them: 3, 0x10, 1e-3, 0.5f, true, 'a', (1, 2, 3), {gain = 2}. */
#ifndef ANALYSIS_VALUES_H
#define ANALYSIS_VALUES_H

#include "analysis/types.h"
#include "format/failure.h"

/* Sets the part of one element that `path` names: "" for all of it, or ".gain", ".bias[2]", ".x". A list has
 * one value for each that the part has, or names its fields; a lone value goes to each. `type` is valid.
 * On failure some of the element may have changed. */
bool values_assign(const Type__Type *type, const char *path, const char *text, void *element,
                   struct failure *why);

/* The same for an array of `count` elements: `path` may begin with an index, and without one the text is an
 * element for all of them, or a list of all their values in square brackets. */
bool values_assign_array(const Type__Type *type, uint64_t count, const char *path, const char *text,
                         void *elements, struct failure *why);

#endif
