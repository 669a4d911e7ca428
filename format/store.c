#include "format/store.h"

#include "format/codec.h"
#include "format/contents.h"
#include "format/pool.h"
#include "format/table.h"
#include "format/writer_private.h"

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

static uint64_t find_locked(struct output *output, struct blob_prefix key)
{
    struct stored_blob *found = NULL;
    HASH_FIND(hh, output->blobs, &key, sizeof key, found);
    return found ? found->offset : 0;
}

static uint64_t find(struct writer *writer, struct blob_prefix key)
{
    pthread_mutex_lock(&writer->lock);
    uint64_t offset = find_locked(writer->output, key);
    pthread_mutex_unlock(&writer->lock);
    return offset;
}

static void remember(struct output *output, struct blob_prefix key, uint64_t offset)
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

/* Another thread may have stored the same bytes since the caller looked. */
static uint64_t append_once(struct writer *writer, enum block_kind kind, const void *payload, size_t length)
{
    struct blob_prefix key;
    memcpy(&key, payload, sizeof key);
    struct block_header header = block_header_for(kind, 0, payload, length);
    pthread_mutex_lock(&writer->lock);
    uint64_t offset = find_locked(writer->output, key);
    if (!offset && (offset = writer_append(writer, header, payload)))
        remember(writer->output, key, offset);
    pthread_mutex_unlock(&writer->lock);
    return offset;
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
    *track = (struct track){0};
}

bool store_begin(struct writer *writer, struct track *track, uint64_t size)
{
    if (size > BLOB_SIZE_LIMIT)
        writer_stop(writer, "a memory object was larger than 512 GiB");
    if (writer->stopped)
        return false;
    track->blob = 0;
    if (track->size == size && track->generation == writer->generation)
        return true;
    track_free(track);
    track->hashes = calloc(chunk_count(size), sizeof *track->hashes);
    track->chunks = calloc(chunk_count(size), sizeof *track->chunks);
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
    size_t first;
    const uint8_t *data;
};

/* What is stored is hashed from a private copy, in case the memory changes under us. A chunk that is
 * likely to be unchanged is hashed where it is first, which saves the copy. */
static void feed_chunk(void *context, size_t place)
{
    struct feed *feed = context;
    struct writer *writer = feed->writer;
    struct track *track = feed->track;
    size_t index = feed->first + place;
    const uint8_t *data = feed->data + place * CHUNK_SIZE;
    struct blob_prefix key = {.size = chunk_length(track->size, index)};
    if (writer->stopped)
        return;
    if (track->chunks[index].steady) {
        key.hash = hash_bytes(data, key.size);
        if (reuse(writer, track, index, key))
            return;
    }
    struct codec *codec = codec_take();
    if (!codec) {
        out_of_memory(writer);
        return;
    }
    key.hash = hash_bytes(memcpy(codec_input(codec), data, key.size), key.size);
    if (!reuse(writer, track, index, key)) {
        size_t length = 0;
        enum effort effort = writer->options.uncompressed ? EFFORT_NONE
                             : track->text                ? EFFORT_TEXT
                                                          : EFFORT_DATA;
        const uint8_t *payload = codec_encode(codec, key, effort, &length);
        track->chunks[index].offset = append_once(writer, BLOCK_CHUNK, payload, length);
    }
    codec_give_back(codec);
}

bool store_feed(struct writer *writer, struct track *track, uint64_t offset, const void *data, size_t length)
{
    struct feed feed = {writer, track, offset / CHUNK_SIZE, data};
    pool_run(chunk_count(length), feed_chunk, &feed);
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
    struct block_header header = block_header_for(BLOCK_LIST, 0, list, length);
    pthread_mutex_lock(&writer->lock);
    if ((track->blob = writer_append(writer, header, list)) && !find_locked(writer->output, list->blob))
        remember(writer->output, list->blob, track->blob);
    pthread_mutex_unlock(&writer->lock);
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
    struct track track = {0};
    bool stored = !size || store_begin(writer, &track, size);
    track.text = text;
    stored = stored && (!size || (store_feed(writer, &track, 0, data, size) && store_end(writer, &track)));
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
            track->chunks[i].offset = append_once(writer, BLOCK_CHUNK, codec_payload(codec), length);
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
    struct track track = {0};
    bool copied = store_begin(writer, &track, contents.size) && copy_chunks(writer, &contents, &track, why) &&
                  store_end(writer, &track);
    if (writer->stopped)
        *why = writer->failure;
    *blob = track.blob;
    track_free(&track);
    contents_close(&contents);
    return copied;
}
