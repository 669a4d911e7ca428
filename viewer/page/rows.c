#include "viewer/page/rows.h"

void rows_open(struct rows *rows, const struct choice *choice)
{
    *rows = (struct rows){.launches = json_new_list()};
    uint64_t chosen = choice->selection.count ? choice_next_call(choice, 0) : 0;
    for (uint64_t number = 0; (number = reader_next(choice->reader, RECORD_CALL, number));) {
        APPEND(rows->items, rows->count,
               (struct row){.number = number, .flags = number == chosen ? ROW_CHOSEN : 0});
        rows->chosen += number == chosen;
        if (number == chosen)
            chosen = choice_next_call(choice, chosen);
    }
}

static int by_number(const void *number, const void *row)
{
    double order = *(const double *)number - ((const struct row *)row)->number;
    return (order > 0) - (order < 0);
}

struct row *rows_find(const struct rows *rows, uint64_t number)
{
    return rows->count ? bsearch(&(double){number}, rows->items, rows->count, sizeof *rows->items, by_number)
                       : nullptr;
}

static uint64_t place_of_launch(struct rows *rows, const char *kernel, const Cap__Call *launch)
{
    struct hash key = key_with_text(NO_KEY, kernel);
    key = key_with(key, launch->global_size, launch->n_global_size * sizeof(uint64_t));
    key = key_with(key, launch->local_size, launch->n_local_size * sizeof(uint64_t));
    key = key_with(key, launch->global_offset, launch->n_global_offset * sizeof(uint64_t));
    uint64_t place = json_object_array_length(rows->launches);
    if (memo_find(rows->launch_places, key, &place))
        return place;
    json_object *json = json_add(rows->launches, nullptr, json_new());
    json_add_text(json, "kernel", kernel);
    json_add_sizes(json, "global", launch->global_size, launch->n_global_size);
    json_add_sizes(json, "local", launch->local_size, launch->n_local_size);
    json_add_sizes(json, "offset", launch->global_offset, launch->n_global_offset);
    return memo_add(&rows->launch_places, key, place);
}

void rows_fill(struct rows *rows, struct row *row, const struct call *call)
{
    if (!call) {
        row->launch = place_of_launch(rows, "?", &(Cap__Call)CAP__CALL__INIT);
        row->state = CALL_STATES;
        return;
    }
    row->launch = place_of_launch(rows, call->kernel->name, call->launch);
    row->state = call->state;
    row->queue = call->launch->queue;
    row->start = call->inputs ? call->inputs->time : call->launch->time;
    row->duration = call_duration(call);
    if (call->state == CALL_UNFINISHED || call->state == CALL_REJECTED)
        row_set(row, ROW_BAD | ROW_GROSS);
}

void row_judge(struct row *row, const struct result *result)
{
    static const int gravity[VERDICTS] = {
        [VERDICT_MATCH] = 0,   [VERDICT_RAN] = 1,     [VERDICT_UNSUPPORTED] = 2, [VERDICT_ERROR] = 3,
        [VERDICT_DIFFERS] = 4, [VERDICT_TIMEOUT] = 5, [VERDICT_CRASHED] = 6};
    if (!row->verdict || gravity[result->verdict] > gravity[(int)row->verdict - 1])
        row->verdict = 1 + result->verdict;
    if (result->findings.count)
        row_set(row, ROW_FINDINGS | ROW_GROSS | ROW_BAD);
    else if (result->status == EXIT_FOUND)
        row_set(row, ROW_BAD | (result_is_rounding(result) ? 0 : ROW_GROSS));
}

void rows_store(struct rows *rows, struct store *store, json_object *root)
{
    json_object *list = json_add(root, "states", json_new_list());
    for (enum call_state state = 0; state < CALL_STATES; state++)
        json_add_text(list, nullptr, call_state_name(state));
    json_add_text(list, nullptr, "damaged");
    list = json_add(root, "verdicts", json_new_list());
    for (enum verdict verdict = 0; verdict < VERDICTS; verdict++)
        json_add_text(list, nullptr, verdict_name(verdict));
    json_add(root, "launches", rows->launches);
    json_add(root, "columns", store_table(store, rows->items, rows->count, sizeof *rows->items));
    memo_free(&rows->launch_places);
    free(rows->items);
    *rows = (struct rows){};
}
