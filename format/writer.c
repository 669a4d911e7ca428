#include "format/writer_private.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Kept free under a size limit, for the Stop record and the headers of the last index pages. */
enum { CLOSING_ROOM = 2048 };

/* After a failed write the index may name blocks that were lost, so only an `orderly` stop seals. */
static void stop_locked(struct writer *writer, const char *reason, bool orderly)
{
    if (writer->stopped)
        return;
    failure_set(&writer->failure, "%s", reason);
    writer->stopped = true;
    Cap__Stop stop = CAP__STOP__INIT;
    stop.reason = writer->failure.text;
    uint8_t payload[sizeof writer->failure.text + 16];
    size_t length = cap__stop__pack(&stop, payload);
    uint64_t offset =
        output_append(writer->output, block_header_for(RECORD_STOP, 1, payload, length), payload);
    if (offset && output_flush(writer->output) && orderly &&
        output_index(writer->output, RECORD_STOP, 1, offset))
        output_seal(writer->output);
}

static bool stop_for_errno(struct writer *writer)
{
    struct failure why;
    failure_set(&why, "the capture could not be written: %m");
    stop_locked(writer, why.text, false);
    return false;
}

static uint64_t closing_size(const struct output *output)
{
    return CLOSING_ROOM + output->unindexed * sizeof(struct index_entry) +
           output->page_count * sizeof(struct index_page);
}

static uint64_t size_limit(const struct writer *writer)
{
    uint64_t own = writer->options.size_limit;
    return own && own < writer->output->process_limit ? own : writer->output->process_limit;
}

static const char *limit_name(const struct writer *writer)
{
    return size_limit(writer) == writer->output->process_limit ? "the process's file-size limit (ulimit -f)"
                                                               : "its size limit";
}

static bool has_room(const struct writer *writer, size_t length)
{
    return output_end(writer->output) + length + closing_size(writer->output) <= size_limit(writer);
}

static bool may_append(struct writer *writer, size_t length)
{
    if (!writer->stopped && !has_room(writer, length)) {
        struct failure why;
        failure_set(&why, "the capture reached %s of %" PRIu64 " bytes", limit_name(writer),
                    size_limit(writer));
        stop_locked(writer, why.text, true);
    }
    if (!writer->stopped)
        output_reserve(writer->output, writer->options.size_limit);
    return !writer->stopped;
}

bool writer_append_all(struct writer *writer, struct outgoing *const *blocks, size_t count)
{
    struct output *output = writer->output;
    struct iovec parts[2 * MOST_AT_ONCE];
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        struct block_header *header = &blocks[i]->header;
        header->check = block_header_check(header, blocks[i]->offset = output_end(output) + length);
        parts[2 * i] = (struct iovec){header, sizeof *header};
        parts[2 * i + 1] = (struct iovec){(void *)blocks[i]->payload, header->length};
        length += sizeof *header + header->length;
    }
    return may_append(writer, length) &&
           (output_put(output, parts, 2 * count, length) || stop_for_errno(writer));
}

/* After a crash a reader scans only from the last end block. They take at most a 32nd of the file. */
static bool end_is_due(const struct writer *writer, size_t length)
{
    enum { FEWEST_RECORDS = 32768, SHARE = 32 };
    const struct output *output = writer->output;
    return output->records_since_end >= FEWEST_RECORDS &&
           output_end(output) - output->ended >= SHARE * output->page_count * sizeof(struct index_page) &&
           has_room(writer, length + closing_size(output));
}

uint64_t writer_append(struct writer *writer, struct block_header header, const void *payload)
{
    if (!may_append(writer, header.length))
        return 0;
    if (end_is_due(writer, header.length) && !output_add_end(writer->output, END_INTERIM))
        return stop_for_errno(writer);
    enum block_kind kind = block_kind(&header);
    uint64_t offset = output_append(writer->output, header, payload);
    if (!offset ||
        (kind >= RECORD_FIRST && !output_index(writer->output, kind, block_number(&header), offset)))
        return stop_for_errno(writer);
    return offset;
}

