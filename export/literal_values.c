/* The literals of typed values: layouts, and declarations. */
#include "export/literals.h"

#include "base/must.h"
#include "viewer/terminal.h"

#include <inttypes.h>
#include <math.h>

static uint64_t end_of(const Type__Field *field)
{
    return field->offset + field->count * scalar_size(field->scalar);
}

/* The bytes of padding before field `index`, or at the end for one past the last. */
static uint64_t padding_before(const Type__Type *type, size_t index)
{
    return (index < type->n_fields ? type->fields[index]->offset : type->size) -
           (index ? end_of(type->fields[index - 1]) : 0);
}

const char *literal_layout(const Type__Type *type)
{
    struct text_stream stream;
    FILE *out = text_begin(&stream);
    for (size_t i = 0; i <= type->n_fields; i++) {
        if (padding_before(type, i))
            fprintf(out, "%" PRIu64 "x", padding_before(type, i));
        if (i < type->n_fields && type->fields[i]->count > 1)
            fprintf(out, "%" PRIu64, type->fields[i]->count);
        if (i < type->n_fields)
            fputc("bBhHiIqQefdBQ"[type->fields[i]->scalar], out);
    }
    return transient(text_end(&stream));
}

static struct value value_at(const Type__Field *field, const uint8_t *bytes, uint64_t index)
{
    return value_load(field->scalar, bytes + field->offset + index * scalar_size(field->scalar));
}

static void print_number(enum language language, FILE *out, struct value value)
{
    char digits[sizeof(struct value_text)];
    double real = value_real(value);
    bool in_c = language == LANGUAGE_C, single = value.scalar == TYPE__SCALAR__FLOAT;
    snprintf(digits, sizeof digits, "%s", value_text(value, false).text);
    /* C rounds a float's digits once, where the shortest text was chosen for rounding through a double. */
    if (in_c && single && strtof(digits, nullptr) != (float)real)
        snprintf(digits, sizeof digits, "%.9g", real);
    if (in_c && value.scalar == TYPE__SCALAR__HALF)
        fprintf(out, "0x%04" PRIx64 " /* %s */", value.bits, digits);
    else if (isinf(real))
        fprintf(out, "%s%s", real < 0 ? "-" : "", in_c ? "CL_INFINITY" : "np.inf");
    else if (scalar_is_float(value.scalar))
        fprintf(out, "%s%s%s", digits, strpbrk(digits, ".e") ? "" : ".0", in_c && single ? "f" : "");
    else if (in_c && value.scalar == TYPE__SCALAR__LONG && value.bits == (uint64_t)INT64_MIN)
        fputs("CL_LONG_MIN", out);
    else
        fprintf(out, "%s%s", digits,
                in_c && !scalar_is_signed(value.scalar) && value.bits > INT32_MAX ? "u" : "");
}

static void print_numbers(enum language language, FILE *out, const Type__Field *field, const uint8_t *bytes)
{
    enum { IN_A_LINE = 16 };
    for (uint64_t i = 0; i < field->count; i++) {
        fputs(!i ? "" : i % IN_A_LINE ? ", " : ",\n        ", out);
        print_number(language, out, value_at(field, bytes, i));
    }
}

/* A NaN's payload has no literal, and C would move the fields of a packed struct. */
static bool has_exact_spelling(enum language language, const Type__Type *type, ProtobufCBinaryData value)
{
    if (type->size != value.len)
        return false;
    for (size_t f = 0; f < type->n_fields; f++) {
        const Type__Field *field = type->fields[f];
        if (language == LANGUAGE_C && (field->offset | type->size) % scalar_size(field->scalar))
            return false;
        for (uint64_t i = 0; i < field->count; i++)
            if (isnan(value_real(value_at(field, value.data, i))))
                return false;
    }
    return true;
}

static const char *c_scalar(Type__Scalar scalar)
{
    return scalar == TYPE__SCALAR__BYTE      ? "uchar"
           : scalar == TYPE__SCALAR__ADDRESS ? "ulong"
                                             : scalar_name(scalar);
}

/* Flattened names such as a.b and a_b could meet, so any that was changed ends in its place. */
static const char *member_name(const Type__Field *field, size_t place)
{
    const char *own = field->path + (*field->path == '.'), *name = literal_identifier(own);
    return strcmp(name, own) ? transient(FORMAT("%s_%zu", name, place)) : name;
}

