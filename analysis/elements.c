#include "analysis/elements.h"

#include "base/must.h"
#include "format/pool.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>

struct extent extent_of_argument(const struct call *call, const struct typed_call *typed, size_t index)
{
    const Cap__Argument *argument = call->launch->arguments[index];
    return (struct extent){(int)index,
                           argument->region,
                           argument->offset,
                           argument->size,
                           typed->arguments[index].type,
                           argument->kind == CAP__ARGUMENT__KIND__IMAGE ? argument->image : nullptr};
}

static void add_gaps(const struct call *call, size_t region, struct extent **extents, size_t *count,
                     size_t own)
{
    uint64_t size = call->regions[region].shape->size;
    for (uint64_t at = 0; at < size;) {
        uint64_t covered_to = at, next_start = size;
        for (size_t i = 0; i < own; i++) {
            const struct extent *extent = &(*extents)[i];
            uint64_t end = extent->offset + extent_elements(extent) * extent->type->size;
            if (extent->region != region || end == extent->offset)
                continue;
            if (extent->offset <= at && end > covered_to)
                covered_to = end;
            if (extent->offset > at && extent->offset < next_start)
                next_start = extent->offset;
        }
        if (covered_to == at)
            APPEND(*extents, *count,
                   (struct extent){-1, region, at, (covered_to = next_start) - at, type_of_bytes(), nullptr});
        at = covered_to;
    }
}

struct extent *extents_of_call(const struct call *call, const struct typed_call *typed, size_t *count)
{
    struct extent *extents = nullptr;
    *count = 0;
    for (size_t i = 0; i < call->launch->n_arguments; i++) {
        if (!argument_has_memory(call->launch->arguments[i]))
            continue;
        struct extent extent = extent_of_argument(call, typed, i);
        bool repeated = false;
        for (const struct extent *other = extents; other && other < extents + *count; other++)
            repeated |= other->region == extent.region && other->offset == extent.offset &&
                        other->size == extent.size && messages_equal(other->type, extent.type) &&
                        messages_equal(other->image, extent.image);
        if (!repeated)
            APPEND(extents, *count, extent);
    }
    for (size_t region = 0, own = *count; region < call->region_count; region++)
        add_gaps(call, region, &extents, count, own);
    return extents;
}

/* Of every `pitch` elements, those from `from` and before `to` count. With no pitch, all do. */
struct columns {
    uint64_t pitch, from, to;
};

static struct columns columns_of(const struct extent *extent)
{
    const Cap__Image *image = extent->image;
    if (!image || image->row_pitch <= image->width * image->pixel_size)
        return (struct columns){};
    if (extent->argument < 0)
        return (struct columns){image->row_pitch, image->width * image->pixel_size, image->row_pitch};
    if (!extent_has_pixels(extent) || image->row_pitch % image->pixel_size)
        return (struct columns){};
    return (struct columns){image->row_pitch / image->pixel_size, 0, image->width};
}

uint64_t extent_total(const struct extent *extent)
{
    struct columns columns = columns_of(extent);
    uint64_t elements = extent_elements(extent);
    return columns.pitch ? elements / columns.pitch * (columns.to - columns.from) : elements;
}

uint64_t extent_next_run(const struct extent *extent, uint64_t *at, uint64_t end)
{
    struct columns columns = columns_of(extent);
    if (columns.pitch) {
        uint64_t column = *at % columns.pitch, row = *at - column + (column < columns.to ? 0 : columns.pitch);
        *at = *at > row + columns.from ? *at : row + columns.from;
        end = end < row + columns.to ? end : row + columns.to;
    }
    return *at < end ? end - *at : 0;
}

/* Whether every byte of an image's row padding is in the other extent's elements, or in its narrower padding.
 */
static bool takes_over(const struct extent *other, const struct extent *image)
{
    if (other->region != image->region || other->offset > image->offset ||
        other->offset + extent_elements(other) * other->type->size < image->offset + image->size)
        return false;
    return !columns_of(other).pitch ||
           (other->offset == image->offset && other->image->row_pitch == image->image->row_pitch &&
            other->image->width * other->image->pixel_size > image->image->width * image->image->pixel_size);
}

bool extent_row_padding(struct extent *padding, const struct extent *extents, size_t count, size_t index)
{
    if (!columns_of(&extents[index]).pitch)
        return false;
    for (size_t i = 0; i < count; i++)
        if (takes_over(&extents[i], &extents[index]))
            return false;
    *padding = extents[index];
    padding->argument = -1;
    padding->type = type_of_bytes();
    return true;
}

bool extent_uncover_padding(struct extent *extent)
{
    uint64_t rest = extent->size % extent->type->size;
    if ((!rest && !extent->type->causes) || !type_has_padding(extent->type))
        return false;
    extent->size -= rest;
    extent->image = nullptr;
    extent->type = type_of_bytes();
    return true;
}

char *extent_label(const struct extent *extent, const struct call *call, const struct typed_call *typed)
{
    if (extent->argument >= 0)
        return COPY(argument_label(typed, extent->argument));
    for (size_t i = 0; i < call->launch->n_arguments; i++) {
        const Cap__Argument *argument = call->launch->arguments[i];
        if (argument_has_memory(argument) && argument->region == extent->region)
            return FORMAT("the bytes %s %s", extent->offset < argument->offset ? "before" : "at the end of",
                          argument_label(typed, i));
    }
    return FORMAT("the allocation at 0x%" PRIx64, call->regions[extent->region].shape->address);
}

