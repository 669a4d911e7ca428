#include "viewer/dump.h"

#include "base/must.h"
#include "viewer/terminal.h"

#include <ctype.h>
#include <inttypes.h>

static uint64_t offset_of(const struct dump *dump, uint64_t place)
{
    uint64_t element = dump->first + place, size = dump->type->size;
    return dump->offset + (dump->row_pitch ? element / dump->row_elements * dump->row_pitch +
                                                 element % dump->row_elements * size
                                           : element * size);
}

bool dump_each(const struct dump *dump,
               void (*take)(const struct dump *dump, void *context, const uint8_t *elements, uint64_t place,
                            uint64_t count),
               void *context, struct failure *why)
{
    enum { WINDOW = 8 << 20 };
    if (!dump->count)
        return true;
    const uint64_t size = dump->type->size, room = size < WINDOW ? WINDOW : size,
                   last = offset_of(dump, dump->count - 1) + size;
    uint8_t *window = dump->contents ? must(malloc(room)) : nullptr;
    uint64_t start = 0, end = window ? 0 : last; /* of the bytes at hand */
    bool read = true;
    for (uint64_t place = 0, count = 0; place < dump->count && !ferror(dump->out); place += count) {
        uint64_t offset = offset_of(dump, place);
        if (offset + size > end) {
            progress_show("writing", place, dump->count);
            start = offset;
            end = last - start < room ? last : start + room;
            if (!(read = contents_read(dump->contents, start, end - start, window, why)))
                break;
        }
        count = (end - offset) / size;
        if (dump->row_pitch) {
            uint64_t rest_of_row = dump->row_elements - (dump->first + place) % dump->row_elements;
            count = count < rest_of_row ? count : rest_of_row;
        }
        take(dump, context, (window ? window : dump->value) + (offset - start), place, count);
    }
    progress_clear();
    free(window);
    return read;
}

static void take_raw(const struct dump *dump, void *, const uint8_t *elements, uint64_t, uint64_t count)
{
    fwrite(elements, dump->type->size, count, dump->out);
}

bool dump_raw(const struct dump *dump, struct failure *why)
{
    struct dump tail = *dump;
    tail.type = type_of_bytes();
    tail.first = (dump->first + dump->count) * dump->type->size;
    tail.count = dump->tail;
    return dump_each(dump, take_raw, nullptr, why) && dump_each(&tail, take_raw, nullptr, why);
}

/* An element's index, or with a shape its coordinates, slowest first. */
static void print_position(const struct dump *dump, uint64_t place, const char *separator)
{
    uint64_t stride = dump->count;
    if (dump->dimensions == 1) {
        fprintf(dump->out, "%" PRIu64, dump->first + place);
        return;
    }
    for (size_t i = 0; i < dump->dimensions; i++) {
        stride /= dump->shape[i];
        fprintf(dump->out, "%s%" PRIu64, i ? separator : "", place / stride % dump->shape[i]);
    }
}

/* One element a line; but plain numbers with a shape make a grid, and bytes go sixteen to a line. */
static void take_text(const struct dump *dump, void *, const uint8_t *elements, uint64_t place,
                      uint64_t count)
{
    enum { BYTES_IN_A_LINE = 16 };
    const Type__Type *type = dump->type;
    bool lone = type_width(type) == 1 && !*type->fields[0]->path;
    uint64_t across = dump->dimensions > 1 && lone ? dump->shape[dump->dimensions - 1]
                      : type == type_of_bytes()    ? BYTES_IN_A_LINE
                                                   : 1;
    for (uint64_t end = place + count; place < end; place++, elements += type->size) {
        if (place % across == 0) {
            fputc('[', dump->out);
            print_position(dump, place, ", ");
            fputc(']', dump->out);
        }
        if (lone)
            fprintf(dump->out, " %s", value_text(value_load(type->fields[0]->scalar, elements), false).text);
        else
            fprintf(dump->out, " %s", safe(transient(element_text(type, elements, UINT64_MAX))));
        if ((place + 1) % across == 0 || place + 1 == dump->count)
            fputc('\n', dump->out);
    }
}

bool dump_text(const struct dump *dump, struct failure *why)
{
    return dump_each(dump, take_text, nullptr, why);
}

/* A spreadsheet runs a cell that starts with = + - or @, so a title is made to start with a letter. */
static void print_title(FILE *out, const char *name, const char *path)
{
    const char *title = safe(
        transient(FORMAT("%s%s%s", isalpha((unsigned char)*name) || *name == '_' ? "" : "arg ", name, path)));
    bool quoted = strpbrk(title, ",;\" ");
    fputs(quoted ? ",\"" : ",", out);
    for (; *title; title++)
        fprintf(out, *title == '"' ? "\"\"" : "%c", *title);
    fputs(quoted ? "\"" : "", out);
}

static void take_csv(const struct dump *dump, void *, const uint8_t *elements, uint64_t place, uint64_t count)
{
    const Type__Type *type = dump->type;
    for (uint64_t end = place + count; place < end; place++, elements += type->size) {
        print_position(dump, place, ",");
        for (size_t f = 0; f < type->n_fields; f++) {
            const Type__Field *field = type->fields[f];
            for (uint64_t i = 0; i < field->count; i++) {
                struct value value =
                    value_load(field->scalar, elements + field->offset + i * scalar_size(field->scalar));
                value.scalar = value.scalar >= TYPE__SCALAR__BYTE ? TYPE__SCALAR__ULONG : value.scalar;
                fprintf(dump->out, ",%s", value_text(value, false).text);
            }
        }
        fputc('\n', dump->out);
    }
}

bool dump_csv(const struct dump *dump, struct failure *why)
{
    if (dump->dimensions == 1)
        fputs("index", dump->out);
    for (size_t i = 0; dump->dimensions > 1 && i < dump->dimensions; i++) {
        size_t from_end = dump->dimensions - 1 - i;
        if (dump->dimensions <= 3)
            fprintf(dump->out, "%s%c", i ? "," : "", "xyz"[from_end]);
        else
            fprintf(dump->out, "%si%zu", i ? "," : "", i);
    }
    for (size_t f = 0; f < dump->type->n_fields; f++)
        for (uint64_t i = 0; i < dump->type->fields[f]->count; i++)
            print_title(dump->out, dump->name, transient(field_path(dump->type->fields[f], i)));
    fputc('\n', dump->out);
    return dump_each(dump, take_csv, nullptr, why);
}
