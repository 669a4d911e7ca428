#include "format/reader.h"

#include "format/index.h"
#include "format/limits.h"
#include "format/table.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

struct definition {
    uint64_t kind_and_number;
    void *message;
    struct weight weight; /* of a build */
    UT_hash_handle hh;
};

/* Records are small and mostly read in order, and a system call for each would cost more than all else.
 * Lines overlap, so that a small read is always within one. */
enum { SMALL_READ = 256, LINE_STEP = 4096, LINES = 32 };

struct cache {
    atomic_flag busy;
    struct line {
        uint64_t start;
        size_t length;
        uint8_t bytes[LINE_STEP + SMALL_READ];
    } lines[LINES];
};

struct reader {
    int descriptor;
    bool is_twin; /* and so the descriptor is another's */
    struct cache *cache;
    struct condition condition;
    struct index index;
    struct definition *definitions;
    int annexes[ANNEX_LIMIT]; /* each descriptor plus one */
};

unsigned reader_annex(struct reader *reader, int descriptor)
{
    for (unsigned annex = 1; annex < ANNEX_LIMIT; annex++)
        if (!reader->annexes[annex]) {
            reader->annexes[annex] = descriptor + 1;
            return annex;
        }
    return 0;
}

void reader_unannex(struct reader *reader, unsigned annex)
{
    reader->annexes[annex] = 0;
}

static size_t read_directly(const struct reader *reader, uint64_t offset, void *out, size_t size)
{
    size_t done = 0;
    uint64_t annex = offset >> ANNEX_SHIFT;
    while (done < size && annex < ANNEX_LIMIT) {
        ssize_t got = pread(annex ? reader->annexes[annex] - 1 : reader->descriptor, (char *)out + done,
                            size - done, (off_t)((offset & BLOCK_OFFSET_MASK) + done));
        if (got > 0)
            done += got;
        else if (got == 0 || errno != EINTR)
            break;
    }
    return done;
}

static bool read_from_cache(const struct reader *reader, uint64_t offset, void *out, size_t size)
{
    uint64_t end = reader->condition.size, start = offset - offset % LINE_STEP;
    if (size > SMALL_READ || offset >= end ||
        atomic_flag_test_and_set_explicit(&reader->cache->busy, memory_order_acquire))
        return false;
    struct line *line = &reader->cache->lines[offset / LINE_STEP % LINES];
    if (line->start != start || !line->length) {
        line->start = start;
        line->length = read_directly(reader, start, line->bytes,
                                     end - start < sizeof line->bytes ? end - start : sizeof line->bytes);
    }
    bool held = offset - start + size <= line->length;
    if (held)
        memmove(out, line->bytes + (offset - start), size); /* a bounded memcpy becomes a slow `rep movs` */
    atomic_flag_clear_explicit(&reader->cache->busy, memory_order_release);
    return held;
}

size_t reader_bytes(const struct reader *reader, uint64_t offset, void *out, size_t size)
{
    return read_from_cache(reader, offset, out, size) ? size : read_directly(reader, offset, out, size);
}

static bool read_file_header(struct reader *reader, uint64_t length, struct failure *why)
{
    struct stat status;
    if (fstat(reader->descriptor, &status))
        return FAIL(why, "%m");
    if (!S_ISREG(status.st_mode))
        return FAIL(why, "not a capture: it is %s",
                    S_ISDIR(status.st_mode) ? "a directory" : "no regular file");
    struct file_header header = {};
    size_t got = reader_bytes(reader, 0, &header, sizeof header);
    if (!got)
        return FAIL(why, "not a capture: the file is empty");
    if (memcmp(header.magic, CAPTURE_MAGIC, got < sizeof header.magic ? got : sizeof header.magic) != 0)
        return FAIL(why, "not a capture made by clcap");
    if (got < sizeof header || (size_t)status.st_size < sizeof header)
        return FAIL(why, "the capture is cut off inside its header, after %zu bytes", got);
    if (header.version > CAPTURE_VERSION)
        return FAIL(
            why,
            "the capture has format version %u, and this clcap reads up to version %d: use a newer clcap",
            header.version, CAPTURE_VERSION);
    if (header.checksum != file_header_checksum(&header))
        return reader_damaged(0, why);
    reader->condition.size = (uint64_t)status.st_size < length ? (uint64_t)status.st_size : length;
    reader->condition.run = header.run;
    return true;
}

static struct reader *reader_create(int descriptor)
{
    struct reader *reader = calloc(1, sizeof *reader);
    if (!reader || !(reader->cache = calloc(1, sizeof *reader->cache))) {
        free(reader);
        return nullptr;
    }
    reader->descriptor = descriptor;
    return reader;
}

static struct reader *adopt(int descriptor, uint64_t length, struct failure *why)
{
    if (descriptor < 0) {
        failure_set(why, "%m");
        return nullptr;
    }
    struct reader *reader = reader_create(descriptor);
    if (!reader) {
        close(descriptor);
        failure_set(why, "out of memory");
        return nullptr;
    }
    if (read_file_header(reader, length, why) &&
        (index_open(&reader->index, reader, &reader->condition) || FAIL_MEMORY(why)))
        return reader;
    reader_close(reader);
    return nullptr;
}

