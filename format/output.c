#include "format/output.h"

#include "format/array.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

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
bool output_may_grow_to(struct output *output, uint64_t size)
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
    if (!output_is_open(output) || !output_may_grow_to(output, size))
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

bool output_put(struct output *output, const struct iovec *parts, size_t count, size_t length)
{
    if (output->buffered + length > sizeof output->buffer)
        return output_write(output, parts, (int)count);
    for (const struct iovec *part = parts; part < parts + count; output->buffered += part++->iov_len)
        memcpy(output->buffer + output->buffered, part->iov_base, part->iov_len);
    return true;
}

uint64_t output_append(struct output *output, struct block_header header, const void *payload)
{
    uint64_t offset = output_end(output);
    header.check = block_header_check(&header, offset);
    struct iovec parts[] = {{&header, sizeof header}, {(void *)payload, header.length}};
    return output_put(output, parts, COUNT(parts), sizeof header + header.length) ? offset : 0;
}

/* Writing into space that is already allocated is a third faster. The file's size does not change. */
void output_reserve(struct output *output, uint64_t limit)
{
    enum { WORTH_IT = 4 << 20, MOST = 64 << 20 };
    uint64_t start = output->flushed, length = start / 2 < MOST ? start / 2 : MOST;
    if (start < WORTH_IT || start + length / 8 < output->reserved || (limit && start + length > limit))
        return;
    output->reserved = start + length;
    if (output_is_open(output) && output_may_grow_to(output, start + length))
        (void)!fallocate(output->descriptor, FALLOC_FL_KEEP_SIZE, (off_t)start, (off_t)length);
}

bool output_flush(struct output *output)
{
    return !output->buffered || output_write(output, nullptr, 0);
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

bool output_index(struct output *output, enum block_kind kind, uint64_t number, uint64_t offset)
{
    struct open_page *open = &output->open_pages[kind];
    if (!ARRAY_ADD(open->entries, open->count, (struct index_entry){number, offset}))
        return false;
    output->unindexed++;
    output->records_since_end++;
    return open->count < INDEX_PAGE_ENTRIES || close_page(output, kind);
}

bool output_add_end(struct output *output, uint64_t number)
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

bool output_seal(struct output *output)
{
    /* Cutting the file at its own end gives back what was reserved beyond. */
    return output_add_end(output, 0) && output_flush(output) &&
           !ftruncate(output->descriptor, (off_t)output->flushed);
}

bool output_sync(struct output *output)
{
    if (output->synced < output->flushed && (!output_is_open(output) || fdatasync(output->descriptor)))
        return false;
    output->synced = output->flushed;
    return true;
}

struct output *output_create(int descriptor, int (*reopen)(void))
{
    struct output *output = calloc(1, sizeof *output);
    if (!output)
        return nullptr;
    struct stat status = {};
    fstat(descriptor, &status);
    output->descriptor = descriptor;
    output->device = status.st_dev;
    output->inode = status.st_ino;
    output->reopen = reopen;
    return output;
}

void output_destroy(struct output *output)
{
    if (is_own_file(output))
        close(output->descriptor);
    for (size_t kind = 0; kind < COUNT(output->open_pages); kind++)
        free(output->open_pages[kind].entries);
    free(output->pages);
    free(output);
}
