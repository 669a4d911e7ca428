/* The page's list of calls, which has every call however small the budget. */
#ifndef VIEWER_PAGE_ROWS_H
#define VIEWER_PAGE_ROWS_H

#include "analysis/choice.h"
#include "viewer/page/store.h"

/* In doubles, which the browser reads as they are; see assets/capture.js. */
struct row {
    double number, launch, state, queue, start, duration;
    double verdict; /* the worst, from 1; 0 if it has none */
    double flags, fidelity;
    double details, results, explanation, portraits; /* records, or 0 */
};

enum row_flag {
    ROW_BAD = 1,
    ROW_FINDINGS = 2,
    ROW_NEWS = 4, /* a result has bytes that the capture does not */
    ROW_CHOSEN = 8,
    ROW_GROSS = 16,  /* bad by more than rounding */
    ROW_BLAMED = 32, /* by its explanation */
    ROW_UNDECIDED = 64,
};

struct rows {
    struct row *items; /* in order */
    size_t count, chosen;
    json_object *launches; /* each kernel name with an NDRange */
    struct memo *launch_places;
};

/* The rows have only their numbers and ROW_CHOSEN at first. */
void rows_open(struct rows *rows, const struct choice *choice);

/* Null if the capture has no such call. */
struct row *rows_find(const struct rows *rows, uint64_t number);

/* `call` is null if it could not be read. */
void rows_fill(struct rows *rows, struct row *row, const struct call *call);

void row_judge(struct row *row, const struct result *result);

/* Adds them to the page's root object, and frees them. */
void rows_store(struct rows *rows, struct store *store, json_object *root);

static inline bool row_has(const struct row *row, unsigned flags)
{
    return (unsigned)row->flags & flags;
}

static inline void row_set(struct row *row, unsigned flags)
{
    row->flags = (unsigned)row->flags | flags;
}

#endif
