#include "analysis/nans.h"

#include "base/must.h"

#include <math.h>

static bool value_has_some(const Type__Type *type, const uint8_t *bytes)
{
    for (size_t f = 0; f < type->n_fields; f++) {
        const Type__Field *field = type->fields[f];
        for (uint64_t i = 0; i < field->count; i++)
            if (!isfinite(value_real(
                    value_load(field->scalar, bytes + field->offset + i * scalar_size(field->scalar)))))
                return true;
    }
    return false;
}

static bool find_inheritance(struct nan_births *births, const struct reader *reader, const struct call *call,
                             const struct typed_call *typed, struct failure *why)
{
    for (size_t i = 0; !births->inherited_from && i < call->launch->n_arguments; i++) {
        const Cap__Argument *argument = call->launch->arguments[i];
        const Type__Type *type = typed->arguments[i].type;
        struct statistics statistics = {};
        if (!type_has_floats(type))
            continue;
        if (argument_has_memory(argument)) {
            struct extent extent = extent_of_argument(call, typed, i);
            if (!extent_statistics(reader, call->regions[extent.region].before, &extent, &statistics, why))
                return false;
        }
        if (statistics.nans || statistics.infinities ||
            (argument->value.len == type->size && value_has_some(type, argument->value.data)))
            births->inherited_from = COPY(argument_label(typed, i));
    }
    return true;
}

bool nans_find(struct nan_births *births, const struct reader *reader, const struct call *call,
               const struct typed_call *typed, struct failure *why)
{
    uint64_t *before = call_blobs(call, false), *after = call_blobs(call, true);
    size_t count = 0;
    struct extent *extents = extents_of_call(call, typed, &count);
    bool searched = true;
    *births = (struct nan_births){};
    for (const struct extent *extent = extents; searched && extent && extent < extents + count; extent++) {
        struct tally tally = {};
        births->untyped |= extent->argument >= 0 && type_has_bytes(extent->type) &&
                           before[extent->region] != after[extent->region];
        if (type_has_floats(extent->type))
            searched = compare_extent(&tally, extent, (struct version){reader, before},
                                      (struct version){reader, after}, &(struct tolerance){}, why);
        if (tally.first_new_special.field)
            APPEND(births->changes.differences, births->changes.count,
                   (struct difference){*extent, extent_label(extent, call, typed), tally});
    }
    free(extents);
    free(before);
    free(after);
    return searched && (!births->changes.count || find_inheritance(births, reader, call, typed, why));
}

void nan_births_free(struct nan_births *births)
{
    comparison_free(&births->changes);
    free(births->inherited_from);
    births->inherited_from = nullptr;
}