char *extent_subscript(const struct extent *extent, uint64_t element)
{
    const Cap__Image *image = extent->image;
    if (!extent_has_pixels(extent))
        return FORMAT("[%" PRIu64 "]", element);
    uint64_t stride = image->row_pitch ? image->row_pitch / image->pixel_size : image->width,
             x = element % stride, row = element / stride;
    if (image->slices > 1)
        return FORMAT("(%" PRIu64 ", %" PRIu64 ", %" PRIu64 ")", x, row % image->rows, row / image->rows);
    return image->rows > 1 ? FORMAT("(%" PRIu64 ", %" PRIu64 ")", x, row) : FORMAT("(%" PRIu64 ")", x);
}

struct windows extent_windows(const struct extent *extent)
{
    /* One chunk, which stays in the cache; more where elements straddle chunks and each edge is decoded
     * twice. */
    uint64_t size = extent->type->size,
             target = CHUNK_SIZE % size || extent->offset % CHUNK_SIZE ? 8 * CHUNK_SIZE : CHUNK_SIZE;
    struct windows windows = {extent_elements(extent), size < target ? target / size : 1, 0};
    windows.count = (windows.elements + windows.per_window - 1) / windows.per_window;
    return windows;
}

bool window_repeats(const struct extent *extent, const struct windows *windows,
                    const struct contents *contents, size_t index)
{
    uint64_t size = windows->per_window * extent->type->size, pitch = columns_of(extent).pitch;
    return index && (index + 1) * size <= extent->size && (!pitch || windows->per_window % pitch == 0) &&
           contents_repeats(contents, extent->offset + index * size, size);
}

static void include_value(struct statistics *out, struct value value)
{
    double real = value_real(value);
    out->nans += isnan(real) != 0;
    out->infinities += isinf(real) != 0;
    if (!isfinite(real))
        return;
    if (!out->has_range || real < value_real(out->lowest))
        out->lowest = value;
    if (!out->has_range || real > value_real(out->highest))
        out->highest = value;
    out->has_range = true;
}

static void survey_values(struct statistics *out, Type__Scalar scalar, const char *bytes, size_t count,
                          size_t stride)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0;
         (i += values_within(scalar, bytes + i * stride, count - i, stride, low, high)) < count;) {
        struct value value = value_load(scalar, bytes + i * stride);
        double real = value_real(value);
        include_value(out, value);
        low = isfinite(real) && real < low ? real : low;
        high = isfinite(real) && real > high ? real : high;
        if (++i == count)
            break;
    }
}

static void survey_field(struct statistics *out, const Type__Field *field, const char *bytes, uint64_t count,
                         uint64_t stride)
{
    size_t size = scalar_size(field->scalar);
    bool dense = field->count * size == stride;
    for (size_t i = 0; i < (dense ? 1 : field->count); i++)
        survey_values(out, field->scalar, bytes + field->offset + i * size,
                      dense ? count * field->count : count, dense ? size : stride);
}

struct survey {
    const struct contents *contents;
    const struct extent *extent;
    struct windows windows;
    struct statistics *parts;
    atomic_bool failed;
    struct failure *why;
};

static void survey_window(void *context, size_t index)
{
    struct survey *survey = context;
    if (survey->failed || window_repeats(survey->extent, &survey->windows, survey->contents, index))
        return;
    const Type__Type *type = survey->extent->type;
    uint64_t first = index * survey->windows.per_window, rest = survey->windows.elements - first;
    uint64_t count = rest < survey->windows.per_window ? rest : survey->windows.per_window;
    char *bytes = must(malloc(count * type->size));
    struct failure why;
    if (contents_read(survey->contents, survey->extent->offset + first * type->size, count * type->size,
                      bytes, &why)) {
        for (uint64_t at = first, run; (run = extent_next_run(survey->extent, &at, first + count)); at += run)
            for (size_t f = 0; f < type->n_fields; f++)
                if (type->fields[f]->scalar < TYPE__SCALAR__BYTE)
                    survey_field(&survey->parts[index], type->fields[f], bytes + (at - first) * type->size,
                                 run, type->size);
    } else if (!atomic_exchange(&survey->failed, true)) {
        *survey->why = why;
    }
    free(bytes);
}

bool extent_statistics(const struct reader *reader, uint64_t blob, const struct extent *extent,
                       struct statistics *out, struct failure *why)
{
    struct contents contents;
    *out = (struct statistics){};
    if (extent->type == type_of_bytes())
        return true;
    if (!contents_open(&contents, reader, blob, why))
        return false;
    if (extent->offset + extent->size > contents.size) {
        contents_close(&contents);
        return FAIL(why, "the contents of a region do not have its size");
    }
    struct survey survey = {&contents, extent, extent_windows(extent), nullptr, false, why};
    survey.parts = NEW_ARRAY(struct statistics, survey.windows.count);
    pool_run(survey.windows.count, survey_window, &survey);
    const struct statistics *part = survey.parts;
    for (size_t i = 0; i < survey.windows.count; i++) {
        part = window_repeats(extent, &survey.windows, &contents, i) ? part : &survey.parts[i];
        out->nans += part->nans;
        out->infinities += part->infinities;
        if (part->has_range) {
            include_value(out, part->lowest);
            include_value(out, part->highest);
        }
    }
    free(survey.parts);
    contents_close(&contents);
    return !survey.failed;
}
