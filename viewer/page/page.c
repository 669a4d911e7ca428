/* Shares out the page's budget: bad calls first, then the chosen ones, then the rest. */
#include "viewer/page.h"

#include "viewer/page/document.h"
#include "viewer/page/gallery.h"
#include "viewer/page/history.h"
#include "viewer/page/summary.h"

/* How full the page may become, in percent, by each kind of data. What comes early leaves room for the rest.
 */
enum {
    SHARE_ROUNDING = 45,
    SHARE_PLAIN_CALLS = 60,
    SHARE_BAD_EXACT = 75,
    SHARE_BAD_OVERVIEWS = 85,
    SHARE_RESULTS = 90,
    SHARE_EXACT = 94,
    SHARE_ALL = 98
};

/* How many bytes may be read for each byte of the budget, so that a huge capture does not take minutes. */
enum { WORK_FOR_THE_REST = 16, WORK_FOR_THE_CHOSEN = 400 };

enum { ROW_BYTES = 24, FAIR_SHARES = 4 };

/* A line of the call list, in doubles, which the browser reads as they are; see assets/capture.js. */
struct row {
    double number, launch, state, queue, start, duration;
    double verdict; /* the worst, from 1; 0 if it has none */
    double flags, fidelity;
    double details, results, explanation, portraits; /* records, or 0 */
};
enum row_flag { ROW_BAD = 1, ROW_FINDINGS = 2, ROW_ROUNDING = 4, ROW_CHOSEN = 8, ROW_GROSS = 16 };

struct page {
    char *path;
    const struct choice *choice;
    struct typing *typing;
    uint64_t budget, room; /* the room is what the scripts and the call list leave */
    struct store *store;
    struct catalog catalog;
    struct gallery gallery;
    struct row *rows; /* in order */
    size_t count;
    json_object *launches; /* each kernel name with an NDRange */
    struct memo *launch_places;
    json_object *others; /* the results that belong to no call of this capture */
    uint64_t others_left_out;
    struct failure damage; /* the first thing that could not be read, or "" */
};

static uint64_t share(const struct page *page, unsigned percent)
{
    return page->room / 100 * percent;
}

static bool within(const struct page *page, unsigned percent)
{
    return store_size(page->store) < share(page, percent);
}

static bool has_flag(const struct row *row, unsigned flags)
{
    return (unsigned)row->flags & flags;
}

static void set_flag(struct row *row, unsigned flags)
{
    row->flags = (unsigned)row->flags | flags;
}

static int by_number(const void *number, const void *row)
{
    double order = *(const double *)number - ((const struct row *)row)->number;
    return (order > 0) - (order < 0);
}

static struct row *find_row(const struct page *page, uint64_t number)
{
    return page->count ? bsearch(&(double){number}, page->rows, page->count, sizeof *page->rows, by_number)
                       : NULL;
}

struct page *page_open(const char *path, const struct choice *choice, struct typing *typing, uint64_t budget)
{
    struct reader *reader = choice->reader;
    struct page *page = NEW(struct page);
    *page = (struct page){.path = COPY(path),
                          .choice = choice,
                          .typing = typing,
                          .budget = budget ? budget : PAGE_DEFAULT_BUDGET,
                          .store = store_create(),
                          .launches = json_new_list(),
                          .others = json_new_list()};
    for (uint64_t number = 0; (number = reader_next(reader, RECORD_CALL, number));)
        APPEND(page->rows, page->count, (struct row){.number = number});
    for (uint64_t number = 0; choice->selection.count && (number = choice_next_call(choice, number));)
        if (find_row(page, number))
            set_flag(find_row(page, number), ROW_CHOSEN);
    uint64_t fixed = document_overhead() + page->count * ROW_BYTES;
    page->room = page->budget > fixed ? page->budget - fixed : 0;
    page->catalog = (struct catalog){page->store, reader, NULL, share(page, SHARE_RESULTS)};
    page->gallery = (struct gallery){page->store, reader, NULL, 0, &page->damage};
    return page;
}

static void describe(struct page *page, struct row *row, const struct call *call)
{
    struct typed_call typed;
    if (row->details)
        return;
    typing_apply(page->typing, call, &typed);
    row->details = catalog_call(&page->catalog, call, &typed);
    typed_call_free(&typed);
}