static void declare_c_struct(FILE *out, const char *name, const Type__Type *type, const uint8_t *bytes)
{
    fputs("    struct {\n", out);
    for (size_t i = 0; i <= type->n_fields; i++) {
        const Type__Field *field = i < type->n_fields ? type->fields[i] : nullptr;
        if (padding_before(type, i))
            fprintf(out, "        cl_uchar gap_before_%zu[%" PRIu64 "];\n", i, padding_before(type, i));
        if (field)
            fprintf(out, field->count > 1 ? "        cl_%s %s[%" PRIu64 "];\n" : "        cl_%s %s;\n",
                    c_scalar(field->scalar), member_name(field, i), field->count);
    }
    fprintf(out, "    } %s = {\n", name);
    for (size_t i = 0; i < type->n_fields; i++) {
        const Type__Field *field = type->fields[i];
        fprintf(out, "        .%s = %s", member_name(field, i), field->count > 1 ? "{" : "");
        print_numbers(LANGUAGE_C, out, field, bytes);
        fprintf(out, "%s,\n", field->count > 1 ? "}" : "");
    }
    fputs("    };\n", out);
}

static void declare_python_struct(FILE *out, const char *name, const Type__Type *type, const uint8_t *bytes)
{
    fprintf(out, "    %s = struct.pack(\n        \"<%s\",\n", name, literal_layout(type));
    for (size_t i = 0; i < type->n_fields; i++) {
        const Type__Field *field = type->fields[i];
        fputs("        ", out);
        print_numbers(LANGUAGE_PYTHON, out, field, bytes);
        fprintf(out, ",  # %s\n", literal_remark(field->path + (*field->path == '.')));
    }
    fputs("    )\n", out);
}

static void declare_builtin(enum language language, FILE *out, const char *name, const Type__Field *field,
                            const uint8_t *bytes)
{
    bool is_vector = field->count > 1;
    const char *dtype = transient(FORMAT("np.%s%zu",
                                         scalar_is_float(field->scalar)    ? "float"
                                         : scalar_is_signed(field->scalar) ? "int"
                                                                           : "uint",
                                         8 * scalar_size(field->scalar)));
    if (language == LANGUAGE_C && is_vector)
        fprintf(out, "    cl_%s%" PRIu64 " %s = {{", c_scalar(field->scalar), field->count, name);
    else if (language == LANGUAGE_C)
        fprintf(out, "    cl_%s %s = ", c_scalar(field->scalar), name);
    else
        fprintf(out, "    %s = %s(%s", name, dtype, is_vector ? "[" : "");
    print_numbers(language, out, field, bytes);
    if (language == LANGUAGE_C)
        fputs(is_vector ? "}};\n" : ";\n", out);
    else
        fputs(field->count == 3 ? ", 0])\n" : is_vector ? "])\n" : ")\n", out);
}

bool literal_declare(enum language language, FILE *out, const char *name, const struct typed_argument *typed,
                     ProtobufCBinaryData value)
{
    const Type__Type *type = typed->type;
    const Type__Field *first = *type->fields;
    bool in_c = language == LANGUAGE_C;
    if (typed->origin == TYPE_UNKNOWN || !has_exact_spelling(language, type, value)) {
        Type__Field bytes = {.scalar = TYPE__SCALAR__BYTE, .count = value.len};
        if (typed->origin != TYPE_UNKNOWN && type->size == value.len)
            fprintf(out, "    %s %s\n", in_c ? "//" : "#",
                    literal_remark(transient(element_text(type, value.data, 16))));
        fprintf(out, in_c ? "    cl_uchar %s[] = {" : "    %s = bytes([", name);
        print_numbers(language, out, &bytes, value.data);
        fputs(!in_c ? "])\n" : value.len ? "};\n" : "0};\n", out);
        return false;
    }
    const Type__Type *builtin = type_builtin(
        transient(FORMAT(first->count > 1 ? "%s%" PRIu64 : "%s", c_scalar(first->scalar), first->count)));
    if (type->n_fields == 1 && !*first->path && !first->offset && builtin && builtin->size == type->size) {
        declare_builtin(language, out, name, first, value.data);
        return false;
    }
    (in_c ? declare_c_struct : declare_python_struct)(out, name, type, value.data);
    return !in_c;
}
