/* Turns a chunk's bytes into the payload of its block, and back. */
#ifndef FORMAT_CODEC_H
#define FORMAT_CODEC_H

#include "format/block.h"
#include "format/failure.h"

constexpr size_t CHUNK_PAYLOAD_LIMIT = CHUNK_SIZE + 128;

/* Work space for one chunk at a time, on one thread at a time. */
struct codec;

/* Null when out of memory. Codecs are kept for reuse: drivers have too many threads for one each. */
struct codec *codec_take(void);
void codec_give_back(struct codec *codec);
void codec_after_fork(void);

/* CHUNK_SIZE bytes, where the caller puts the chunk before codec_encode. */
uint8_t *codec_input(struct codec *codec);

/* CHUNK_PAYLOAD_LIMIT bytes, where the caller may read a payload before codec_decode. */
uint8_t *codec_payload(struct codec *codec);

enum effort { EFFORT_NONE, EFFORT_DATA, EFFORT_TEXT };

/* The payload, valid until the codec's next use. Its layout, which follows its prefix, is a `hint` for
 * similar data; that may be null. */
const uint8_t *codec_encode(struct codec *codec, struct blob_prefix chunk, enum effort effort,
                            const struct layout *hint, size_t *length);

/* Writes exactly expected.size bytes to `out`, and checks them against expected.hash. */
bool codec_decode(struct codec *codec, const uint8_t *payload, size_t length, struct blob_prefix expected,
                  uint8_t *out);

#endif
