#include "why/bytes.h"

#include "analysis/nans.h"
#include "base/must.h"
#include "format/contents.h"

uint8_t *bytes_load(const struct reader *reader, uint64_t blob, uint64_t size)
{
    struct failure ignored;
    size_t found = 0;
    char *bytes = blob ? contents_load(reader, blob, &found, &ignored) : nullptr;
    if (found == size)
        return (uint8_t *)bytes;
    free(bytes);
    return nullptr;
}

bool bytes_each_change(const struct reader *reader, uint64_t before, uint64_t after, uint64_t start,
                       uint64_t end, bool (*visit)(void *context, uint64_t offset), void *context)
{
    struct failure ignored;
    struct contents old = {}, new = {};
    if (before == after)
        return true;
    bool going = contents_open(&old, reader, before, &ignored) &&
                 contents_open(&new, reader, after, &ignored) && old.size == new.size;
    uint8_t *left = must(malloc(2 * CHUNK_SIZE)), *right = left + CHUNK_SIZE;
    for (size_t chunk = start / CHUNK_SIZE; going && chunk < old.count && chunk * CHUNK_SIZE < end; chunk++) {
        if (hash_equal(old.hashes[chunk], new.hashes[chunk]))
            continue;
        going = contents_read_chunk(&old, chunk, left, &ignored) &&
                contents_read_chunk(&new, chunk, right, &ignored);
        uint64_t base = chunk * CHUNK_SIZE, length = chunk_length(old.size, chunk);
        for (size_t i = start > base ? start - base : 0; going && i < length && base + i < end; i++)
            if (left[i] != right[i]) {
                going = visit(context, base + i - i % WORD);
                i |= WORD - 1;
            }
    }
    free(left);
    contents_close(&old);
    contents_close(&new);
    return going;
}

static bool note_change(void *context, uint64_t)
{
    *(bool *)context = true;
    return false;
}

bool bytes_differ(const struct reader *reader, uint64_t before, uint64_t after, uint64_t start, uint64_t end)
{
    bool differ = false;
    bytes_each_change(reader, before, after, start, end, note_change, &differ);
    return differ;
}

void call_set_input(struct call *call, size_t region, uint64_t blob)
{
    call->inputs->contents[region] = call->regions[region].before = blob;
}

uint64_t call_new_nans(const struct reader *reader, const struct call *call, const struct typed_call *typed)
{
    struct failure ignored;
    struct nan_births births = {};
    uint64_t born = 0;
    if (nans_find(&births, reader, call, typed, &ignored))
        for (size_t i = 0; i < births.changes.count; i++)
            born += births.changes.differences[i].tally.new_nans;
    nan_births_free(&births);
    return born;
}
