/* CALLS: 7, 3-9, 12-, a kernel name or glob, last, build:N, and lists of these with commas. */
#ifndef BASE_SELECTION_H
#define BASE_SELECTION_H

#include "format/failure.h"

#include <stddef.h>
#include <stdint.h>

struct selection {
    struct term {
        enum term_kind { TERM_RANGE, TERM_NAME, TERM_LAST, TERM_BUILD } kind;
        uint64_t first, last;
        char *text; /* as typed */
    } *terms;
    size_t count;
};

/* On failure there is nothing to free. */
bool selection_parse(struct selection *selection, const char *text, struct failure *why);
void selection_free(struct selection *selection);

/* Whether a term of a kind is there. */
bool selection_has(const struct selection *selection, enum term_kind kind);

/* Whether a range holds the number. */
bool selection_has_number(const struct selection *selection, uint64_t number);

/* Whether a name or glob matches. */
bool selection_has_kernel(const struct selection *selection, const char *kernel);

#endif
