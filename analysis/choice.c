#include "analysis/choice.h"

#include "base/must.h"

#include <inttypes.h>

static uint64_t next_in_range(struct reader *reader, enum block_kind kind, const struct term *term,
                              uint64_t after)
{
    uint64_t number = reader_next(reader, kind, after >= term->first ? after : term->first - 1);
    return number <= term->last ? number : 0;
}

static uint64_t next_by_number(const struct choice *choice, enum term_kind kind, uint64_t after)
{
    uint64_t best = 0;
    for (size_t i = 0; i < choice->selection.count; i++) {
        const struct term *term = &choice->selection.terms[i];
        uint64_t number =
            term->kind == kind
                ? next_in_range(choice->reader, kind == TERM_BUILD ? RECORD_BUILD : RECORD_CALL, term, after)
                : 0;
        if (number && (!best || number < best))
            best = number;
    }
    return best;
}

bool choice_names_kernel(const struct selection *selection, struct reader *reader, uint64_t number)
{
    struct failure ignored;
    Cap__Call *call = reader_load(reader, RECORD_CALL, number, &ignored);
    const Cap__Kernel *kernel =
        call ? reader_definition(reader, RECORD_KERNEL, call->kernel, &ignored) : nullptr;
    record_free(call);
    return !kernel || selection_has_kernel(selection, kernel->name);
}

uint64_t choice_next_call(const struct choice *choice, uint64_t after)
{
    if (!choice->selection.count)
        return reader_next(choice->reader, RECORD_CALL, after);
    uint64_t numbered = next_by_number(choice, TERM_RANGE, after);
    if (selection_has(&choice->selection, TERM_NAME))
        while ((after = reader_next(choice->reader, RECORD_CALL, after)) && after != numbered)
            if (choice_names_kernel(&choice->selection, choice->reader, after))
                return after;
    return numbered;
}

uint64_t choice_next_build(const struct choice *choice, uint64_t after)
{
    return next_by_number(choice, TERM_BUILD, after);
}

uint64_t choice_count_calls(const struct choice *choice)
{
    if (!choice->selection.count)
        return reader_count(choice->reader, RECORD_CALL);
    uint64_t count = 0;
    for (uint64_t number = 0; (number = choice_next_call(choice, number));)
        count++;
    return count;
}

static bool check_name(struct reader *reader, struct term *term, struct failure *why)
{
    enum { MOST_LISTED = 12 };
    char *names = nullptr;
    size_t listed = 0;
    for (uint64_t number = 0; (number = reader_next(reader, RECORD_KERNEL, number));) {
        const Cap__Kernel *kernel = reader_definition(reader, RECORD_KERNEL, number, why);
        if (!kernel || selection_has_kernel(&(struct selection){term, 1}, kernel->name)) {
            free(names);
            return true;
        }
        if (!(names && text_has_word(names, kernel->name)) && listed++ <= MOST_LISTED)
            text_append(&names, " ", "%s", listed > MOST_LISTED ? "..." : kernel->name);
    }
    failure_set(why, "no call is of a kernel named '%s'; the capture has %s", term->text,
                names ? names : "none");
    free(names);
    return false;
}

static bool check_term(struct reader *reader, struct term *term, struct failure *why)
{
    if (term->kind == TERM_NAME)
        return check_name(reader, term, why);
    enum block_kind kind = term->kind == TERM_BUILD ? RECORD_BUILD : RECORD_CALL;
    const char *noun = kind == RECORD_BUILD ? "build" : "call";
    uint64_t first = reader_next(reader, kind, 0), last = reader_last(reader, kind),
             count = reader_count(reader, kind);
    if (!count)
        return FAIL(why, "the capture has no %ss", noun);
    if (term->kind == TERM_LAST)
        *term = (struct term){TERM_RANGE, last, last, term->text};
    if (next_in_range(reader, kind, term, 0))
        return true;
    const char *wanted = term->text + (kind == RECORD_BUILD ? strlen("build:") : 0);
    if (count == 1)
        return FAIL(why, "there is no %s %s: the capture has only %s %" PRIu64, noun, wanted, noun, first);
    return FAIL(why, "there is no %s %s: the capture has %s%ss %" PRIu64 " to %" PRIu64, noun, wanted,
                last - first + 1 == count ? "" : "some of ", noun, first, last);
}

bool choice_open(struct choice *choice, struct reader *reader, const char *text, struct failure *why)
{
    *choice = (struct choice){.reader = reader};
    if (text && !selection_parse(&choice->selection, text, why))
        return false;
    bool valid = true;
    for (size_t i = 0; valid && i < choice->selection.count; i++)
        valid = check_term(reader, &choice->selection.terms[i], why);
    if (valid && !choice_next_call(choice, 0) && !choice_next_build(choice, 0))
        valid = text ? FAIL(why, "no call matches '%s'", text) : FAIL(why, "the capture has no calls");
    if (!valid)
        choice_close(choice);
    return valid;
}

void choice_close(struct choice *choice)
{
    selection_free(&choice->selection);
}

bool choice_load_one(struct call *call, const struct choice *choice, const char *text, struct failure *why)
{
    uint64_t first = choice_next_call(choice, 0), second = choice_next_call(choice, first);
    if (!first)
        return FAIL(why, "'%s' is a build, and this needs a call", text);
    if (second)
        return FAIL(why, "'%s' names several calls (%" PRIu64 ", %" PRIu64 ", ...), and this needs one", text,
                    first, second);
    return call_load(call, choice->reader, first, why);
}
