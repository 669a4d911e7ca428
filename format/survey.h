/* Quick looks at a sample of a chunk, which decide how to encode it. They affect size and speed only. */
#ifndef FORMAT_SURVEY_H
#define FORMAT_SURVEY_H

#include "format/vector.h"

/* Entropy is in quarters of a bit for each byte. */
enum { ENTROPY_OF_NOISE = 8 * 4 };

struct texture {
    unsigned entropy;
    bool repetitive; /* it has long matches */
};

/* The layout that should compress best, or width 0 if none would gain anything. A `hint`, which may be NULL,
 * is what suited similar data, and saves trying the others. */
struct layout survey_layout(const uint8_t *data, size_t size, const struct layout *hint);

struct texture survey_texture(const uint8_t *plane, size_t size);

#endif