struct writer *writer_create(int descriptor, struct writer_options options, struct failure *why)
{
    static atomic_uint_fast64_t generations;
    struct writer *writer = calloc(1, sizeof *writer);
    struct output *output = writer ? output_create(descriptor, options.reopen) : nullptr;
    if (!output) {
        free(writer);
        close(descriptor);
        failure_set(why, "out of memory");
        return nullptr;
    }
    pthread_rwlockattr_t attributes;
    pthread_rwlockattr_init(&attributes);
    pthread_rwlockattr_setkind_np(&attributes, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    pthread_rwlock_init(&writer->steady, &attributes);
    /* The lock is held for microseconds, by threads that would take longer to sleep and wake. */
    writer->lock = writer->blobs_lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    writer->output = output;
    writer->options = options;
    writer->generation = ++generations;

    struct file_header header = {.version = CAPTURE_VERSION, .run = options.run};
    memcpy(header.magic, CAPTURE_MAGIC, sizeof header.magic);
    header.checksum = file_header_checksum(&header);
    if (!output_may_grow_to(output, sizeof header) || !has_room(writer, sizeof header))
        failure_set(why, "%s of %" PRIu64 " bytes leaves no room", limit_name(writer), size_limit(writer));
    else if (!output_put(output, &(struct iovec){&header, sizeof header}, 1, sizeof header) ||
             !output_flush(output))
        failure_set(why, "%m");
    else
        return writer;
    writer_destroy(writer);
    return nullptr;
}

void writer_destroy(struct writer *writer)
{
    if (!writer)
        return;
    store_forget_all(writer->output);
    output_destroy(writer->output);
    free(writer);
}

bool writer_add(struct writer *writer, enum block_kind kind, uint64_t number, const void *message)
{
    uint8_t small[2048];
    size_t length = protobuf_c_message_get_packed_size(message);
    uint8_t *payload = length <= sizeof small         ? small
                       : length <= BLOCK_LENGTH_LIMIT ? malloc(length)
                                                      : nullptr;
    if (!payload) {
        writer_stop(writer,
                    length > BLOCK_LENGTH_LIMIT ? "a record was larger than 64 MiB" : "out of memory");
        return false;
    }
    protobuf_c_message_pack(message, payload);
    struct block_header header = block_header_for(kind, number, payload, length);
    pthread_mutex_lock(&writer->lock);
    bool added = writer_append(writer, header, payload) != 0;
    pthread_mutex_unlock(&writer->lock);
    if (payload != small)
        free(payload);
    return added;
}

bool writer_flush_locked(struct writer *writer)
{
    if (writer->stopped)
        return false;
    return (output_flush(writer->output) && (!writer->options.sync || output_sync(writer->output))) ||
           stop_for_errno(writer);
}

bool writer_flush(struct writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    bool flushed = writer_flush_locked(writer);
    pthread_mutex_unlock(&writer->lock);
    return flushed;
}

bool writer_seal(struct writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    bool sealed = !writer->stopped && (output_seal(writer->output) || stop_for_errno(writer)) &&
                  writer_flush_locked(writer);
    pthread_mutex_unlock(&writer->lock);
    return sealed;
}

void writer_stop(struct writer *writer, const char *reason)
{
    pthread_mutex_lock(&writer->lock);
    stop_locked(writer, reason, true);
    pthread_mutex_unlock(&writer->lock);
}

const char *writer_failure(struct writer *writer)
{
    return writer->stopped ? writer->failure.text : nullptr;
}

uint64_t writer_size(struct writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    uint64_t size = output_end(writer->output);
    pthread_mutex_unlock(&writer->lock);
    return size;
}

void writer_hold(struct writer *writer)
{
    pthread_rwlock_rdlock(&writer->steady);
}

void writer_release(struct writer *writer)
{
    pthread_rwlock_unlock(&writer->steady);
}
