/* Shares out the page's budget: bad calls first, then the chosen ones, then the rest. */
#include "viewer/page.h"

#include "viewer/page/document.h"
#include "viewer/page/gallery.h"
#include "viewer/page/history.h"
#include "viewer/page/rows.h"
#include "viewer/page/summary.h"
#include "viewer/progress.h"

/* How full the page may become, in percent, by exact data and by overviews. Results come as they are made, so
 * what comes early must leave room for what may matter more. */
struct shares {
    unsigned exact, overviews;
};
static const struct shares FOR_TOLERATED = {30, 35}, FOR_ROUNDING = {45, 55}, FOR_BAD = {70, 85},
                           FOR_CHOSEN = {88, 92}, FOR_THE_REST = {94, 98};
enum { SHARE_GOOD_RESULTS = 60, SHARE_RESULTS = 92, SHARE_HISTORY = 95, SHARE_ALL = 98 };

/* How many bytes may be read for each byte of the budget, so that a huge capture does not take minutes. */
enum { WORK_FOR_THE_REST = 48, WORK_FOR_THE_CHOSEN = 400 };

enum { ROW_BYTES = 24, FAIR_SHARES = 4, MOST_MISSES = 8 };

struct page {
    char *path, *other_path;
    struct tolerance tolerance;
    bool edited; /* its results are not of the calls as they were recorded */
    struct reader *reader;
    struct typing *typing;
    uint64_t budget, room; /* the room is what the scripts and the call list leave */
    struct store *store;
    struct catalog catalog;
    struct gallery gallery;
    struct rows rows;
    json_object *others; /* the results that belong to no call of this capture */
    uint64_t others_left_out, others_bad;
    struct failure damage; /* something that could not be read, or "" */
};

static uint64_t share(const struct page *page, unsigned percent)
{
    return page->room / 100 * percent;
}

static bool within(const struct page *page, unsigned percent)
{
    return store_size(page->store) < share(page, percent);
}

static struct allowance allowance_of(const struct page *page, struct shares shares, bool close_up)
{
    return (struct allowance){share(page, shares.exact), share(page, shares.overviews), close_up};
}

struct page *page_open(const char *path, const struct choice *choice, struct typing *typing, uint64_t budget)
{
    struct page *page = NEW(struct page);
    *page = (struct page){.path = COPY(path),
                          .reader = choice->reader,
                          .typing = typing,
                          .budget = budget ? budget : PAGE_DEFAULT_BUDGET,
                          .store = store_create(),
                          .others = json_new_list()};
    rows_open(&page->rows, choice);
    uint64_t fixed = document_overhead() + page->rows.count * ROW_BYTES;
    page->room = page->budget > fixed ? page->budget - fixed : 0;
    page->catalog = (struct catalog){page->store, page->reader, nullptr, share(page, SHARE_RESULTS)};
    page->gallery =
        (struct gallery){.studio = {.store = page->store, .damage = &page->damage}, .reader = page->reader};
    return page;
}

void page_name_other(struct page *page, const char *path)
{
    page->other_path = COPY(path);
}

void page_name_tolerance(struct page *page, struct tolerance tolerance)
{
    page->tolerance = tolerance;
}

/* Stores a call's details; with an allowance, also its memory. */
static void describe(struct page *page, struct row *row, const struct allowance *allowance,
                     const struct result *results, size_t count)
{
    struct call call;
    struct typed_call typed;
    if ((allowance && store_size(page->store) >= allowance->overview) ||
        !call_load(&call, page->reader, row->number, &page->damage))
        return;
    typing_apply(page->typing, &call, &typed);
    if (!row->details)
        row->details = catalog_call(&page->catalog, &call, &typed);
    if (allowance) {
        enum fidelity fidelity = FIDELITY_NONE;
        row->portraits = gallery_add(&page->gallery, &call, &typed, results, count, *allowance, &fidelity);
        row->fidelity = fidelity && !count && row_has(row, ROW_NEWS) ? FIDELITY_REDUCED : fidelity;
    }
    typed_call_free(&typed);
    call_free(&call);
}

static void add_other_results(struct page *page, const struct result *results, size_t count)
{
    struct row judged = {};
    for (size_t i = 0; i < count; i++)
        row_judge(&judged, &results[i]);
    page->others_bad += row_has(&judged, ROW_BAD);
    if (within(page, SHARE_RESULTS))
        json_add_count(page->others, nullptr, catalog_results(&page->catalog, results, count, 0));
    else
        page->others_left_out++;
}

void page_add_results(struct page *page, const struct result *results, size_t count)
{
    if (!count)
        return;
    page->edited |= results->edited;
    struct row *row = results->is_build ? nullptr : rows_find(&page->rows, results->number);
    if (!row) {
        add_other_results(page, results, count);
        return;
    }
    bool has_news = false;
    for (const struct result *result = results; result < results + count; result++) {
        row_judge(row, result);
        has_news |= result->comparison.count || result->comparison.tolerated ||
                    (result->verdict == VERDICT_RAN && result->actual.blobs);
    }
    row_set(row, has_news ? ROW_NEWS : 0);
    bool bad = row_has(row, ROW_BAD);
    if (within(page, bad ? SHARE_RESULTS : SHARE_GOOD_RESULTS))
        row->results = catalog_results(&page->catalog, results, count, row->results);
    /* A call that was chosen alone has no rival for the room. */
    struct shares shares = page->rows.chosen == 1 && row_has(row, ROW_CHOSEN) ? FOR_CHOSEN
                           : row_has(row, ROW_GROSS)                          ? FOR_BAD
                           : bad                                              ? FOR_ROUNDING
                                                                              : FOR_TOLERATED;
    struct allowance allowance = allowance_of(page, shares, bad);
    if (has_news || (bad && !row->portraits))
        describe(page, row, &allowance, results, count);
}

