#include "format/writer_private.h"

#include "format/array.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

/* Kept free under a size limit, for the Stop record and the headers of the last index pages. */
enum { CLOSING_ROOM = 2048 };

static uint64_t output_end(const struct output *output)
{
    return output->flushed + output->buffered;
}

/* Once its times have been asked for, Linux logs the inode at the next write: so this asks for none. */
static bool is_own_file(const struct output *output)
{
    struct statx status;
    return !statx(output->descriptor, "", AT_EMPTY_PATH, STATX_INO, &status) &&
           makedev(status.stx_dev_major, status.stx_dev_minor) == output->device &&
           status.stx_ino == output->inode;
}

/* A program may close descriptors that it did not open, and get the same number for a file of its own. */
static bool output_is_open(struct output *output)
{
    if (!output->reopen || is_own_file(output))
        return true;
    if ((output->descriptor = output->reopen()) >= 0 && !is_own_file(output)) {
        close(output->descriptor);
        output->descriptor = -1;
        errno = ESTALE;
    }
    return output->descriptor >= 0;
}

/* Passing the process's limit would kill it with SIGXFSZ, and it may lower that limit at any time. */
static bool may_grow_to(struct output *output, uint64_t size)
{
    struct rlimit limit;
    output->process_limit = getrlimit(RLIMIT_FSIZE, &limit) ? RLIM_INFINITY : limit.rlim_cur;
    if (size > output->process_limit)
        errno = EFBIG;
    return size <= output->process_limit;
}

/* Writes the buffer and then `count` more parts. On failure the buffered blocks are lost. */
static bool output_write(struct output *output, const struct iovec *more, int count)
{
    struct iovec parts[1 + 2 * MOST_AT_ONCE] = {{output->buffer, output->buffered}}, *part = parts,
                               *end = parts + 1 + count;
    uint64_t offset = output->flushed, size = output_end(output);
    for (int i = 0; i < count; i++)
        size += (parts[1 + i] = more[i]).iov_len;
    output->buffered = 0;
    if (!output_is_open(output) || !may_grow_to(output, size))
        return false;
    while (part < end) {
        ssize_t written = pwritev(output->descriptor, part, (int)(end - part), (off_t)offset);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0) {
            int cause = errno;
            (void)!ftruncate(output->descriptor, (off_t)output->flushed);
            errno = cause;
            return false;
        }
        offset += written;
        for (; part < end && (size_t)written >= part->iov_len; part++)
            written -= (ssize_t)part->iov_len;
        if (part < end)
            *part = (struct iovec){(char *)part->iov_base + written, part->iov_len - written};
    }
    output->flushed = offset;
    return true;
}

/* Buffers parts of `length` bytes in all, or writes them if they do not fit. */
static bool output_put(struct output *output, const struct iovec *parts, size_t count, size_t length)
{
    if (output->buffered + length > sizeof output->buffer)
        return output_write(output, parts, (int)count);
    for (const struct iovec *part = parts; part < parts + count; output->buffered += part++->iov_len)
        memcpy(output->buffer + output->buffered, part->iov_base, part->iov_len);
    return true;
}

static uint64_t output_append(struct output *output, struct block_header header, const void *payload)
{
    uint64_t offset = output_end(output);
    header.check = block_header_check(&header, offset);
    struct iovec parts[] = {{&header, sizeof header}, {(void *)payload, header.length}};
    return output_put(output, parts, COUNT(parts), sizeof header + header.length) ? offset : 0;
}

/* Writing into space that is already allocated is a third faster. The file's size does not change. */
static void output_reserve(struct output *output, uint64_t limit)
{
    enum { WORTH_IT = 4 << 20, MOST = 64 << 20 };
    uint64_t start = output->flushed, length = start / 2 < MOST ? start / 2 : MOST;
    if (start < WORTH_IT || start + length / 8 < output->reserved || (limit && start + length > limit))
        return;
    output->reserved = start + length;
    if (output_is_open(output) && may_grow_to(output, start + length))
        (void)!fallocate(output->descriptor, FALLOC_FL_KEEP_SIZE, (off_t)start, (off_t)length);
}

static bool output_flush(struct output *output)
{
    return !output->buffered || output_write(output, NULL, 0);
}

