/* NumPy's .npy. A vector is a last dimension; a struct is a record, with nested fields under dotted names.
 * Padding is left out of both. */
#include "viewer/dump.h"

#include "base/must.h"

#include <ctype.h>
#include <inttypes.h>

static void print_scalar(FILE *out, Type__Scalar scalar)
{
    fprintf(out, "'%c%c%zu'", scalar_size(scalar) == 1 ? '|' : '<',
            scalar_is_float(scalar)    ? 'f'
            : scalar_is_signed(scalar) ? 'i'
                                       : 'u',
            scalar_size(scalar));
}

static void print_record(FILE *out, const Type__Type *type)
{
    fputc('[', out);
    for (size_t f = 0; f < type->n_fields; f++) {
        const Type__Field *field = type->fields[f];
        fputs("('", out);
        /* The header is Python, so names keep only what cannot end a string. */
        for (const char *at = field->path + (*field->path == '.'); *at; at++)
            fprintf(out, isalnum((unsigned char)*at) || strchr("_.[]", *at) ? "%c" : "_%02x",
                    (unsigned char)*at);
        if (!*field->path)
            fprintf(out, "f%zu", f);
        fputs("', ", out);
        print_scalar(out, field->scalar);
        if (field->form != TYPE__FIELD__FORM__SINGLE)
            fprintf(out, ", (%" PRIu64 ",)", field->count);
        fputs("), ", out);
    }
    fputc(']', out);
}

static void write_header(const struct dump *dump)
{
    enum { ALIGNMENT = 64, MAGIC_AND_VERSION = 8 };
    const Type__Field *only =
        dump->type->n_fields == 1 && !*dump->type->fields[0]->path ? dump->type->fields[0] : NULL;
    struct text_stream stream;
    FILE *text = text_begin(&stream);
    fputs("{'descr': ", text);
    if (only)
        print_scalar(text, only->scalar);
    else
        print_record(text, dump->type);
    fputs(", 'fortran_order': False, 'shape': (", text);
    for (size_t i = 0; i < dump->dimensions; i++)
        fprintf(text, "%" PRIu64 ", ", dump->shape[i]);
    if (only && only->count > 1)
        fprintf(text, "%" PRIu64 ", ", only->count);
    fputs(")}", text);
    char *header = text_end(&stream);
    int version = stream.size + ALIGNMENT > UINT16_MAX ? 2 : 1;
    size_t prefix = MAGIC_AND_VERSION + 2 * version;
    uint32_t length = (uint32_t)((prefix + stream.size + ALIGNMENT) / ALIGNMENT * ALIGNMENT - prefix);
    fprintf(dump->out, "\x93NUMPY%c%c", version, 0);
    fwrite(&length, 2, version, dump->out);
    fprintf(dump->out, "%-*s\n", (int)length - 1, header);
    free(header);
}

static void take(const struct dump *dump, void *unused, const uint8_t *elements, uint64_t place,
                 uint64_t count)
{
    (void)unused, (void)place;
    const Type__Type *type = dump->type;
    if (type_dense_field(type)) {
        fwrite(elements, type->size, count, dump->out);
        return;
    }
    for (; count--; elements += type->size)
        for (size_t f = 0; f < type->n_fields; f++)
            fwrite_unlocked(elements + type->fields[f]->offset, scalar_size(type->fields[f]->scalar),
                            type->fields[f]->count, dump->out);
}

bool dump_npy(const struct dump *dump, struct failure *why)
{
    write_header(dump);
    return dump_each(dump, take, NULL, why);
}