void page_add_explanation(struct page *page, const struct explanation *explanation)
{
    const char *cause = explanation->cause;
    struct row *row = explanation->is_build ? nullptr : rows_find(&page->rows, explanation->number);
    bool undecided = !strcmp(cause, "undecided"),
         blames = !undecided && strcmp(cause, "none") != 0 && strcmp(cause, "rounding") != 0;
    json_object *json = json_new();
    json_add_text(json, "cause", cause);
    json_add_text(json, "text", explanation->text);
    json_add_count(json, "build", explanation->is_build ? explanation->number : 0);
    catalog_place_findings(json_add(json, "findings", json_of_findings(explanation->findings)),
                           explanation->findings);
    uint64_t record = store_record(page->store, json);
    if (row) {
        row->explanation = record;
        row_set(row,
                blames ? ROW_BAD | ROW_GROSS | ROW_BLAMED : ROW_CHOSEN | (undecided ? ROW_UNDECIDED : 0));
    } else {
        json_add_count(page->others, nullptr, record);
        page->others_bad += blames;
    }
}

static void list_calls(struct page *page, struct page_history *history)
{
    for (size_t i = 0; i < page->rows.count; i++) {
        struct row *row = &page->rows.items[i];
        struct call call;
        progress_show("page: listing calls", i, page->rows.count);
        bool loaded = call_load(&call, page->reader, row->number, &page->damage);
        rows_fill(&page->rows, row, loaded ? &call : nullptr);
        if (loaded) {
            page_history_add_call(history, page->reader, &call);
            call_free(&call);
        }
    }
}

static bool awaits(const struct row *row, unsigned flags)
{
    return !row->portraits && (!flags || row_has(row, flags));
}

/* With no flags, it is the turn of all the rest. Their exact data may take only a few times a fair share of
 * the room that is left, so that the first calls do not take it all. */
static void portray_all(struct page *page, unsigned flags, struct shares shares)
{
    size_t left = 0, misses = 0;
    for (size_t i = 0; i < page->rows.count; i++)
        left += awaits(&page->rows.items[i], flags);
    bool all_fits = 2 * reader_condition(page->reader)->size + store_size(page->store) < page->room;
    uint64_t rate = flags ? WORK_FOR_THE_CHOSEN : WORK_FOR_THE_REST,
             most_work = page->gallery.work +
                         rate * (page->budget > PAGE_DEFAULT_BUDGET ? page->budget : PAGE_DEFAULT_BUDGET);
    for (struct row *row = page->rows.items; left && misses < MOST_MISSES && page->gallery.work < most_work;
         row++) {
        if (!awaits(row, flags))
            continue;
        struct allowance allowance = allowance_of(page, shares, flags != 0);
        uint64_t used = store_size(page->store);
        if (!flags && !all_fits && left > FAIR_SHARES && used < allowance.exact)
            allowance.exact = used + (allowance.exact - used) / left * FAIR_SHARES;
        progress_show("page: adding memory", row - page->rows.items, page->rows.count);
        describe(page, row, &allowance, nullptr, 0);
        misses += row->portraits && !row->fidelity && !within(page, shares.exact);
        left--;
    }
}

static void page_free(struct page *page)
{
    memo_free(&page->catalog.known);
    gallery_close(&page->gallery);
    store_free(page->store);
    free(page->other_path);
    free(page->path);
    free(page);
}

struct failure page_finish(struct page *page, FILE *out)
{
    struct page_history history = {};
    json_object *root = json_new();
    list_calls(page, &history);
    portray_all(page, ROW_BAD, FOR_BAD);
    portray_all(page, ROW_CHOSEN, FOR_CHOSEN);
    json_add_count(root, "history",
                   page_history_store(&history, page->reader, page->store, share(page, SHARE_HISTORY)));
    page->catalog.limit = share(page, SHARE_ALL);
    for (size_t i = 0; i < page->rows.count && within(page, SHARE_ALL); i++) {
        progress_show("page: describing calls", i, page->rows.count);
        if (!page->rows.items[i].details)
            describe(page, &page->rows.items[i], nullptr, nullptr, 0);
    }
    summary_add(root, page->path, page->other_path, &page->catalog);
    summary_add_options(root, page->typing, &page->tolerance);
    portray_all(page, 0, FOR_THE_REST);
    json_add_flag(root, "edited", page->edited);
    json_add_count(root, "budget", page->budget);
    json_add(root, "others", page->others);
    json_add_count(root, "othersBad", page->others_bad);
    json_add_count(root, "othersLeftOut", page->others_left_out);
    uint64_t urgent = store_mark(page->store);
    rows_store(&page->rows, page->store, root);
    progress_end();
    store_write(page->store, root, urgent, out);
    struct failure damage = page->damage;
    page_free(page);
    return damage;
}
