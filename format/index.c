#include "format/index.h"

#include "format/array.h"
#include "format/scan.h"

/* An index with larger pages would be slow to use, and is replaced by a scan. */
enum { LARGEST_PAGE = 16384 };

void index_close(struct index *index)
{
    for (size_t kind = 0; kind < RECORD_KINDS_END; kind++) {
        for (size_t i = 0; i < PAGES_AT_HAND; i++)
            free(index->loaded[kind][i].entries);
        if (!index->borrowed) {
            free(index->shelves[kind].pages);
            free(index->shelves[kind].scanned);
        }
    }
    *index = (struct index){.reader = index->reader, .condition = index->condition};
}

static bool note_block(void *context, uint64_t offset, const struct block_header *header)
{
    if (!record_descriptor(block_kind(header)) || !block_number(header))
        return true;
    struct shelf *shelf = &((struct index *)context)->shelves[block_kind(header)];
    shelf->count++;
    shelf->last = block_number(header) > shelf->last ? block_number(header) : shelf->last;
    return ARRAY_ADD(shelf->scanned, shelf->scanned_count,
                     (struct index_entry){block_number(header), offset});
}

static bool scan_from(struct index *index, uint64_t start)
{
    if (!scan_blocks(index->reader, start, index->condition, note_block, index)) {
        index_close(index);
        return false;
    }
    for (struct shelf *shelf = index->shelves; shelf < index->shelves + RECORD_KINDS_END; shelf++)
        index_entries_sort(shelf->scanned, shelf->scanned_count);
    return true;
}

static bool rebuild(struct index *index)
{
    index_close(index);
    return scan_from(index, sizeof(struct file_header));
}

static bool shelve_pages(struct index *index, const struct index_page *pages, size_t count)
{
    uint64_t entries = 0;
    for (const struct index_page *page = pages; page < pages + count; page++) {
        if (!record_descriptor(page->kind))
            continue;
        struct shelf *shelf = &index->shelves[page->kind];
        entries += page->count;
        shelf->count += page->count;
        shelf->last = page->last > shelf->last ? page->last : shelf->last;
        if (!page->count || page->count > LARGEST_PAGE || !page->first || page->last > RECORD_NUMBER_LIMIT ||
            entries >= index->condition->size / sizeof(struct block_header) ||
            !ARRAY_ADD(shelf->pages, shelf->page_count, (struct shelved_page){*page, 0}))
            return false;
    }
    return true;
}

/* Returns where the end block at `offset` ends, or 0 if there is no sound one. */
static uint64_t read_directory(struct index *index, uint64_t offset)
{
    struct block_header header;
    struct failure ignored;
    struct index_page *pages = reader_block(index->reader, offset, &header, &ignored);
    bool sound = pages && block_kind(&header) == BLOCK_END &&
                 offset + sizeof header + header.length <= index->condition->size &&
                 header.length % sizeof *pages == sizeof offset &&
                 shelve_pages(index, pages, header.length / sizeof *pages);
    index->condition->sealed = sound && block_number(&header) != END_INTERIM;
    free(pages);
    if (!sound)
        index_close(index);
    return sound ? offset + sizeof header + header.length : 0;
}

static int by_last(const void *left, const void *right)
{
    const struct shelved_page *a = left, *b = right;
    return (a->page.last > b->page.last) - (a->page.last < b->page.last);
}

/* Pages overlap a little, since calls end out of order. False if a seek might need more than are at hand. */
static bool order_pages(struct shelf *shelf)
{
    if (shelf->page_count)
        qsort(shelf->pages, shelf->page_count, sizeof *shelf->pages, by_last);
    uint64_t floor = UINT64_MAX;
    for (size_t i = shelf->page_count; i-- > 0;) {
        struct shelved_page *own = &shelf->pages[i];
        own->floor = floor = own->page.first < floor ? own->page.first : floor;
        if (i + PAGES_AT_HAND < shelf->page_count && own[PAGES_AT_HAND].floor <= own->page.last)
            return false;
    }
    return true;
}

bool index_open(struct index *index, const struct reader *reader, struct condition *condition)
{
    *index = (struct index){.reader = reader, .condition = condition};
    uint64_t offset = scan_for_last_end(reader, condition->size),
             indexed = offset ? read_directory(index, offset) : 0;
    condition->sealed &= indexed == condition->size;
    for (size_t kind = 0; indexed && kind < RECORD_KINDS_END; kind++)
        if (!order_pages(&index->shelves[kind]))
            indexed = 0;
    return indexed ? scan_from(index, indexed) : rebuild(index);
}

void index_borrow(struct index *index, const struct index *original, const struct reader *reader,
                  struct condition *condition)
{
    *index = (struct index){.reader = reader, .condition = condition, .borrowed = true};
    memcpy(index->shelves, original->shelves, sizeof index->shelves);
}

static bool load_page(const struct reader *reader, const struct index_page *page, struct loaded_page *loaded)
{
    struct block_header header;
    struct failure ignored;
    free(loaded->entries);
    struct index_entry *entries = loaded->entries = reader_block(reader, page->offset, &header, &ignored);
    bool sound = entries && block_kind(&header) == BLOCK_INDEX && block_number(&header) == page->kind &&
                 header.length == page->count * sizeof *entries && entries[0].number == page->first &&
                 entries[page->count - 1].number == page->last;
    for (size_t i = 1; sound && i < page->count; i++)
        sound = entries[i - 1].number < entries[i].number;
    loaded->page = sound ? page : nullptr;
    return sound;
}

/* Makes `best` the first entry at or above `number`, if that is an improvement. */
static void seek_among(const struct index_entry *entries, size_t count, uint64_t number,
                       struct index_entry *best)
{
    if (!count || entries[count - 1].number < number)
        return;
    /* Numbers usually have no gaps. */
    size_t guess = number - entries->number, low = 0, high = count - 1;
    if (guess < count && entries[guess].number == number)
        low = high = guess;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (entries[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    if (!best->number || entries[low].number < best->number)
        *best = entries[low];
}

static size_t first_page_reaching(const struct shelf *shelf, uint64_t number)
{
    size_t low = 0, high = shelf->page_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (shelf->pages[middle].page.last < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct index_entry index_seek(struct index *index, enum block_kind kind, uint64_t number)
{
    const struct shelf *shelf = &index->shelves[kind];
    struct index_entry best = {};
    for (size_t i = first_page_reaching(shelf, number); i < shelf->page_count; i++) {
        if (best.number && (best.number == number || shelf->pages[i].floor >= best.number))
            break;
        const struct index_page *page = &shelf->pages[i].page;
        struct loaded_page *loaded = &index->loaded[kind][i % PAGES_AT_HAND];
        if (loaded->page != page && !load_page(index->reader, page, loaded)) {
            index->condition->sealed = false;
            return rebuild(index) ? index_seek(index, kind, number) : (struct index_entry){};
        }
        seek_among(loaded->entries, page->count, number, &best);
    }
    seek_among(shelf->scanned, shelf->scanned_count, number, &best);
    return best;
}
