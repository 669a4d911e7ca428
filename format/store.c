#include "format/store.h"

#include "format/codec.h"
#include "format/contents.h"
#include "format/pool.h"
#include "format/table.h"
#include "format/writer_private.h"

#include <semaphore.h>

struct tracked_chunk {
    uint64_t offset;  /* of its block; 0 before the first snapshot */
    uint64_t in_base; /* what the last full list has in this place */
    bool steady;      /* the last snapshot found it unchanged */
};

struct stored_blob {
    struct blob_prefix key;
    uint64_t offset;
    UT_hash_handle hh;
};

/* The table may take this much memory and a share of the file's size. Past that it forgets its oldest
 * entries, whose bytes are stored again if they come back. */
enum { TABLE_ALLOWANCE = 32 << 20, TABLE_SHARE = 200, ENTRY_COST = sizeof(struct stored_blob) + 24 };

static uint64_t find(struct writer *writer, struct blob_prefix key)
{
    struct stored_blob *found = nullptr;
    pthread_mutex_lock(&writer->blobs_lock);
    HASH_FIND(hh, writer->output->blobs, &key, sizeof key, found);
    uint64_t offset = found ? found->offset : 0;
    pthread_mutex_unlock(&writer->blobs_lock);
    return offset;
}

static void remember_locked(struct output *output, struct blob_prefix key, uint64_t offset)
{
    struct stored_blob *entry = output->blobs;
    if (entry && HASH_COUNT(entry) > (TABLE_ALLOWANCE + offset / TABLE_SHARE) / ENTRY_COST)
        HASH_DEL(output->blobs, entry);
    else if (!(entry = malloc(sizeof *entry)))
        return;
    entry->key = key;
    entry->offset = offset;
    HASH_ADD(hh, output->blobs, key, sizeof key, entry);
    if (!TABLE_ADDED(entry))
        free(entry);
}

void store_forget_all(struct output *output)
{
    TABLE_FREE(output->blobs);
}

static struct blob_prefix key_of(const struct outgoing *block)
{
    struct blob_prefix key;
    memcpy(&key, block->payload, sizeof key);
    return key;
}

static struct outgoing outgoing(enum block_kind kind, const void *payload, size_t length)
{
    return (struct outgoing){block_header_for(kind, 0, payload, length), payload, 0};
}

/* Appends the blobs that the file does not hold by now, and sets each one's offset. With `anyway`, all. */
static void append_new(struct writer *writer, struct outgoing *blocks, size_t count, bool anyway)
{
    struct outgoing *fresh[MOST_AT_ONCE];
    size_t twins[MOST_AT_ONCE], fresh_count = 0;
    pthread_mutex_lock(&writer->lock);
    for (size_t i = 0; i < count; i++) {
        for (twins[i] = 0;
             memcmp(blocks[twins[i]].payload, blocks[i].payload, sizeof(struct blob_prefix)) != 0;)
            twins[i]++;
        if (twins[i] == i && (anyway || !(blocks[i].offset = find(writer, key_of(&blocks[i])))))
            fresh[fresh_count++] = &blocks[i];
    }
    bool written = writer_append_all(writer, fresh, fresh_count);
    pthread_mutex_lock(&writer->blobs_lock);
    for (size_t i = 0; written && i < fresh_count; i++)
        remember_locked(writer->output, key_of(fresh[i]), fresh[i]->offset);
    pthread_mutex_unlock(&writer->blobs_lock);
    pthread_mutex_unlock(&writer->lock);
    for (size_t i = 0; i < count; i++)
        blocks[i].offset = written ? blocks[twins[i]].offset : 0;
}

static uint64_t append_one(struct writer *writer, enum block_kind kind, const void *payload, size_t length)
{
    struct outgoing block = outgoing(kind, payload, length);
    append_new(writer, &block, 1, kind == BLOCK_LIST);
    return block.offset;
}

static bool out_of_memory(struct writer *writer)
{
    writer_stop(writer, "out of memory");
    return false;
}

bool store_holds(const struct writer *writer, const struct track *track)
{
    return track->blob && track->generation == writer->generation;
}

void track_free(struct track *track)
{
    free(track->hashes);
    free(track->chunks);
    free(track->notes);
    *track = (struct track){};
}

