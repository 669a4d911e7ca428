/* The names of OpenCL's constants. */
#ifndef BASE_NAMES_H
#define BASE_NAMES_H

#include <stdint.h>

/* "CL_OUT_OF_RESOURCES"; for one that has no name, "error -9999" until this thread's next call. */
const char *status_name(int32_t status);

/* A channel order or type, an image type, or a sampler's mode; null if it is none of the core ones. */
const char *image_constant_name(uint32_t value);

#endif
