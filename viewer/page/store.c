#include "viewer/page/store.h"

#include "viewer/page/document.h"

#define ZLIB_CONST
#include <zlib.h>

enum { BATCH_SIZE = 128 << 10, LIKELY_RECORD_RATIO = 3, BLOCK_SLACK = 64 };

struct store {
    char *text;
    size_t size, capacity;
    struct memo *pieces;
    z_stream deflater;

    uint64_t records;
    struct text_stream batch; /* the latest records, as an unclosed JSON list */
    size_t batch_size;
    json_object *batches; /* of each, its last record and its piece */
};

void base64_encode(const void *data, size_t size, char *out)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const uint8_t *bytes = data;
    for (; size; size -= size < 3 ? size : 3, bytes += 3, out += 4) {
        unsigned group = bytes[0] << 16 | (size > 1 ? bytes[1] << 8 : 0) | (size > 2 ? bytes[2] : 0);
        out[0] = digits[group >> 18];
        out[1] = digits[group >> 12 & 63];
        out[2] = size > 1 ? digits[group >> 6 & 63] : '=';
        out[3] = size > 2 ? digits[group & 63] : '=';
    }
}

struct store *store_create(void)
{
    struct store *store = NEW(struct store);
    if (deflateInit(&store->deflater, Z_BEST_SPEED) != Z_OK)
        must_die();
    store->batches = json_new_list();
    return store;
}

void store_free(struct store *store)
{
    if (store->batch_size)
        free(text_end(&store->batch));
    json_object_put(store->batches);
    deflateEnd(&store->deflater);
    memo_free(&store->pieces);
    free(store->text);
    free(store);
}

uint64_t store_size(const struct store *store)
{
    return store->size + store->batch_size / LIKELY_RECORD_RATIO;
}

static void append_line(struct store *store, size_t word, const uint8_t *packed, size_t size)
{
    size_t end = store->size + 1 + base64_size(size) + 1;
    if (end > store->capacity)
        store->text = must(realloc(store->text, store->capacity = 2 * end));
    store->text[store->size] = (char)('0' + word);
    base64_encode(packed, size, store->text + store->size + 1);
    store->text[end - 1] = '\n';
    store->size = end;
}

bool store_has_piece(const struct store *store, struct hash hash, uint64_t *piece)
{
    return memo_find(store->pieces, hash, piece);
}

void store_know_piece(struct store *store, struct hash hash, uint64_t piece)
{
    memo_add(&store->pieces, hash, piece);
}

/* Whether both the bytes and their steps are as varied as noise, which has about 162 values in 256. */
static bool looks_random(const uint8_t *bytes, size_t size)
{
    enum { SAMPLES = 256, VARIED = 140 };
    bool seen[2][256] = {};
    size_t values = 0, steps = 0, stride = size / SAMPLES;
    for (size_t i = 0; stride > 1 && i < SAMPLES; i++) {
        /* Not evenly spaced, so that rows and periods do not hide from it. */
        const uint8_t *at = bytes + i * stride + i * i % (stride - 1);
        uint8_t step = at[1] - at[0];
        values += !seen[0][*at];
        steps += !seen[1][step];
        seen[0][*at] = seen[1][step] = true;
    }
    return values > VARIED && steps > VARIED;
}

/* The low planes of floats are mostly noise, on which deflate is slowest and gains nothing. */
static void deflate_planes(z_stream *deflater, const uint8_t *planes, size_t size, size_t word)
{
    for (size_t plane = 0, length = size / word; plane < word; plane++, planes += length) {
        deflateParams(deflater, looks_random(planes, length) ? Z_NO_COMPRESSION : Z_BEST_SPEED,
                      Z_DEFAULT_STRATEGY);
        deflater->next_in = planes;
        deflater->avail_in = length;
        deflate(deflater, Z_NO_FLUSH);
    }
    if (deflate(deflater, Z_FINISH) != Z_STREAM_END || deflater->total_in != size)
        must_die();
}

uint64_t store_piece(struct store *store, const void *data, size_t size, size_t word)
{
    struct hash hash = hash_bytes(data, size);
    uint64_t piece = store->size;
    if (store_has_piece(store, hash, &piece))
        return piece;
    word = size % word ? 1 : word;
    size_t bound = word * compressBound(size / word + BLOCK_SLACK);
    uint8_t *packed = must(malloc(bound + size)), *planes = packed + bound;
    if (word > 1)
        vector_best()->split((struct layout){(uint8_t)word, 0}, data, size / word, planes);
    deflateReset(&store->deflater);
    store->deflater.next_out = packed;
    store->deflater.avail_out = bound;
    deflate_planes(&store->deflater, word > 1 ? planes : data, size, word);
    append_line(store, word, packed, store->deflater.total_out);
    free(packed);
    return memo_add(&store->pieces, hash, piece);
}

json_object *store_table(struct store *store, const void *rows, size_t count, size_t row_size)
{
    json_object *pieces = json_new_list();
    double *column = NEW_ARRAY(double, count);
    for (size_t offset = 0; offset < row_size; offset += sizeof *column) {
        for (size_t i = 0; i < count; i++)
            memcpy(&column[i], (const char *)rows + i * row_size + offset, sizeof *column);
        json_add_count(pieces, nullptr, store_piece(store, column, count * sizeof *column, sizeof *column));
    }
    free(column);
    return pieces;
}

uint64_t store_mark(const struct store *store)
{
    return store->size;
}

void store_rewind(struct store *store, uint64_t mark)
{
    memo_forget_from(&store->pieces, mark);
    store->size = mark;
}

static void close_batch(struct store *store)
{
    if (!store->batch_size)
        return;
    fputc(']', store->batch.file);
    char *text = text_end(&store->batch);
    uint64_t piece = store_piece(store, text, store->batch.size, 1);
    json_add_sizes(store->batches, nullptr, (uint64_t[]){store->records, piece}, 2);
    store->batch_size = 0;
    free(text);
}

static const char *serialize(json_object *value, size_t *size)
{
    return must((void *)json_object_to_json_string_length(value, JSON_C_TO_STRING_PLAIN, size));
}

uint64_t store_record(struct store *store, json_object *value)
{
    size_t size = 0;
    const char *text = serialize(value, &size);
    if (!store->batch_size)
        text_begin(&store->batch);
    fputc(store->batch_size ? ',' : '[', store->batch.file);
    fwrite(text, 1, size, store->batch.file);
    json_object_put(value);
    store->records++;
    if ((store->batch_size += size + 1) >= BATCH_SIZE)
        close_batch(store);
    return store->records;
}

void store_write(struct store *store, json_object *root, uint64_t urgent, FILE *out)
{
    size_t size = 0;
    close_batch(store);
    json_add(root, "batches", json_object_get(store->batches));
    const char *text = serialize(root, &size);
    uint64_t piece = store_piece(store, text, size, 1);
    json_object_put(root);
    document_write(out, store->text, store->size, urgent, piece);
}