bool store_begin(struct writer *writer, struct track *track, uint64_t size)
{
    if (size > BLOB_SIZE_LIMIT)
        writer_stop(writer, "a memory object was larger than 512 GiB");
    if (writer->stopped)
        return false;
    track->blob = 0;
    if (track->chunks && track->size == size && track->generation == writer->generation)
        return true;
    track_free(track);
    track->hashes = calloc(chunk_count(size) + 1, sizeof *track->hashes);
    track->chunks = calloc(chunk_count(size) + 1, sizeof *track->chunks);
    if (!track->hashes || !track->chunks)
        return out_of_memory(writer);
    track->size = size;
    track->generation = writer->generation;
    return true;
}

/* Points the chunk at a block that already holds these bytes, if there is one. */
static bool reuse(struct writer *writer, struct track *track, size_t index, struct blob_prefix key)
{
    struct tracked_chunk *chunk = &track->chunks[index];
    chunk->steady = chunk->offset && hash_equal(key.hash, track->hashes[index]);
    if (!chunk->steady) {
        track->hashes[index] = key.hash;
        chunk->offset = find(writer, key);
    }
    return chunk->offset != 0;
}

struct feed {
    struct writer *writer;
    struct track *track;
    struct pieces pieces;
    pthread_mutex_t next_in_line;
    atomic_bool writing;
};

/* A file takes one write at a time, and takes it fastest from the core that has the bytes in its cache.
 * Waking a thread takes as long as a write, so the next in line stays awake. */
static void append_in_turn(struct feed *feed, struct outgoing *blocks, size_t count)
{
    enum { MOST_SPINS = 1 << 20 };
    pthread_mutex_lock(&feed->next_in_line);
    for (int spins = 0; feed->writing && spins < MOST_SPINS;)
        spins++;
    feed->writing = true;
    pthread_mutex_unlock(&feed->next_in_line);
    append_new(feed->writer, blocks, count, false);
    feed->writing = false;
}

/* Most chunks take the layout that suited the last one; every so often one is surveyed afresh. */
static struct outgoing encode(struct feed *feed, struct codec *codec, struct blob_prefix key)
{
    enum { SURVEY_EVERY = 32 };
    struct track *track = feed->track;
    enum effort effort = feed->writer->options.uncompressed ? EFFORT_NONE
                         : track->text                      ? EFFORT_TEXT
                                                            : EFFORT_DATA;
    struct layout hint = track->layout;
    bool afresh = track->encoded++ % SURVEY_EVERY == 0 || !track->has_layout;
    size_t length = 0;
    const uint8_t *payload = codec_encode(codec, key, effort, afresh ? nullptr : &hint, &length);
    memcpy(&hint, payload + sizeof key, sizeof hint);
    track->layout = hint;
    track->has_layout = true;
    return outgoing(BLOCK_CHUNK, payload, length);
}

/* Returns a codec with the chunk as its input, or null if the file has those bytes.
 * What is stored is hashed from a private copy, in case the memory changes under us. A chunk that is
 * likely to be unchanged is hashed where it is first, which saves the copy. */
static struct codec *take_if_new(struct feed *feed, size_t index, const uint8_t *data,
                                 struct blob_prefix *key)
{
    if (feed->track->chunks[index].steady) {
        key->hash = hash_bytes(data, key->size);
        if (reuse(feed->writer, feed->track, index, *key))
            return nullptr;
    }
    struct codec *codec = codec_take();
    if (!codec) {
        out_of_memory(feed->writer);
        return nullptr;
    }
    key->hash = hash_bytes(vector_best()->copy(codec_input(codec), data, key->size), key->size);
    if (!reuse(feed->writer, feed->track, index, *key))
        return codec;
    codec_give_back(codec);
    return nullptr;
}

/* A driver may have a thread for each of many queues, and each would hold a span's worth of codecs. */
static sem_t free_spans;

void store_free_all_spans(void)
{
    sem_init(&free_spans, 0, POOL_MOST_THREADS);
}

static void feed_chunks(void *context, size_t first, size_t end)
{
    struct feed *feed = context;
    struct outgoing blocks[POOL_SPAN];
    struct codec *codecs[POOL_SPAN];
    size_t indexes[POOL_SPAN], count = 0;
    while (sem_wait(&free_spans)) {
    }
    for (size_t place = first; place < end && !feed->writer->stopped; place++) {
        size_t index = indexes[count] =
            feed->pieces.indexes ? feed->pieces.indexes[place] : feed->pieces.first + place;
        struct blob_prefix key = {.size = chunk_length(feed->track->size, index)};
        if ((codecs[count] =
                 take_if_new(feed, index, (const uint8_t *)feed->pieces.data + place * CHUNK_SIZE, &key))) {
            blocks[count] = encode(feed, codecs[count], key);
            count++;
        }
    }
    if (count)
        append_in_turn(feed, blocks, count);
    for (size_t i = 0; i < count; i++) {
        feed->track->chunks[indexes[i]].offset = blocks[i].offset;
        codec_give_back(codecs[i]);
    }
    sem_post(&free_spans);
}