static void portray(struct page *page, struct row *row, const struct result *results, size_t count,
                    struct allowance allowance)
{
    struct call call;
    struct typed_call typed;
    struct failure ignored;
    if (store_size(page->store) >= allowance.overview ||
        !call_load(&call, page->choice->reader, row->number, &ignored))
        return;
    enum fidelity fidelity = FIDELITY_NONE;
    describe(page, row, &call);
    typing_apply(page->typing, &call, &typed);
    row->portraits = gallery_add(&page->gallery, &call, &typed, results, count, allowance, &fidelity);
    row->fidelity = fidelity;
    typed_call_free(&typed);
    call_free(&call);
}

static void judge(struct row *row, const struct result *result)
{
    static const int gravity[VERDICTS + 1] = {[1 + VERDICT_MATCH] = 1,       [1 + VERDICT_RAN] = 2,
                                              [1 + VERDICT_UNSUPPORTED] = 3, [1 + VERDICT_ERROR] = 4,
                                              [1 + VERDICT_DIFFERS] = 5,     [1 + VERDICT_TIMEOUT] = 6,
                                              [1 + VERDICT_CRASHED] = 7};
    if (gravity[1 + result->verdict] > gravity[(int)row->verdict])
        row->verdict = 1 + result->verdict;
    if (result->findings.count)
        set_flag(row, ROW_FINDINGS | ROW_GROSS | ROW_BAD);
    else if (result->status == EXIT_FOUND)
        set_flag(row, ROW_BAD | (result_is_rounding(result) ? ROW_ROUNDING : ROW_GROSS));
}

static void add_other_results(struct page *page, const struct result *results, size_t count)
{
    if (within(page, SHARE_RESULTS))
        json_add_count(page->others, NULL, catalog_results(&page->catalog, results, count, 0));
    else
        page->others_left_out++;
}

void page_add_results(struct page *page, const struct result *results, size_t count)
{
    struct row *row = count && !results->is_build ? find_row(page, results->number) : NULL;
    if (!row) {
        if (count)
            add_other_results(page, results, count);
        return;
    }
    bool has_news = false; /* bytes that the capture does not have */
    for (const struct result *result = results; result < results + count; result++) {
        judge(row, result);
        has_news |= result->comparison.count || result->comparison.tolerated ||
                    (result->verdict == VERDICT_RAN && result->actual.blobs);
    }
    if (within(page, has_flag(row, ROW_BAD) ? SHARE_RESULTS : SHARE_BAD_OVERVIEWS))
        row->results = catalog_results(&page->catalog, results, count, row->results);
    if (row->portraits ? !has_news : !has_news && !has_flag(row, ROW_BAD))
        return;
    bool gross = has_flag(row, ROW_GROSS), bad = has_flag(row, ROW_BAD);
    portray(page, row, results, count,
            (struct allowance){share(page, gross ? SHARE_BAD_EXACT : SHARE_ROUNDING),
                               share(page, gross ? SHARE_BAD_OVERVIEWS
                                           : bad ? SHARE_PLAIN_CALLS
                                                 : SHARE_ROUNDING),
                               bad});
}

void page_add_explanation(struct page *page, uint64_t call, const char *cause, const char *text)
{
    struct row *row = find_row(page, call);
    json_object *json = json_new();
    json_add_text(json, "cause", cause);
    json_add_text(json, "text", text ? text : "");
    uint64_t record = store_record(page->store, json);
    if (!row) {
        json_add_count(page->others, NULL, record);
        return;
    }
    row->explanation = record;
    set_flag(row, !strcmp(cause, "none") || !strcmp(cause, "rounding") || !strcmp(cause, "undecided")
                      ? ROW_CHOSEN
                      : ROW_BAD | ROW_GROSS);
}

/* `call` is NULL if it could not be read. */
static uint64_t place_of_launch(struct page *page, const struct call *call)
{
    static const Cap__Call none = CAP__CALL__INIT;
    const Cap__Call *launch = call ? call->launch : &none;
    const char *kernel = call ? call->kernel->name : "?";
    struct hash key = key_with_text(NO_KEY, kernel);
    key = key_with(key, launch->global_size, launch->n_global_size * sizeof(uint64_t));
    key = key_with(key, launch->local_size, launch->n_local_size * sizeof(uint64_t));
    key = key_with(key, launch->global_offset, launch->n_global_offset * sizeof(uint64_t));
    uint64_t place = json_object_array_length(page->launches);
    if (memo_find(page->launch_places, key, &place))
        return place;
    json_object *json = json_add(page->launches, NULL, json_new());
    json_add_text(json, "kernel", kernel);
    json_add_sizes(json, "global", launch->global_size, launch->n_global_size);
    json_add_sizes(json, "local", launch->local_size, launch->n_local_size);
    json_add_sizes(json, "offset", launch->global_offset, launch->n_global_offset);
    return memo_add(&page->launch_places, key, place);
}

