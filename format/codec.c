#include "format/codec.h"

#include "format/survey.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

enum { CACHE_LINE = 64, BODY_START = sizeof(struct blob_prefix) + sizeof(struct layout) };

#define PLANE_PACKED (UINT32_C(1) << 31)

struct codec {
    /* The input follows room for a prefix, so that a chunk stored as it is needs no second copy. */
    _Alignas(CACHE_LINE) uint8_t raw[CACHE_LINE + CHUNK_SIZE];
    uint8_t planes[CHUNK_SIZE];
    uint8_t payload[CHUNK_PAYLOAD_LIMIT];
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
    struct codec *next;
};

static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;
static struct codec *idle;

struct codec *codec_take(void)
{
    pthread_mutex_lock(&idle_lock);
    struct codec *codec = idle;
    if (codec)
        idle = codec->next;
    pthread_mutex_unlock(&idle_lock);
    if (!codec && (codec = aligned_alloc(CACHE_LINE, sizeof *codec))) {
        codec->compressor = NULL;
        codec->decompressor = NULL;
    }
    return codec;
}

void codec_give_back(struct codec *codec)
{
    pthread_mutex_lock(&idle_lock);
    codec->next = idle;
    idle = codec;
    pthread_mutex_unlock(&idle_lock);
}

void codec_after_fork(void)
{
    pthread_mutex_init(&idle_lock, NULL);
    idle = NULL;
}

uint8_t *codec_input(struct codec *codec)
{
    return codec->raw + CACHE_LINE;
}

uint8_t *codec_payload(struct codec *codec)
{
    return codec->payload;
}

/* Returns 0 unless the result is shorter than the plane. */
static size_t compress_plane(struct codec *codec, const uint8_t *plane, size_t size, int level, uint8_t *out)
{
    if (!codec->compressor && !(codec->compressor = ZSTD_createCCtx()))
        return 0;
    ZSTD_CCtx_reset(codec->compressor, ZSTD_reset_session_only);
    ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_compressionLevel, level);
    ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_literalCompressionMode, 1);
    ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_hashLog, level < 0 ? ZSTD_HASHLOG_MIN : 0);
    size_t length = ZSTD_compress2(codec->compressor, out, size - 1, plane, size);
    return ZSTD_isError(length) ? 0 : length;
}

/* Returns the plane's length word, or 0 if it is best stored as it is. */
static uint32_t shrink_plane(struct codec *codec, const uint8_t *plane, size_t size, bool text, uint8_t *out)
{
    /* A very negative level all but turns off the search for matches, which leaves Huffman coding. */
    enum { TEXT_LEVEL = 3, MATCHING_LEVEL = 1, HUFFMAN_LEVEL = -4096 };
    /* In quarter bits. Packing is ten times as fast as Huffman coding, and may cost this much more. A Huffman
     * table takes microseconds to build, which a small plane repays only if it shrinks by half. */
    enum { PACKING_ALLOWANCE = 6, SMALL = 4096 };
    if (!memcmp(plane, plane + 1, size - 1)) {
        *out = *plane;
        return 1;
    }
    struct texture texture = text ? (struct texture){0, true} : survey_texture(plane, size);
    if (texture.repetitive)
        return (uint32_t)compress_plane(codec, plane, size, text ? TEXT_LEVEL : MATCHING_LEVEL, out);
    if (texture.entropy >= (size < SMALL ? ENTROPY_OF_NOISE / 2 : ENTROPY_OF_NOISE))
        return 0;
    size_t room = size * (texture.entropy + PACKING_ALLOWANCE) / ENTROPY_OF_NOISE + PACK_BLOCK;
    size_t packed = size % PACK_BLOCK ? 0 : vector_best()->pack(plane, size, out, room < size ? room : size);
    return packed ? (uint32_t)packed | PLANE_PACKED
                  : (uint32_t)compress_plane(codec, plane, size, HUFFMAN_LEVEL, out);
}

