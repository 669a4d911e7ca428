/* CALLS is either refused with a reason, or gives terms that select what they say. */
#include "base/selection.h"

#include "base/must.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = must(strndup((const char *)data, size));
    struct selection selection;
    struct failure why = {""};
    bool parsed = selection_parse(&selection, text, &why);
    free(text);
    if (parsed ? !selection.count : !*why.text)
        abort();
    if (!parsed)
        return 0;
    for (const struct term *term = selection.terms; term < selection.terms + selection.count; term++)
        if (term->kind == TERM_RANGE && !(term->first && selection_has_number(&selection, term->first) &&
                                          selection_has_number(&selection, term->last)))
            abort();
    selection_has_kernel(&selection, "kernel");
    selection_free(&selection);
    return 0;
}
