#include "analysis/npy.h"

#include "base/must.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdckdint.h>

#define MAGIC "\x93NUMPY"
enum { MAGIC_SIZE = 6, MOST_AXES = 32, MOST_SCALARS = 1 << 20, DEEPEST = 32 };

/* One scalar of an item in the file, or of an element. */
struct cell {
    uint64_t offset;
    unsigned size;
    char kind; /* 'i', 'u' or 'f' */
    bool swapped;
};

struct array {
    struct cell *cells;
    size_t cell_count;
    uint64_t item_size, items, axes[MOST_AXES];
    size_t axis_count;
    bool fortran;
};

bool npy_is(const void *file, size_t size)
{
    return size >= MAGIC_SIZE && !memcmp(file, MAGIC, MAGIC_SIZE);
}

static bool take(const char **at, const char *token)
{
    *at += strspn(*at, " \t\r\n");
    bool found = text_starts(*at, token);
    *at += found ? strlen(token) : 0;
    return found;
}

/* Returns where the string's text starts. */
static const char *take_string(const char **at)
{
    const char *start = take(at, "'") || take(at, "\"") ? *at : nullptr,
               *end = start ? strchr(start, start[-1]) : nullptr;
    *at = end ? end + 1 : *at;
    return end ? start : nullptr;
}

static bool take_shape(const char **at, uint64_t *axes, size_t *count, uint64_t *product)
{
    *count = 0;
    *product = 1;
    if (!take(at, "("))
        return false;
    while (!take(at, ")")) {
        if (*count == MOST_AXES || !isdigit((unsigned char)**at))
            return false;
        axes[*count] = strtoull(*at, (char **)at, 10);
        if (ckd_mul(product, *product, axes[(*count)++]))
            return false;
        take(at, "L");
        take(at, ",");
    }
    return true;
}

static bool add_scalar(struct array *array, const char *code)
{
    bool swapped = *code == '>';
    code += *code && strchr("<>|=", *code);
    uint64_t size = *code ? strtoull(code + 1, nullptr, 10) : 0;
    int parts = *code == 'c' ? 2 : 1;
    if (*code == 'V' && size < MOST_SCALARS) {
        array->item_size += size;
        return true;
    }
    size /= parts;
    if (!size || size > 8 || size & (size - 1) || !strchr("biufc", *code))
        return false;
    for (; parts--; array->item_size += size)
        APPEND(array->cells, array->cell_count,
               (struct cell){array->item_size, size,
                             *code == 'c'   ? 'f'
                             : *code == 'b' ? 'u'
                                            : *code,
                             swapped});
    return true;
}

/* Repeats what was added since there were `first` cells and `start` bytes, as a field's shape asks. */
static bool repeat_field(struct array *array, const char **at, size_t first, uint64_t start)
{
    uint64_t axes[MOST_AXES], times = 1, size = array->item_size - start;
    size_t axis_count = 0, count = array->cell_count - first;
    if (!take_shape(at, axes, &axis_count, &times) || !times || times > MOST_SCALARS ||
        start + times * size > 8 * MOST_SCALARS)
        return false;
    for (size_t i = count; i < times * count; i++) {
        struct cell cell = array->cells[first + i - count];
        cell.offset += size;
        APPEND(array->cells, array->cell_count, cell);
    }
    array->item_size = start + times * size;
    return true;
}

static bool take_dtype(struct array *array, const char **at, int depth)
{
    if (!take(at, "[")) {
        const char *code = take_string(at);
        return code && add_scalar(array, code) && array->item_size <= 8 * MOST_SCALARS;
    }
    while (!take(at, "]")) {
        size_t first = array->cell_count;
        uint64_t start = array->item_size;
        if (depth == DEEPEST || !take(at, "("))
            return false;
        /* PyOpenCL's vectors give each field a title beside its name. */
        if (!(take(at, "(") ? take_string(at) && take(at, ",") && take_string(at) && take(at, ")")
                            : take_string(at) != nullptr) ||
            !take(at, ",") || !take_dtype(array, at, depth + 1) ||
            (take(at, ",") && !repeat_field(array, at, first, start)) || !take(at, ")"))
            return false;
        take(at, ",");
    }
    return true;
}

static bool parse_header(struct array *array, const char *at, struct failure *why)
{
    bool has_shape = false, sound = take(&at, "{");
    while (sound && !take(&at, "}")) {
        const char *key = take_string(&at);
        if (!(sound = key && take(&at, ":")))
            break;
        if (text_starts(key, "descr") && !array->item_size) {
            if (!take_dtype(array, &at, 0) || !array->item_size)
                return FAIL(why, "its dtype is not made of integers and floats");
        } else if (text_starts(key, "shape")) {
            sound = has_shape = take_shape(&at, array->axes, &array->axis_count, &array->items);
        } else {
            sound = text_starts(key, "fortran_order") &&
                    ((array->fortran = take(&at, "True")) || take(&at, "False"));
        }
        take(&at, ",");
    }
    return (sound && has_shape && array->item_size) || FAIL(why, "its .npy header is damaged");
}

