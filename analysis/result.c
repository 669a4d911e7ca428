#include "analysis/result.h"

#include "format/contents.h"

#include <stdarg.h>

void result_conclude(struct result *result, enum verdict verdict, const char *format, ...)
{
    result->verdict = verdict;
    result->status = verdict_status(verdict);
    if (!format)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *reason = must_format_list(format, arguments);
    va_end(arguments);
    free(result->reason);
    result->reason = reason;
}

const struct typed_call *lazy_types_get(struct lazy_types *types)
{
    if (types->typed.arguments)
        return &types->typed;
    typing_apply(types->typing, types->call, &types->typed);
    if (types->partner)
        typed_call_reconcile(&types->typed, lazy_types_get(types->partner), types->call->launch->n_arguments);
    return &types->typed;
}

void result_compare(struct result *result, struct lazy_types *types, struct version expected,
                    struct version actual, const struct tolerance *tolerance)
{
    struct failure why;
    bool identical = false;
    result->expected = expected;
    result->actual = actual;
    comparison_free(&result->comparison);
    if (!versions_identical(types->call, expected, actual, &identical, &why) ||
        (!identical &&
         !compare_versions(&result->comparison, types->call, result->typed = lazy_types_get(types), expected,
                           actual, tolerance, &why)))
        result_conclude(result, VERDICT_ERROR, "not compared: %s", why.text);
    else
        result_conclude(result, result->comparison.count ? VERDICT_DIFFERS : VERDICT_MATCH, nullptr);
}

bool result_is_rounding(const struct result *result)
{
    return result->verdict == VERDICT_DIFFERS && result->comparison.count && !result->reason &&
           comparison_is_rounding(&result->comparison);
}

bool recording_is_idle(const struct reader *reader, const struct call *call)
{
    struct failure ignored;
    struct blob_prefix before, after;
    for (const struct call_region *region = call->regions; region < call->regions + call->region_count;
         region++)
        if (!contents_peek(reader, region->before, &before, &ignored) ||
            !contents_peek(reader, region->after, &after, &ignored) || !hash_equal(before.hash, after.hash))
            return false;
    return call->state == CALL_COMPLETE;
}

void result_free(struct result *result)
{
    free(result->reason);
    free(result->note);
    free(result->log);
    free(result->printed);
    free(result->peers);
    free(result->coverage);
    comparison_free(&result->comparison);
    findings_free(&result->findings);
    *result = (struct result){};
}
