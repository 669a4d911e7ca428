#include "analysis/overlaps.h"

static bool clash(const Cap__Argument *a, const Cap__Argument *b)
{
    return argument_has_memory(a) && argument_has_memory(b) && a->kind != CAP__ARGUMENT__KIND__POINTER &&
           a->region == b->region && a->offset < b->offset + b->size && b->offset < a->offset + a->size &&
           (a->offset != b->offset || a->size != b->size || a->lone_part != b->lone_part);
}

static bool was_written(const struct call *call, size_t region, const struct comparison *comparison)
{
    bool written = call->regions[region].before != call->regions[region].after;
    for (size_t i = 0; i < comparison->count; i++)
        written |= comparison->differences[i].extent.region == region;
    return written;
}

/* With a `comparison`, only in memory that the recording or the other run wrote. */
static bool find_clash(const struct call *call, const struct comparison *comparison, size_t *first,
                       size_t *second)
{
    Cap__Argument **arguments = call->launch->arguments;
    for (*second = 0; *second < call->launch->n_arguments; ++*second)
        for (*first = 0; *first < *second; ++*first)
            if (clash(arguments[*first], arguments[*second]) &&
                (!comparison || was_written(call, arguments[*first]->region, comparison)))
                return true;
    return false;
}

bool call_has_overlaps(const struct call *call)
{
    return find_clash(call, nullptr, &(size_t){0}, &(size_t){0});
}

char *overlaps_remark(struct lazy_types *types, const struct comparison *comparison)
{
    size_t first = 0, second = 0;
    if (!find_clash(types->call, comparison, &first, &second))
        return nullptr;
    const struct typed_call *typed = lazy_types_get(types);
    char *remark = COPY(argument_label(typed, first));
    text_append(&remark, " and ",
                "%s are different objects on the same memory, so OpenCL leaves writes to it undefined",
                argument_label(typed, second));
    return remark;
}

void overlaps_note(struct result *result, struct lazy_types *types)
{
    char *remark = result->verdict == VERDICT_DIFFERS ? overlaps_remark(types, &result->comparison) : nullptr;
    if (remark)
        text_append(&result->note, "; ", "%s", remark);
    free(remark);
}