static bool close_page(struct output *output, enum block_kind kind)
{
    struct open_page *open = &output->open_pages[kind];
    if (!open->count)
        return true;
    index_entries_sort(open->entries, open->count);
    size_t length = open->count * sizeof *open->entries;
    struct index_page page = {
        .offset =
            output_append(output, block_header_for(BLOCK_INDEX, kind, open->entries, length), open->entries),
        .first = open->entries[0].number,
        .last = open->entries[open->count - 1].number,
        .count = (uint32_t)open->count,
        .kind = kind};
    output->unindexed -= open->count;
    open->count = 0;
    return page.offset && ARRAY_ADD(output->pages, output->page_count, page);
}

static bool index_record(struct output *output, enum block_kind kind, uint64_t number, uint64_t offset)
{
    struct open_page *open = &output->open_pages[kind];
    if (!ARRAY_ADD(open->entries, open->count, (struct index_entry){number, offset}))
        return false;
    output->unindexed++;
    output->records_since_end++;
    return open->count < INDEX_PAGE_ENTRIES || close_page(output, kind);
}

static bool output_add_end(struct output *output, uint64_t number)
{
    for (enum block_kind kind = RECORD_FIRST; kind < RECORD_KINDS_END; kind++)
        if (!close_page(output, kind))
            return false;
    uint64_t offset = output->ended = output_end(output);
    output->records_since_end = 0;
    size_t directory = output->page_count * sizeof *output->pages, length = directory + sizeof offset;
    uint8_t *payload = malloc(length);
    if (!payload)
        return false;
    if (directory)
        memcpy(payload, output->pages, directory);
    memcpy(payload + directory, &offset, sizeof offset);
    bool added = output_append(output, block_header_for(BLOCK_END, number, payload, length), payload) != 0;
    free(payload);
    return added;
}

static bool output_seal(struct output *output)
{
    /* Cutting the file at its own end gives back what was reserved beyond. */
    return output_add_end(output, 0) && output_flush(output) &&
           !ftruncate(output->descriptor, (off_t)output->flushed);
}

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
        index_record(writer->output, RECORD_STOP, 1, offset))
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
        (kind >= RECORD_FIRST && !index_record(writer->output, kind, block_number(&header), offset)))
        return stop_for_errno(writer);
    return offset;
}

struct writer *writer_create(int descriptor, struct writer_options options, struct failure *why)
{
    static atomic_uint_fast64_t generations;
    struct writer *writer = calloc(1, sizeof *writer);
    struct output *output = calloc(1, sizeof *output);
    if (!writer || !output) {
        free(writer);
        free(output);
        close(descriptor);
        failure_set(why, "out of memory");
        return NULL;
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
    struct stat status = {0};
    fstat(descriptor, &status);
    output->descriptor = descriptor;
    output->device = status.st_dev;
    output->inode = status.st_ino;
    output->reopen = options.reopen;

    struct file_header header = {.version = CAPTURE_VERSION, .run = options.run};
    memcpy(header.magic, CAPTURE_MAGIC, sizeof header.magic);
    header.checksum = file_header_checksum(&header);
    if (!may_grow_to(output, sizeof header) || !has_room(writer, sizeof header))
        failure_set(why, "%s of %" PRIu64 " bytes leaves no room", limit_name(writer), size_limit(writer));
    else if (!output_write(output, &(struct iovec){&header, sizeof header}, 1))
        failure_set(why, "%m");
    else
        return writer;
    writer_destroy(writer);
    return NULL;
}

void writer_destroy(struct writer *writer)
{
    if (!writer)
        return;
    struct output *output = writer->output;
    if (is_own_file(output))
        close(output->descriptor);
    for (size_t kind = 0; kind < COUNT(output->open_pages); kind++)
        free(output->open_pages[kind].entries);
    free(output->pages);
    store_forget_all(output);
    free(output);
    free(writer);
}

bool writer_add(struct writer *writer, enum block_kind kind, uint64_t number, const void *message)
{
    uint8_t small[2048];
    size_t length = protobuf_c_message_get_packed_size(message);
    uint8_t *payload = length <= sizeof small ? small : length <= BLOCK_LENGTH_LIMIT ? malloc(length) : NULL;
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
    struct output *output = writer->output;
    if (!output_flush(output) || (writer->options.sync && output->synced < output->flushed &&
                                  (!output_is_open(output) || fdatasync(output->descriptor))))
        return stop_for_errno(writer);
    output->synced = output->flushed;
    return true;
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
    return writer->stopped ? writer->failure.text : NULL;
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