bool store_feed(struct writer *writer, struct track *track, struct pieces pieces)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, store_free_all_spans);
    pool_run_spans(pieces.count, feed_chunks,
                   &(struct feed){writer, track, pieces, PTHREAD_MUTEX_INITIALIZER, false});
    return !writer->stopped;
}

/* Changes are always against a full list, so that a reader needs two blocks at most. A new full list is
 * due when the changes since the last have cost as much as it would. */
static bool append_list(struct writer *writer, struct track *track)
{
    size_t count = chunk_count(track->size), changed = 0, full_length = count * sizeof(uint64_t);
    for (size_t i = 0; i < count; i++)
        changed += track->chunks[i].offset != track->chunks[i].in_base;
    track->spent_on_changes += changed * sizeof(struct list_change);
    bool full = !track->base || track->spent_on_changes >= full_length;

    struct list_prefix *list = malloc(sizeof *list + full_length);
    if (!list)
        return out_of_memory(writer);
    *list = (struct list_prefix){{track->hash, track->size}, full ? 0 : track->base};
    uint64_t *words = (uint64_t *)(list + 1), *end = words;
    for (size_t i = 0; i < count; i++)
        if (full || track->chunks[i].offset != track->chunks[i].in_base) {
            if (!full)
                *end++ = i;
            *end++ = track->chunks[i].offset;
        }
    size_t length = sizeof *list + (end - words) * sizeof *words;
    track->blob = append_one(writer, BLOCK_LIST, list, length);
    free(list);
    if (full) {
        track->base = track->blob;
        track->spent_on_changes = 0;
        for (size_t i = 0; i < count; i++)
            track->chunks[i].in_base = track->chunks[i].offset;
    }
    return track->blob != 0;
}

bool store_end(struct writer *writer, struct track *track)
{
    size_t count = chunk_count(track->size);
    if (writer->stopped)
        return false;
    track->hash = blob_hash(track->hashes, count);
    track->blob =
        count == 1 ? track->chunks->offset : find(writer, (struct blob_prefix){track->hash, track->size});
    return track->blob || append_list(writer, track);
}

bool store_bytes(struct writer *writer, const void *data, size_t size, bool text, uint64_t *blob)
{
    struct track track = {};
    bool stored = !size || store_begin(writer, &track, size);
    track.text = text;
    stored = stored &&
             (!size || (store_feed(writer, &track, (struct pieces){data, chunk_count(size), 0, nullptr}) &&
                        store_end(writer, &track)));
    *blob = track.blob;
    track_free(&track);
    return stored;
}

static bool copy_chunks(struct writer *writer, struct contents *contents, struct track *track,
                        struct failure *why)
{
    struct codec *codec = codec_take();
    if (!codec)
        return FAIL_MEMORY(why);
    bool intact = true;
    for (size_t i = 0; intact && i < contents->count && !writer->stopped; i++) {
        size_t length = 0;
        if (!reuse(writer, track, i, contents_chunk_key(contents, i)) &&
            (intact = contents_read_payload(contents, i, codec_payload(codec), &length, why)))
            track->chunks[i].offset = append_one(writer, BLOCK_CHUNK, codec_payload(codec), length);
    }
    codec_give_back(codec);
    return intact;
}

bool store_copy(struct writer *writer, struct reader *from, uint64_t *blob, struct failure *why)
{
    struct blob_prefix key;
    if (!contents_peek(from, *blob, &key, why))
        return false;
    uint64_t known = find(writer, key);
    if (known || !*blob) {
        *blob = known;
        return true;
    }
    struct contents contents;
    if (!contents_open(&contents, from, *blob, why))
        return false;
    struct track track = {};
    bool copied = store_begin(writer, &track, contents.size) && copy_chunks(writer, &contents, &track, why) &&
                  store_end(writer, &track);
    if (writer->stopped)
        *why = writer->failure;
    *blob = track.blob;
    track_free(&track);
    contents_close(&contents);
    return copied;
}
