/* Reads NumPy's .npy into an array of OpenCL elements. No value is converted: the types must agree. */
#ifndef ANALYSIS_NPY_H
#define ANALYSIS_NPY_H

#include "analysis/types.h"
#include "format/failure.h"

bool npy_is(const void *file, size_t size);

/* Fills `count` elements of a valid type; their padding may be left as it is. Takes either byte order and
 * either axis order, and records with or without the type's padding. Any dtype fills bytes of no type. */
bool npy_read(const void *file, size_t size, const Type__Type *type, uint64_t count, void *elements,
              struct failure *why);

#endif