/* Returns where the items start. */
static const uint8_t *open_array(struct array *array, const uint8_t *file, size_t size, struct failure *why)
{
    uint32_t length = 0;
    size_t width = size > MAGIC_SIZE && file[MAGIC_SIZE] > 1 ? 4 : 2, start = MAGIC_SIZE + 2 + width;
    if (size >= start)
        memcpy(&length, file + start - width, width);
    if (!npy_is(file, size) || size < start + length) {
        failure_set(why, "its .npy header is cut off");
        return nullptr;
    }
    char *header = must(strndup((const char *)file + start, length));
    uint64_t held = size - start - length;
    bool opened =
        parse_header(array, header, why) &&
        ((held / array->item_size == array->items && !(held % array->item_size)) ||
         FAIL(why, "its header tells of %" PRIu64 " items of %" PRIu64 " bytes, and %" PRIu64 " bytes follow",
              array->items, array->item_size, held));
    free(header);
    return opened ? file + start + length : nullptr;
}

static struct cell *cells_of_type(const Type__Type *type, size_t *count)
{
    struct cell *cells = nullptr;
    *count = 0;
    for (size_t f = 0; f < type->n_fields; f++) {
        const Type__Field *field = type->fields[f];
        unsigned size = scalar_size(field->scalar);
        char kind = scalar_is_float(field->scalar) ? 'f' : scalar_is_signed(field->scalar) ? 'i' : 'u';
        for (uint64_t i = 0; i < field->count; i++)
            APPEND(cells, *count, (struct cell){field->offset + i * size, size, kind, false});
    }
    return cells;
}

static const char *kind_name(const struct cell *cell)
{
    return cell->kind == 'f' ? "float" : cell->kind == 'i' ? "int" : "uint";
}

/* The file's items, with the last axis varying fastest and each value's low byte first. */
static uint8_t *straighten(const struct array *array, const uint8_t *items)
{
    uint8_t *straight = NEW_ARRAY(uint8_t, array->items * array->item_size), *item = straight;
    for (uint64_t i = 0; i < array->items; i++, item += array->item_size) {
        uint64_t from = array->fortran ? 0 : i, rest = i;
        for (size_t axis = array->axis_count; array->fortran && axis--; rest /= array->axes[axis])
            from = from * array->axes[axis] + rest % array->axes[axis];
        const uint8_t *source = items + from * array->item_size;
        memcpy(item, source, array->item_size);
        for (size_t c = 0; c < array->cell_count; c++) {
            const struct cell *cell = &array->cells[c];
            for (unsigned byte = 0; cell->swapped && byte < cell->size; byte++)
                item[cell->offset + byte] = source[cell->offset + cell->size - 1 - byte];
        }
    }
    return straight;
}

/* The file's cell for an element's: at the same offset if the file has the padding, else at the same place.
 */
static const struct cell *partner(const struct array *array, bool padded, const struct cell *cell,
                                  size_t place)
{
    if (!padded)
        return &array->cells[place % array->cell_count];
    for (size_t i = 0; i < array->cell_count; i++)
        if (array->cells[i].offset == cell->offset % array->item_size)
            return &array->cells[i];
    return array->cells;
}

static bool check_cells(const struct array *array, bool padded, const struct cell *cells, size_t count,
                        const Type__Type *type, struct failure *why)
{
    for (size_t i = 0; i < count; i++) {
        const struct cell *cell = &cells[i], *other = partner(array, padded, cell, i);
        if (other->kind != cell->kind || other->size != cell->size ||
            (padded && other->offset != cell->offset % array->item_size))
            return FAIL(why, "it holds %s%u where type %s needs %s%u; convert it with astype()",
                        kind_name(other), 8 * other->size, type->name, kind_name(cell), 8 * cell->size);
    }
    return true;
}

static bool fill(const struct array *array, const uint8_t *items, const Type__Type *type, uint64_t count,
                 uint8_t *elements, struct failure *why)
{
    size_t width = 0;
    uint64_t values = array->items * array->cell_count, size = count * type->size;
    if (type == type_of_bytes() || !array->cell_count) {
        if (array->items * array->item_size != size)
            return FAIL(why, "it holds %" PRIu64 " bytes, and %" PRIu64 " are expected",
                        array->items * array->item_size, size);
        memcpy(elements, items, size);
        return true;
    }
    struct cell *cells = cells_of_type(type, &width);
    bool packed = values == count * width && !(width % array->cell_count),
         padded = !packed && array->items * array->item_size == size && !(type->size % array->item_size) &&
                  values > count * width;
    bool fits =
        check_cells(array, padded, cells, width, type, why) &&
        (packed || padded ||
         FAIL(why, "it holds %" PRIu64 " values, and %" PRIu64 " are expected (%" PRIu64 " of type %s)",
              values, count * width, count, type->name));
    if (fits && padded)
        memcpy(elements, items, size);
    for (uint64_t i = 0; fits && packed && i < values; i++)
        memcpy(elements + i / width * type->size + cells[i % width].offset,
               items + i / array->cell_count * array->item_size + array->cells[i % array->cell_count].offset,
               cells[i % width].size);
    free(cells);
    return fits;
}

bool npy_read(const void *file, size_t size, const Type__Type *type, uint64_t count, void *elements,
              struct failure *why)
{
    struct array array = {};
    const uint8_t *items = open_array(&array, file, size, why);
    uint8_t *straight = items ? straighten(&array, items) : nullptr;
    bool filled = straight && fill(&array, straight, type, count, elements, why);
    free(straight);
    free(array.cells);
    return filled;
}
