/* Quick looks at a sample of a chunk, which decide how to encode it. They affect size and speed only. */
#ifndef FORMAT_SURVEY_H
#define FORMAT_SURVEY_H

#include "format/vector.h"

enum texture {
    TEXTURE_RANDOM,     /* not worth compressing */
    TEXTURE_SKEWED,     /* some bytes are commoner than others, but runs are short */
    TEXTURE_REPETITIVE, /* has long matches */
};

/* The layout that should compress best, or width 0 if none would gain anything. */
struct layout survey_layout(const uint8_t *data, size_t size);

enum texture survey_texture(const uint8_t *plane, size_t size);

#endif
