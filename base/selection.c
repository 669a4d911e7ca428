#include "base/selection.h"

#include "base/text.h"
#include "format/array.h"

#include <ctype.h>
#include <fnmatch.h>

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

static bool parse_range(struct term *term, char *text, struct failure *why)
{
    char *dash = strchr(text, '-');
    const char *last = dash ? trim(dash + 1) : nullptr;
    if (dash)
        *dash = '\0';
    term->last = UINT64_MAX;
    if (!parse_count(trim(text), &term->first, why) ||
        (last && *last && !parse_count(last, &term->last, why)))
        return FAIL(why, "'%s' is not a call or a range such as 7, 3-9 or 12- (calls are numbered from 1)",
                    term->text);
    if (!dash)
        term->last = term->first;
    return term->first <= term->last || FAIL(why, "the range '%s' runs backwards", term->text);
}

static bool parse_term(struct term *term, char *text, struct failure *why)
{
    if (!*text)
        return FAIL(why,
                    "the list of calls has an empty item; it takes 7, 3-9, 12- or kernel names, with commas");
    if (isdigit((unsigned char)*text) || *text == '-')
        return parse_range(term, text, why);
    term->kind = !strcmp(text, "last") ? TERM_LAST : text_starts(text, "build:") ? TERM_BUILD : TERM_NAME;
    return term->kind != TERM_BUILD || parse_range(term, text + strlen("build:"), why) ||
           FAIL(why, "'%s' is not a build such as build:2 (builds are numbered from 1)", term->text);
}

bool selection_parse(struct selection *selection, const char *text, struct failure *why)
{
    *selection = (struct selection){};
    char *copy = strdup(text), *rest = copy;
    bool parsed = copy || FAIL_MEMORY(why);
    for (char *item; parsed && (item = strsep(&rest, ","));) {
        item = trim(item);
        struct term term = {.kind = TERM_RANGE, .text = strdup(item)};
        parsed = (term.text || FAIL_MEMORY(why)) && parse_term(&term, item, why) &&
                 (ARRAY_ADD(selection->terms, selection->count, term) || FAIL_MEMORY(why));
        if (!parsed)
            free(term.text);
    }
    free(copy);
    if (!parsed)
        selection_free(selection);
    return parsed;
}

void selection_free(struct selection *selection)
{
    for (size_t i = 0; i < selection->count; i++)
        free(selection->terms[i].text);
    free(selection->terms);
    *selection = (struct selection){};
}

bool selection_has(const struct selection *selection, enum term_kind kind)
{
    for (size_t i = 0; i < selection->count; i++)
        if (selection->terms[i].kind == kind)
            return true;
    return false;
}

bool selection_has_number(const struct selection *selection, uint64_t number)
{
    for (size_t i = 0; i < selection->count; i++) {
        const struct term *term = &selection->terms[i];
        if (term->kind == TERM_RANGE && term->first <= number && number <= term->last)
            return true;
    }
    return false;
}

bool selection_has_kernel(const struct selection *selection, const char *kernel)
{
    for (size_t i = 0; i < selection->count; i++)
        if (selection->terms[i].kind == TERM_NAME && !fnmatch(selection->terms[i].text, kernel, 0))
            return true;
    return false;
}
