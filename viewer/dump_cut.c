#include "viewer/dump_cut.h"

#include "base/must.h"
#include "viewer/terminal.h"

#include <ctype.h>
#include <math.h>
#include <stdckdint.h>

/* Moves past `token` and the spaces around it, if it is next. */
static bool skip(const char **at, const char *token)
{
    *at += strspn(*at, " ");
    if (!text_starts(*at, token))
        return false;
    *at += strlen(token);
    *at += strspn(*at, " ");
    return true;
}

static bool read_index(const char **at, uint64_t *value)
{
    char *end = nullptr;
    *at += strspn(*at, " ");
    if (!isdigit((unsigned char)**at) || (*value = strtoull(*at, &end, 10)) > INT64_MAX)
        return false;
    *at = end + strspn(end, " ");
    return true;
}

bool cut_parse_range(struct cut *cut, const char *text, struct failure *why)
{
    const char *at = text;
    cut->ranged = true;
    cut->first = 0;
    cut->end = UINT64_MAX;
    bool valid = read_index(&at, &cut->first);
    if (skip(&at, ":")) {
        valid = !*at || read_index(&at, &cut->end);
    } else if (valid && skip(&at, "-")) {
        if (read_index(&at, &cut->end))
            cut->end++;
    } else {
        cut->end = cut->first + 1;
    }
    if (*at || !valid)
        return FAIL(why, "'%s' is not a range of elements such as 100:200 (200 left out), 100-199, 100: or 7",
                    text);
    return cut->first < cut->end || FAIL(why, "'%s' holds no element", text);
}

bool cut_parse_shape(struct cut *cut, const char *text, struct failure *why)
{
    const char *at = text;
    bool width_first = strpbrk(text, "xX"), bracketed = skip(&at, "("), valid = true;
    uint64_t sizes[MOST_DIMENSIONS] = {};
    size_t count = 0, open = 0;
    do {
        if (skip(&at, "-1"))
            valid = !open++;
        else
            valid = read_index(&at, &sizes[count]) && sizes[count];
    } while (++count < MOST_DIMENSIONS && valid &&
             (width_first ? skip(&at, "x") || skip(&at, "X") : skip(&at, ",") && *at != ')'));
    if (!valid || bracketed != skip(&at, ")") || *at)
        return FAIL(
            why,
            "'%s' is not a shape such as 640x480 (width first) or 480,640 (as in NumPy); one size may be -1",
            text);
    for (size_t i = 0; i < count; i++)
        cut->shape[i] = sizes[width_first ? count - 1 - i : i];
    cut->dimensions = count;
    return true;
}

static bool apply_shape(struct dump *dump, const struct cut *cut, struct failure *why)
{
    uint64_t known = 1;
    bool open = false, overflowed = false;
    dump->dimensions = cut->dimensions;
    for (size_t i = 0; i < cut->dimensions; i++) {
        open |= !cut->shape[i];
        overflowed |= ckd_mul(&known, known, cut->shape[i] ? cut->shape[i] : 1);
    }
    for (size_t i = 0; !overflowed && i < cut->dimensions; i++)
        dump->shape[i] = cut->shape[i] ? cut->shape[i] : dump->count / known;
    if (overflowed || (open ? dump->count % known : dump->count != known))
        return FAIL(why, "--shape does not fit the %s elements of %s; --range takes some of them",
                    human_count(dump->count), dump->type->name);
    return true;
}

/* A picture of a buffer is as wide as the launch, or else square. */
static bool guess_shape(struct dump *dump, const Cap__Call *launch, struct failure *why)
{
    uint64_t side = (uint64_t)llround(sqrt((double)dump->count));
    uint64_t width =
        launch->n_global_size > 1 && *launch->global_size && dump->count % *launch->global_size == 0
            ? *launch->global_size
        : side * side == dump->count ? side
                                     : 0;
    if (!width)
        return FAIL(why, "the width of the picture is unknown: give it as --shape WIDTHx-1");
    dump->shape[0] = dump->count / width;
    dump->shape[1] = width;
    dump->dimensions = 2;
    return true;
}

bool cut_apply(const struct cut *cut, struct dump *dump, const Cap__Argument *argument,
               const Cap__Call *picture, struct failure *why)
{
    bool pixels =
        argument->kind == CAP__ARGUMENT__KIND__IMAGE && argument->image->pixel_size == dump->type->size;
    const Cap__Image *image = pixels ? argument->image : nullptr;
    uint64_t size = argument_has_memory(argument) ? argument->size : argument->value.len;
    uint64_t total = size / dump->type->size;
    if (image && image->row_pitch > image->width * image->pixel_size) {
        dump->row_pitch = image->row_pitch;
        dump->row_elements = image->width;
        total = image->width * image->rows * image->slices;
    }
    uint64_t end = cut->ranged && cut->end != UINT64_MAX ? cut->end : total;
    if (cut->ranged && (cut->first >= total || end > total))
        return FAIL(why, "--range goes past the end: %s has %s of %s", dump->name, counted(total, "element"),
                    dump->type->name);
    dump->first = cut->first;
    dump->count = dump->shape[0] = end - cut->first;
    dump->dimensions = 1;
    dump->tail = cut->ranged || image ? 0 : size % dump->type->size;
    if (cut->dimensions)
        return apply_shape(dump, cut, why);
    if (image && !cut->ranged) {
        uint64_t shape[] = {image->slices, image->rows, image->width};
        dump->dimensions = image->slices > 1 ? 3 : image->rows > 1 ? 2 : 1;
        memcpy(dump->shape, shape + 3 - dump->dimensions, dump->dimensions * sizeof *shape);
        return true;
    }
    return !picture || guess_shape(dump, picture, why);
}
