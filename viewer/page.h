/* The self-contained HTML page of a capture, with any results of replaying it. */
#ifndef VIEWER_PAGE_H
#define VIEWER_PAGE_H

#include "analysis/choice.h"
#include "analysis/result.h"

struct page;

enum {
    PAGE_DEFAULT_BUDGET = 20 * 1000 * 1000,
    PAGE_LEAST_BUDGET = 500 * 1000,
    PAGE_MOST_BUDGET = 500 * 1000 * 1000
};

/* `choice` has the calls whose data matter most. `budget` is in bytes; 0 for the default. */
struct page *page_open(const char *path, const struct choice *choice, struct typing *typing, uint64_t budget);

/* For the commands that the page gives: the other capture, if its results come from one, and their tolerance.
 */
void page_name_other(struct page *page, const char *path);
void page_name_tolerance(struct page *page, struct tolerance tolerance);

/* Takes all the results of one call, and keeps what it needs of them. */
void page_add_results(struct page *page, const struct result *results, size_t count);

/* An answer of `clcap why`. */
struct explanation {
    uint64_t number; /* of the call, or of the build */
    bool is_build;
    const char *cause, *text;
    const struct findings *findings;
};

void page_add_explanation(struct page *page, const struct explanation *explanation);

/* Writes the page and frees it; the capture is still open. Errors of `out` are the caller's to find. Damage
 * to the capture is no failure, since the page shows what is sound and marks the rest: the result then names
 * some of it, and is otherwise empty. */
struct failure page_finish(struct page *page, FILE *out);

#endif
