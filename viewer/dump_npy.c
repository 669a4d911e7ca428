/* NumPy's .npy. A vector is a last dimension; a struct is a record, nested as in the source.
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

/* The fields of one member of a struct are those whose paths agree up to the end of its name. */
static size_t count_sharing(Type__Field *const *fields, size_t count, size_t length)
{
    size_t sharing = 1;
    while (sharing < count && !strncmp(fields[0]->path, fields[sharing]->path, length) &&
           strchr(".[", fields[sharing]->path[length]))
        sharing++;
    return sharing;
}

static void print_record(FILE *out, Type__Field *const *fields, size_t count, size_t start);

/* Its name runs from `start` to `end` in each path; subscripts may follow, and then members of its own. */
static void print_member(FILE *out, Type__Field *const *fields, size_t count, size_t start, size_t end)
{
    const char *path = fields[0]->path;
    size_t inner = end + strcspn(path + end, ".");
    fputs("('", out);
    /* The header is Python, so names keep only what cannot end a string. */
    for (const char *at = path + start; at < path + end; at++)
        fprintf(out, isalnum((unsigned char)*at) || *at == '_' ? "%c" : "_%02x", (unsigned char)*at);
    fputs(start == end ? "items', " : "', ", out);
    if (path[inner])
        print_record(out, fields, count_sharing(fields, count, inner), inner);
    else
        print_scalar(out, fields[0]->scalar);
    char *shape = nullptr;
    for (char *at = fields[count - 1]->path + end; *at == '['; at += *at == ']')
        text_append(&shape, "", "%llu, ", strtoull(at + 1, &at, 10) + 1);
    if (!path[inner] && fields[0]->form != TYPE__FIELD__FORM__SINGLE)
        text_append(&shape, "", "%" PRIu64 ", ", fields[0]->count);
    fprintf(out, shape ? ", (%s)), " : "), ", shape);
    free(shape);
}

/* The paths agree up to `start`. */
static void print_record(FILE *out, Type__Field *const *fields, size_t count, size_t start)
{
    fputc('[', out);
    for (size_t own = 0; count; fields += own, count -= own) {
        size_t name = start + (fields[0]->path[start] == '.'),
               end = name + strcspn(fields[0]->path + name, ".[");
        own = count_sharing(fields, count, end);
        print_member(out, fields, own, name, end);
    }
    fputc(']', out);
}

static void write_header(const struct dump *dump)
{
    enum { ALIGNMENT = 64, MAGIC_AND_VERSION = 8 };
    const Type__Field *only =
        dump->type->n_fields == 1 && !*dump->type->fields[0]->path ? dump->type->fields[0] : nullptr;
    struct text_stream stream;
    FILE *text = text_begin(&stream);
    fputs("{'descr': ", text);
    if (only)
        print_scalar(text, only->scalar);
    else
        print_record(text, dump->type->fields, dump->type->n_fields, 0);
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

static void take(const struct dump *dump, void *, const uint8_t *elements, uint64_t, uint64_t count)
{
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
    return dump_each(dump, take, nullptr, why);
}