static void list_call(struct page *page, struct row *row, struct page_history *history)
{
    struct call call;
    struct failure why;
    bool loaded = call_load(&call, page->choice->reader, row->number, &why);
    row->launch = place_of_launch(page, loaded ? &call : NULL);
    row->state = loaded ? call.state : CALL_STATES;
    if (!loaded) {
        page->damage = *page->damage.text ? page->damage : why;
        return;
    }
    row->queue = call.launch->queue;
    row->start = call.inputs ? call.inputs->time : call.launch->time;
    row->duration = call_duration(&call);
    if (call.state == CALL_UNFINISHED || call.state == CALL_REJECTED)
        set_flag(row, ROW_BAD | ROW_GROSS);
    page_history_add_call(history, page->choice->reader, &call);
    call_free(&call);
}

static void describe_rest(struct page *page, unsigned percent)
{
    for (struct row *row = page->rows; row < page->rows + page->count && within(page, percent); row++) {
        struct call call;
        struct failure ignored;
        if (!row->details && call_load(&call, page->choice->reader, row->number, &ignored)) {
            describe(page, row, &call);
            call_free(&call);
        }
    }
}

/* A call's exact data may take a few times its fair share of the room that is left, so that the first calls
 * do not take it all. With no flags, it is all calls' turn. */
static void portray_all(struct page *page, unsigned flags, unsigned exact, unsigned overviews)
{
    size_t left = 0;
    for (const struct row *row = page->rows; row < page->rows + page->count; row++)
        left += !row->portraits && (!flags || has_flag(row, flags));
    bool all_fits = 2 * reader_condition(page->choice->reader)->size + store_size(page->store) < page->room;
    uint64_t work = page->gallery.work, rate = flags ? WORK_FOR_THE_CHOSEN : WORK_FOR_THE_REST;
    uint64_t worth = page->budget > PAGE_DEFAULT_BUDGET ? page->budget : PAGE_DEFAULT_BUDGET;
    for (struct row *row = page->rows; left && (page->gallery.work - work) / rate < worth; row++) {
        if (row->portraits || (flags && !has_flag(row, flags)))
            continue;
        uint64_t used = store_size(page->store), limit = share(page, exact);
        if (!flags && !all_fits && left > FAIR_SHARES && used < limit)
            limit = used + (limit - used) / left * FAIR_SHARES;
        portray(page, row, NULL, 0, (struct allowance){limit, share(page, overviews), flags != 0});
        left--;
    }
}

static json_object *make_root(struct page *page)
{
    json_object *root = json_new(), *list = json_add(root, "states", json_new_list());
    for (enum call_state state = 0; state <= CALL_STATES; state++)
        json_add_text(list, NULL, state < CALL_STATES ? call_state_name(state) : "damaged");
    list = json_add(root, "verdicts", json_new_list());
    for (enum verdict verdict = 0; verdict < VERDICTS; verdict++)
        json_add_text(list, NULL, verdict_name(verdict));
    json_add_count(root, "budget", page->budget);
    json_add(root, "launches", page->launches);
    json_add(root, "others", page->others);
    json_add_count(root, "othersLeftOut", page->others_left_out);
    return root;
}

bool page_finish(struct page *page, FILE *out, struct failure *why)
{
    struct page_history history = {0};
    for (size_t i = 0; i < page->count; i++)
        list_call(page, &page->rows[i], &history);
    portray_all(page, ROW_BAD, SHARE_BAD_EXACT, SHARE_BAD_OVERVIEWS);
    portray_all(page, ROW_CHOSEN, SHARE_BAD_OVERVIEWS, SHARE_RESULTS);
    json_object *root = make_root(page);
    json_add_count(root, "history",
                   page_history_store(&history, page->choice->reader, page->store, share(page, SHARE_EXACT)));
    describe_rest(page, SHARE_ALL);
    page->catalog.limit = share(page, SHARE_ALL);
    summary_add(root, page->path, &page->catalog);
    portray_all(page, 0, SHARE_EXACT, SHARE_ALL);
    json_add(root, "columns", store_table(page->store, page->rows, page->count, sizeof *page->rows));
    store_write(page->store, root, out);
    *why = page->damage;
    memo_free(&page->launch_places);
    memo_free(&page->catalog.known);
    memo_free(&page->gallery.portraits);
    store_free(page->store);
    free(page->rows);
    free(page->path);
    free(page);
    return true;
}
