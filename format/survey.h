/* Quick looks at a sample of a chunk, which decide how to encode it. They affect size and speed only. */
#ifndef FORMAT_SURVEY_H
#define FORMAT_SURVEY_H

#include "format/vector.h"

/* Entropy is in quarters of a bit for each byte. */
enum { ENTROPY_OF_NOISE = 8 * 4 };

struct texture {
    unsigned entropy;
    struct bias bias; /* the best for packing, */
    unsigned packed;  /* and what that then takes, in the unit of entropy */
};

/* The layout that should compress best, or width 0 if none would gain anything. A `hint`, which may be null,
 * is what suited similar data, and saves trying the others. */
struct layout survey_layout(const uint8_t *data, size_t size, const struct layout *hint);

/* `size` is at least PACK_BLOCK. */
struct texture survey_texture(const uint8_t *plane, size_t size);

/* How soon some bytes from near the start come again, as they do in tiled or padded data; 0 if not soon. */
size_t survey_period(const uint8_t *data, size_t size);

#endif
