#include "format/codec.h"

#include "format/survey.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

enum { CACHE_LINE = 64, BODY_START = sizeof(struct blob_prefix) + sizeof(struct layout) };

/* Comes before each plane. The fields after `length` are 0 unless it is packed. */
struct plane_head {
    uint32_t length : 20, centre : 8, bias : 2, compressed : 1, packed : 1;
};

struct codec {
    /* The input follows room for a prefix, so that a chunk stored as it is needs no second copy. */
    alignas(CACHE_LINE) uint8_t raw[CACHE_LINE + CHUNK_SIZE];
    uint8_t planes[CHUNK_SIZE];
    uint8_t payload[CHUNK_PAYLOAD_LIMIT + PACK_BLOCK_LIMIT];
    uint8_t packed[CHUNK_SIZE]; /* a plane that is both packed and compressed, between the two */
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
    struct codec *next;
    int core; /* that took it last, and has it in its cache */
};

static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;
static struct codec *idle;

struct codec *codec_take(void)
{
    int core = sched_getcpu();
    pthread_mutex_lock(&idle_lock);
    struct codec **link = &idle;
    while (*link && (*link)->core != core)
        link = &(*link)->next;
    struct codec *codec = *(link = *link ? link : &idle);
    if (codec)
        *link = codec->next;
    pthread_mutex_unlock(&idle_lock);
    if (!codec && (codec = aligned_alloc(CACHE_LINE, sizeof *codec))) {
        codec->compressor = nullptr;
        codec->decompressor = nullptr;
    }
    if (codec)
        codec->core = core;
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
    pthread_mutex_init(&idle_lock, nullptr);
    idle = nullptr;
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

/* A very negative level all but turns off the search for matches, which leaves Huffman coding. */
enum { TEXT_LEVEL = 3, MATCHING_LEVEL = 1, HUFFMAN_LEVEL = -4096 };

/* zstd takes time for each match, and packed rows that repeat make fewer and longer ones than plain bytes. */
static struct plane_head pack_plane(struct codec *codec, struct bias bias, const uint8_t *plane, size_t size,
                                    uint8_t *out, size_t room)
{
    enum { WORTH_A_SEARCH = 1024 };
    size_t length = vector_best()->pack(bias, plane, size, out, room), shorter = 0;
    if (length >= WORTH_A_SEARCH && survey_period(out, length) &&
        (shorter = compress_plane(codec, out, length, MATCHING_LEVEL, codec->packed)))
        memcpy(out, codec->packed, length = shorter);
    return (struct plane_head){length, bias.centre, bias.kind, shorter != 0, true};
}

/* The length is 0 if the plane is best stored as it is. */
static struct plane_head shrink_plane(struct codec *codec, const uint8_t *plane, size_t size, bool text,
                                      uint8_t *out)
{
    /* In quarter bits for each byte. zstd takes several times as long as packing or writing, and so must save
     * more than the allowance. */
    enum { BIT = 4, ALLOWANCE = 2 * BIT, WORTH_PACKING = ENTROPY_OF_NOISE - BIT / 2 };
    /* A Huffman table takes microseconds to build, which a small plane repays only if it shrinks by half. */
    enum { SMALL = 4096 };
    if (!memcmp(plane, plane + 1, size - 1)) {
        *out = *plane;
        return (struct plane_head){.length = 1};
    }
    if (text || size < PACK_BLOCK)
        return (struct plane_head){
            .length = compress_plane(codec, plane, size, text ? TEXT_LEVEL : MATCHING_LEVEL, out)};
    struct texture texture = survey_texture(plane, size);
    /* Where bytes are varied, matches save much more than packing can, and it would hide most of them. */
    bool varied = texture.packed > 3 * BIT;
    size_t period = varied ? survey_period(plane, size) : 0;
    if (period <= 1 && texture.packed <= WORTH_PACKING && texture.packed <= texture.entropy + ALLOWANCE) {
        /* The sample may have missed the busier parts. */
        size_t most = texture.packed + ALLOWANCE < WORTH_PACKING ? texture.packed + ALLOWANCE : WORTH_PACKING;
        struct plane_head head =
            pack_plane(codec, texture.bias, plane, size, out, size * most / ENTROPY_OF_NOISE);
        if (head.length)
            return head;
    }
    /* Below about a bit for each byte, entropy coding alone cannot follow. */
    bool matches = texture.entropy < BIT || (varied ? period : survey_period(plane, size));
    if (!matches && texture.entropy >= (size < SMALL ? ENTROPY_OF_NOISE / 2 : ENTROPY_OF_NOISE - ALLOWANCE))
        return (struct plane_head){};
    return (struct plane_head){
        .length = compress_plane(codec, plane, size, matches ? MATCHING_LEVEL : HUFFMAN_LEVEL, out)};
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
        struct plane_head head =
            shrink_plane(codec, planes + i * plane_size, plane_size, text, out + sizeof head);
        if (!head.length) {
            vector_best()->copy(out + sizeof head, planes + i * plane_size, plane_size);
            head.length = plane_size;
        }
        memcpy(out, &head, sizeof head);
        length += sizeof head + head.length;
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

/* The size of the result, or more than `room`. */
static size_t decompress(struct codec *codec, const uint8_t *frame, size_t length, uint8_t *out, size_t room)
{
    if (!codec->decompressor && !(codec->decompressor = ZSTD_createDCtx()))
        return SIZE_MAX;
    size_t size = ZSTD_decompressDCtx(codec->decompressor, out, room, frame, length);
    return ZSTD_isError(size) ? SIZE_MAX : size;
}

static bool decode_plane(struct codec *codec, struct plane_head head, const uint8_t *stored, uint8_t *plane,
                         size_t size)
{
    size_t length = head.length;
    if (head.packed && head.compressed) {
        if ((length = decompress(codec, stored, length, codec->packed, size)) > size)
            return false;
        stored = codec->packed;
    }
    if (head.packed)
        return vector_best()->unpack((struct bias){head.bias, head.centre}, stored, length, plane, size);
    if (length == size)
        memcpy(plane, stored, size);
    else if (length == 1)
        memset(plane, *stored, size);
    else
        return decompress(codec, stored, length, plane, size) == size;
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
        struct plane_head head;
        if ((size_t)(end - body) < sizeof head)
            return false;
        memcpy(&head, body, sizeof head);
        body += sizeof head;
        if (head.length > end - body || !decode_plane(codec, head, body, planes + i * plane_size, plane_size))
            return false;
        body += head.length;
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
