#include "format/index.h"

#include "format/array.h"
#include "format/scan.h"

void index_close(struct index *index)
{
    for (size_t kind = 0; kind < COUNT(index->shelves); kind++) {
        struct shelf *shelf = &index->shelves[kind];
        for (size_t i = 0; i < shelf->count; i++)
            free(shelf->pages[i].entries);
        free(shelf->pages);
        *shelf = (struct shelf){0};
    }
}

static bool note_block(void *context, uint64_t offset, const struct block_header *header)
{
    if (!record_descriptor(block_kind(header)) || !block_number(header))
        return true;
    struct shelf *shelf = &((struct index *)context)->shelves[block_kind(header)];
    if (!shelf->count && !ARRAY_ADD(shelf->pages, shelf->count, (struct loaded_page){0}))
        return false;
    struct loaded_page *only = shelf->pages;
    return ARRAY_ADD(only->entries, only->page.count, (struct index_entry){block_number(header), offset});
}

static bool rebuild(struct index *index)
{
    index_close(index);
    index->condition->sealed = false;
    if (!scan_blocks(index->reader, index->condition, note_block, index)) {
        index_close(index);
        return false;
    }
    for (size_t kind = 0; kind < COUNT(index->shelves); kind++) {
        struct loaded_page *only = index->shelves[kind].pages;
        if (only) {
            index_entries_sort(only->entries, only->page.count);
            only->page.first = only->entries[0].number;
            only->page.last = only->entries[only->page.count - 1].number;
        }
    }
    return true;
}

static bool read_directory(struct index *index)
{
    uint64_t size = index->condition->size, offset = 0;
    struct block_header header;
    struct failure ignored;
    if (reader_bytes(index->reader, size - sizeof offset, &offset, sizeof offset) != sizeof offset ||
        offset >= size)
        return false;
    struct index_page *pages = reader_block(index->reader, offset, &header, &ignored);
    bool sound = pages && block_kind(&header) == BLOCK_END &&
                 offset + sizeof header + header.length == size &&
                 header.length % sizeof *pages == sizeof offset;
    uint64_t entries = 0;
    for (size_t i = 0; sound && i < header.length / sizeof *pages; i++) {
        if (!record_descriptor(pages[i].kind))
            continue;
        struct shelf *shelf = &index->shelves[pages[i].kind];
        entries += pages[i].count;
        sound = pages[i].count && pages[i].first && pages[i].last <= RECORD_NUMBER_LIMIT &&
                entries < size / sizeof header &&
                ARRAY_ADD(shelf->pages, shelf->count, (struct loaded_page){pages[i], NULL});
    }
    free(pages);
    return sound;
}

bool index_open(struct index *index, const struct reader *reader, struct condition *condition)
{
    *index = (struct index){.reader = reader, .condition = condition};
    condition->sealed = read_directory(index);
    return condition->sealed || rebuild(index);
}

static bool load_page(const struct index *index, struct loaded_page *loaded)
{
    const struct index_page *page = &loaded->page;
    struct block_header header;
    struct failure ignored;
    struct index_entry *entries = reader_block(index->reader, page->offset, &header, &ignored);
    bool sound = entries && block_kind(&header) == BLOCK_INDEX && block_number(&header) == page->kind &&
                 header.length == page->count * sizeof *entries && entries[0].number == page->first &&
                 entries[page->count - 1].number == page->last;
    for (size_t i = 1; sound && i < page->count; i++)
        sound = entries[i - 1].number < entries[i].number;
    if (sound)
        loaded->entries = entries;
    else
        free(entries);
    return sound;
}

/* `number` is at most the page's last. */
static struct index_entry seek_in_page(const struct loaded_page *loaded, uint64_t number)
{
    size_t low = 0, high = loaded->page.count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (loaded->entries[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return loaded->entries[low];
}

struct index_entry index_seek(struct index *index, enum block_kind kind, uint64_t number)
{
    struct shelf *shelf = &index->shelves[kind];
    struct index_entry best = {0};
    /* Pages overlap a little, since calls end out of order; the one used last is the likeliest. */
    for (size_t step = 0, start = shelf->recent; step < shelf->count && best.number != number; step++) {
        size_t place = (start + step) % shelf->count;
        struct loaded_page *loaded = &shelf->pages[place];
        if (loaded->page.last < number || (best.number && loaded->page.first >= best.number))
            continue;
        if (!loaded->entries && !load_page(index, loaded))
            return rebuild(index) ? index_seek(index, kind, number) : (struct index_entry){0};
        struct index_entry entry = seek_in_page(loaded, number);
        if (!best.number || entry.number < best.number) {
            best = entry;
            shelf->recent = place;
        }
    }
    return best;
}
