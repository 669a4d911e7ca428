#include "format/scan.h"

#include <string.h>

/* Small blocks come many to a read; after a large one, only a little is read ahead. */
struct window {
    const struct reader *reader;
    uint64_t start;
    size_t length;
    uint8_t bytes[32768];
};

static const uint8_t *window_at(struct window *window, uint64_t offset, size_t needed)
{
    enum { AFTER_A_JUMP = 1024 };
    uint64_t end = window->start + window->length;
    if (offset < window->start || offset + needed > end) {
        size_t wanted = offset > end + sizeof window->bytes / 4 ? AFTER_A_JUMP : sizeof window->bytes;
        window->start = offset;
        window->length = reader_bytes(window->reader, offset, window->bytes, wanted);
        if (window->length < needed)
            return nullptr;
    }
    return window->bytes + (offset - window->start);
}

static bool header_at(struct window *window, uint64_t offset, struct block_header *header)
{
    const uint8_t *bytes = window_at(window, offset, sizeof *header);
    return bytes && block_header_valid(memcpy(header, bytes, sizeof *header), offset);
}

/* A machine that lost power may leave zeros where the last writes should be. */
static bool only_zeros(struct window *window, uint64_t offset, uint64_t end)
{
    for (const uint8_t *byte; offset < end && (byte = window_at(window, offset, 1)); offset++)
        if (*byte)
            return false;
    return true;
}

bool scan_blocks(const struct reader *reader, uint64_t offset, struct condition *condition,
                 bool (*visit)(void *context, uint64_t offset, const struct block_header *header),
                 void *context)
{
    struct window window = {.reader = reader};
    struct block_header header;
    uint64_t size = condition->size;
    condition->damaged_bytes = 0;
    while (size - offset >= sizeof header) {
        if (header_at(&window, offset, &header)) {
            if (header.length > size - offset - sizeof header)
                break;
            if (!visit(context, offset, &header))
                return false;
            offset += sizeof header + header.length;
            continue;
        }
        if (only_zeros(&window, offset, size))
            break;
        uint64_t start = offset;
        while (++offset < size && !(size - offset >= sizeof header && header_at(&window, offset, &header))) {
        }
        if (!condition->damaged_bytes)
            condition->first_damage = start;
        condition->damaged_bytes += offset - start;
    }
    condition->torn_bytes = size - offset;
    return true;
}

uint64_t scan_for_last_end(const struct reader *reader, uint64_t size)
{
    /* Further back, looking at every byte may take longer than walking the headers from the start. */
    const uint64_t reach = (8 << 20) + size / 128;
    struct window window = {.reader = reader};
    struct block_header header;
    uint64_t found = 0;
    for (uint64_t end = size; !found && end >= sizeof header && size - end < reach;
         end = window.start + sizeof header - 1) {
        window.start = end > sizeof window.bytes ? end - sizeof window.bytes : 0;
        const uint8_t *stop =
            window.bytes + reader_bytes(reader, window.start, window.bytes, end - window.start);
        for (const uint8_t *at = window.bytes;
             (at = memchr(at, BLOCK_END, stop - at)) && (size_t)(stop - at) >= sizeof header; at++) {
            uint64_t offset = window.start + (at - window.bytes);
            memcpy(&header, at, sizeof header);
            if (block_number(&header) <= END_INTERIM && block_header_valid(&header, offset) &&
                header.length <= size - offset - sizeof header)
                found = offset;
        }
    }
    return found;
}