static size_t encode_planes(struct codec *codec, struct layout layout, size_t size, bool text)
{
    const uint8_t *planes = codec_input(codec);
    size_t plane_size = size / layout.width, length = BODY_START;
    if (layout.width > 1 || layout.order) {
        vector_best()->split(layout, planes, plane_size, codec->planes);
        planes = codec->planes;
    }
    for (size_t i = 0; i < layout.width; i++) {
        uint8_t *out = codec->payload + length;
        uint32_t stored = shrink_plane(codec, planes + i * plane_size, plane_size, text, out + sizeof stored);
        if (!stored)
            vector_best()->copy(out + sizeof stored, planes + i * plane_size, stored = (uint32_t)plane_size);
        memcpy(out, &stored, sizeof stored);
        length += sizeof stored + (stored & ~PLANE_PACKED);
    }
    return length;
}

const uint8_t *codec_encode(struct codec *codec, struct blob_prefix chunk, enum effort effort,
                            const struct layout *hint, size_t *length)
{
    bool text = effort == EFFORT_TEXT;
    struct layout layout = {text, 0};
    if (effort == EFFORT_DATA)
        layout = survey_layout(codec_input(codec), chunk.size, hint);
    uint8_t *payload = codec->payload;
    if (!layout.width ||
        (*length = encode_planes(codec, layout, chunk.size, text)) >= BODY_START + chunk.size) {
        layout = (struct layout){0, 0};
        payload = codec_input(codec) - BODY_START;
        *length = BODY_START + chunk.size;
    }
    memcpy(payload, &chunk, sizeof chunk);
    memcpy(payload + sizeof chunk, &layout, sizeof layout);
    return payload;
}

static bool decode_plane(struct codec *codec, const uint8_t *stored, size_t length, uint8_t *plane,
                         size_t size)
{
    if (length & PLANE_PACKED)
        return size % PACK_BLOCK == 0 && vector_best()->unpack(stored, length & ~PLANE_PACKED, plane, size);
    if (length == size)
        memcpy(plane, stored, size);
    else if (length == 1)
        memset(plane, *stored, size);
    else
        return (codec->decompressor || (codec->decompressor = ZSTD_createDCtx())) &&
               ZSTD_decompressDCtx(codec->decompressor, plane, size, stored, length) == size;
    return true;
}

static bool decode_planes(struct codec *codec, struct layout layout, const uint8_t *body, const uint8_t *end,
                          uint8_t *out, size_t size)
{
    if (layout.width > 8 || layout.width & (layout.width - 1) || layout.order > 2 || size % layout.width)
        return false;
    size_t plane_size = size / layout.width;
    uint8_t *planes = layout.width > 1 || layout.order ? codec->planes : out;
    for (size_t i = 0; i < layout.width; i++) {
        uint32_t stored = 0;
        if ((size_t)(end - body) < sizeof stored)
            return false;
        memcpy(&stored, body, sizeof stored);
        body += sizeof stored;
        if ((stored & ~PLANE_PACKED) > (size_t)(end - body) ||
            !decode_plane(codec, body, stored, planes + i * plane_size, plane_size))
            return false;
        body += stored & ~PLANE_PACKED;
    }
    if (planes != out)
        vector_best()->join(layout, planes, plane_size, out);
    return body == end;
}

bool codec_decode(struct codec *codec, const uint8_t *payload, size_t length, struct blob_prefix expected,
                  uint8_t *out)
{
    if (length < BODY_START || !expected.size || expected.size > CHUNK_SIZE)
        return false;
    struct layout layout;
    memcpy(&layout, payload + sizeof expected, sizeof layout);
    if (layout.width) {
        if (!decode_planes(codec, layout, payload + BODY_START, payload + length, out, expected.size))
            return false;
    } else if (length - BODY_START == expected.size) {
        memcpy(out, payload + BODY_START, expected.size);
    } else {
        return false;
    }
    return hash_equal(hash_bytes(out, expected.size), expected.hash);
}