struct reader *reader_open(const char *path, struct failure *why)
{
    /* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
    return adopt(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), UINT64_MAX, why);
}

struct reader *reader_borrow(int descriptor, uint64_t length, struct failure *why)
{
    return adopt(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), length, why);
}

struct reader *reader_twin(const struct reader *reader)
{
    struct reader *twin = reader_create(reader->descriptor);
    if (twin) {
        twin->is_twin = true;
        twin->condition = reader->condition;
        index_borrow(&twin->index, &reader->index, twin, &twin->condition);
    }
    return twin;
}

void reader_close(struct reader *reader)
{
    if (!reader)
        return;
    for (struct definition *each = reader->definitions; each; each = each->hh.next)
        record_free(each->message);
    TABLE_FREE(reader->definitions);
    index_close(&reader->index);
    if (!reader->is_twin)
        close(reader->descriptor);
    free(reader->cache);
    free(reader);
}

const struct condition *reader_condition(const struct reader *reader)
{
    return &reader->condition;
}

int reader_descriptor(const struct reader *reader)
{
    return reader->descriptor;
}

uint64_t reader_count(struct reader *reader, enum block_kind kind)
{
    return reader->index.shelves[kind].count;
}

uint64_t reader_last(struct reader *reader, enum block_kind kind)
{
    return reader->index.shelves[kind].last;
}

uint64_t reader_next(struct reader *reader, enum block_kind kind, uint64_t after)
{
    return after < RECORD_NUMBER_LIMIT ? index_seek(&reader->index, kind, after + 1).number : 0;
}

uint64_t reader_find(struct reader *reader, enum block_kind kind, uint64_t number)
{
    struct index_entry entry = index_seek(&reader->index, kind, number);
    return number && entry.number == number ? entry.offset : 0;
}

bool reader_damaged(uint64_t offset, struct failure *why)
{
    return FAIL(why, "the capture is damaged at byte %" PRIu64, offset);
}

void *reader_block(const struct reader *reader, uint64_t offset, struct block_header *header,
                   struct failure *why)
{
    /* Most blocks are small records, which then take one read. */
    uint8_t start[SMALL_READ];
    size_t got = reader_bytes(reader, offset, start, sizeof start);
    if (got < sizeof *header || !block_header_valid(memcpy(header, start, sizeof *header), offset)) {
        reader_damaged(offset, why);
        return nullptr;
    }
    size_t length = header->length, have = got - sizeof *header < length ? got - sizeof *header : length;
    uint8_t *payload = malloc(length + 1);
    if (!payload) {
        failure_set(why, "out of memory");
        return nullptr;
    }
    memcpy(payload, start + sizeof *header, have);
    have += reader_bytes(reader, offset + sizeof *header + have, payload + have, length - have);
    if (have == length && block_checksum(block_kind(header), payload, length) == header->checksum)
        return payload;
    free(payload);
    reader_damaged(offset, why);
    return nullptr;
}

void *reader_load(struct reader *reader, enum block_kind kind, uint64_t number, struct failure *why)
{
    uint64_t offset = reader_find(reader, kind, number);
    if (!offset) {
        const char *name = record_descriptor(kind)->short_name;
        failure_set(why, "the capture has no %c%s %" PRIu64, tolower(*name), name + 1, number);
        return nullptr;
    }
    struct block_header header;
    uint8_t *payload = reader_block(reader, offset, &header, why);
    if (!payload)
        return nullptr;
    void *message = nullptr;
    if (block_kind(&header) == kind && block_number(&header) == number)
        message = limits_unpack(offset, &header, payload, why);
    else
        reader_damaged(offset, why);
    free(payload);
    return message;
}

static const struct definition *define(struct reader *reader, enum block_kind kind, uint64_t number,
                                       unsigned depth, struct failure *why);

/* `depth` counts the builds that led to this one, and so ends a circle. */
static bool weigh_program(struct reader *reader, uint64_t number, struct definition *definition,
                          unsigned depth, struct failure *why)
{
    Cap__Build *build = definition->message;
    struct weight *weight = &definition->weight;
    *weight = limits_weigh_build(reader, number, build);
    uint64_t last_origin = 0;
    for (size_t i = 0; i < build->n_inputs + build->n_binaries; i++) {
        uint64_t other =
            i < build->n_inputs ? build->inputs[i] : build->binaries[i - build->n_inputs]->origin;
        if (other == last_origin || !reader_find(reader, RECORD_BUILD, other))
            continue;
        last_origin = i < build->n_inputs ? 0 : other;
        const struct definition *part = limits_allow_program(reader, (struct weight){.depth = depth + 1}, why)
                                            ? define(reader, RECORD_BUILD, other, depth + 1, why)
                                            : nullptr;
        if (!part)
            return false;
        weight->code += part->weight.code;
        weight->builds += part->weight.builds;
        weight->depth = part->weight.depth < weight->depth ? weight->depth : part->weight.depth + 1;
    }
    return limits_allow_program(reader, *weight, why);
}

static const struct definition *define(struct reader *reader, enum block_kind kind, uint64_t number,
                                       unsigned depth, struct failure *why)
{
    uint64_t key = number << 8 | kind;
    struct definition *definition = nullptr;
    if (number <= RECORD_NUMBER_LIMIT)
        HASH_FIND(hh, reader->definitions, &key, sizeof key, definition);
    if (definition)
        return definition;
    struct definition fresh = {.kind_and_number = key, .message = reader_load(reader, kind, number, why)};
    if (fresh.message && (kind != RECORD_BUILD || weigh_program(reader, number, &fresh, depth, why))) {
        if ((definition = malloc(sizeof *definition))) {
            *definition = fresh;
            HASH_ADD(hh, reader->definitions, kind_and_number, sizeof key, definition);
            if (TABLE_ADDED(definition))
                return definition;
        }
        failure_set(why, "out of memory");
    }
    free(definition);
    record_free(fresh.message);
    return nullptr;
}

const void *reader_definition(struct reader *reader, enum block_kind kind, uint64_t number,
                              struct failure *why)
{
    const struct definition *definition = define(reader, kind, number, 0, why);
    return definition ? definition->message : nullptr;
}
