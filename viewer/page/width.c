#include "viewer/page/width.h"

#include "base/must.h"

#include <fnmatch.h>

/* What programs call the distance between rows, and the length of one. */
static const char *const IN_BYTES[] = {"*step*", "*pitch*", nullptr};
static const char *const IN_ELEMENTS[] = {
    "*stride*", "*step*pixel*", "*step*elem*", "*pitch*pixel*", "*pitch*elem*", "ld", "ld?", "*_ld", nullptr};
static const char *const LENGTHS[] = {"*width*", "*cols*", "*columns*", "w", "nx", nullptr};

/* The value of an integer argument with such a name, or 0. */
static uint64_t named_number(const struct call *call, const struct typed_call *typed, size_t index,
                             const char *const *patterns)
{
    const Cap__Argument *argument = call->launch->arguments[index];
    const Type__Type *type = typed->arguments[index].type;
    const Type__Field *field = type_dense_field(type);
    if (argument->kind != CAP__ARGUMENT__KIND__VALUE || argument->value.len != type->size || !field ||
        field->count != 1 || field->scalar > TYPE__SCALAR__ULONG)
        return 0;
    while (*patterns && fnmatch(*patterns, typed->arguments[index].name, FNM_CASEFOLD))
        patterns++;
    return *patterns ? value_load(field->scalar, argument->value.data).bits : 0;
}

/* A stride belongs to the buffer that it follows. */
static struct width from_stride(const struct call *call, const struct typed_call *typed,
                                const struct extent *extent)
{
    const Cap__Call *launch = call->launch;
    uint64_t size = extent->type->size;
    for (size_t i = extent->argument + 1;
         i < launch->n_arguments && !argument_has_memory(launch->arguments[i]); i++) {
        uint64_t width = named_number(call, typed, i, IN_ELEMENTS),
                 bytes = named_number(call, typed, i, IN_BYTES);
        if (!width && bytes % size == 0)
            width = bytes / size;
        if (width >= 8 && width <= extent_elements(extent) / 2)
            return (struct width){width, typed->arguments[i].name};
    }
    return (struct width){};
}

static struct width from_length(const struct call *call, const struct typed_call *typed, uint64_t elements)
{
    for (size_t i = 0; i < call->launch->n_arguments; i++) {
        uint64_t width = named_number(call, typed, i, LENGTHS);
        if (width > 1 && width < elements && elements % width == 0)
            return (struct width){width, typed->arguments[i].name};
    }
    return (struct width){};
}

/* With `exactly`, only where each work-item has one element. */
static struct width from_range(const Cap__Call *launch, uint64_t elements, bool exactly)
{
    if (launch->n_global_size < 2)
        return (struct width){};
    uint64_t columns = launch->global_size[0],
             rows = launch->global_size[1] * (launch->n_global_size > 2 ? launch->global_size[2] : 1);
    if (columns < 2 || rows < 2 || columns > elements)
        return (struct width){};
    if (elements % rows == 0 && (exactly ? elements / rows == columns : elements / rows % columns == 0))
        return (struct width){elements / rows, "the NDRange"};
    return (struct width){!exactly && elements % columns == 0 && elements > columns ? columns : 0,
                          "the NDRange"};
}

/* About square, and such that work-groups line up. */
static struct width from_nothing(const Cap__Call *launch, uint64_t elements)
{
    uint64_t group = launch->n_local_size && launch->local_size[0] ? launch->local_size[0] : 1, width = group;
    while (width % 2 == 0)
        width /= 2;
    if (width > elements / 2)
        width = 1;
    while (width < 16 || width < elements / width)
        width *= 2;
    return (struct width){width <= elements ? width : elements + !elements, nullptr};
}

struct width width_guess(const struct call *call, const struct typed_call *typed, const struct extent *extent)
{
    const Cap__Image *image = extent->image;
    uint64_t elements = extent_elements(extent);
    if (image) {
        uint64_t row = image->row_pitch ? image->row_pitch : image->width * image->pixel_size;
        if (row % extent->type->size == 0)
            return (struct width){row / extent->type->size, "the image"};
    }
    if (extent->argument >= 0) {
        const struct width guesses[] = {
            from_stride(call, typed, extent), from_range(call->launch, elements, true),
            from_length(call, typed, elements), from_range(call->launch, elements, false)};
        for (size_t i = 0; i < COUNT(guesses); i++)
            if (guesses[i].elements)
                return guesses[i];
    }
    return from_nothing(call->launch, elements);
}
