#include "analysis/types.h"

#include "base/must.h"
#include "base/opencl.h"

#include <inttypes.h>

/* Types of one field are made once each, and kept. */
static const Type__Type *simple_type(const char *name, Type__Field shape, uint64_t size)
{
    static Type__Type **made;
    static size_t count;
    for (size_t i = 0; i < count; i++)
        if (!strcmp(made[i]->name, name))
            return made[i];
    Type__Type type = TYPE__TYPE__INIT;
    type.name = (char *)name;
    type.size = size;
    type.fields = (Type__Field *[]){&shape};
    type.n_fields = 1;
    APPEND(made, count, message_copy(&type));
    return made[count - 1];
}

const Type__Type *type_builtin(const char *name)
{
    static const unsigned widths[] = {1, 2, 3, 4, 8, 16};
    const char *spelt_out = "unsigned ";
    char wanted[32], candidate[32];
    snprintf(wanted, sizeof wanted, text_starts(name, spelt_out) ? "u%s" : "%s",
             name + (text_starts(name, spelt_out) ? strlen(spelt_out) : 0));
    for (Type__Scalar scalar = 0; scalar <= TYPE__SCALAR__BYTE; scalar++) {
        if (!text_starts(wanted, scalar_name(scalar)))
            continue;
        for (size_t i = 0; i < (scalar == TYPE__SCALAR__BYTE ? 1 : COUNT(widths)); i++) {
            snprintf(candidate, sizeof candidate, i ? "%s%u" : "%s", scalar_name(scalar), widths[i]);
            if (strcmp(candidate, wanted) != 0)
                continue;
            Type__Field field = TYPE__FIELD__INIT;
            field.scalar = scalar;
            field.count = widths[i];
            field.form = i ? TYPE__FIELD__FORM__VECTOR : TYPE__FIELD__FORM__SINGLE;
            return simple_type(candidate, field, scalar_size(scalar) * (widths[i] == 3 ? 4 : widths[i]));
        }
    }
    return nullptr;
}

const Type__Type *type_of_bytes(void)
{
    /* Asked for with every argument of every call. */
    static const Type__Type *bytes;
    if (!bytes)
        bytes = type_builtin("byte");
    return bytes;
}

const Type__Type *type_of_pixel(const Cap__Image *image)
{
    static const struct {
        cl_uint order;
        const char *channels;
    } orders[] = {{CL_R, "r"},       {CL_A, "a"},         {CL_RG, "rg"},       {CL_RA, "ra"},
                  {CL_RGB, "rgb"},   {CL_RGBA, "rgba"},   {CL_BGRA, "bgra"},   {CL_ARGB, "argb"},
                  {CL_ABGR, "abgr"}, {CL_INTENSITY, "i"}, {CL_LUMINANCE, "l"}, {CL_DEPTH, "d"},
                  {CL_sRGB, "rgb"},  {CL_sRGBA, "rgba"},  {CL_sBGRA, "bgra"},  {CL_Rx, "rx"},
                  {CL_RGx, "rgx"},   {CL_RGBx, "rgbx"},   {CL_sRGBx, "rgbx"}};
    static const struct {
        cl_uint type;
        Type__Scalar scalar;
        const char *name;
    } types[] = {{CL_SNORM_INT8, TYPE__SCALAR__CHAR, "snorm8"},
                 {CL_SNORM_INT16, TYPE__SCALAR__SHORT, "snorm16"},
                 {CL_UNORM_INT8, TYPE__SCALAR__UCHAR, "unorm8"},
                 {CL_UNORM_INT16, TYPE__SCALAR__USHORT, "unorm16"},
                 {CL_SIGNED_INT8, TYPE__SCALAR__CHAR, "char"},
                 {CL_SIGNED_INT16, TYPE__SCALAR__SHORT, "short"},
                 {CL_SIGNED_INT32, TYPE__SCALAR__INT, "int"},
                 {CL_UNSIGNED_INT8, TYPE__SCALAR__UCHAR, "uchar"},
                 {CL_UNSIGNED_INT16, TYPE__SCALAR__USHORT, "ushort"},
                 {CL_UNSIGNED_INT32, TYPE__SCALAR__UINT, "uint"},
                 {CL_HALF_FLOAT, TYPE__SCALAR__HALF, "half"},
                 {CL_FLOAT, TYPE__SCALAR__FLOAT, "float"}};
    size_t o = 0, t = 0;
    while (o < COUNT(orders) && orders[o].order != image->channel_order)
        o++;
    while (t < COUNT(types) && types[t].type != image->channel_type)
        t++;
    /* Packed formats show as one number a pixel. */
    if (o == COUNT(orders) || t == COUNT(types) ||
        strlen(orders[o].channels) * scalar_size(types[t].scalar) != image->pixel_size)
        return type_builtin(image->pixel_size == 2 ? "ushort" : image->pixel_size == 4 ? "uint" : "");
    Type__Field field = TYPE__FIELD__INIT;
    field.scalar = types[t].scalar;
    field.channels = (char *)orders[o].channels;
    field.count = strlen(field.channels);
    field.form = TYPE__FIELD__FORM__CHANNELS;
    field.quantized = strstr(types[t].name, "norm") != nullptr;
    char name[32];
    snprintf(name, sizeof name, "%s %s", field.channels, types[t].name);
    return simple_type(name, field, image->pixel_size);
}

bool type_valid(const Type__Type *type)
{
    /* Each thread holds two elements in memory. */
    enum { LARGEST_TYPE = 64 << 20 };
    uint64_t end = 0;
    for (size_t i = 0; i < type->n_fields; i++) {
        const Type__Field *field = type->fields[i];
        if ((unsigned)field->scalar > TYPE__SCALAR__ADDRESS || !field->count || field->count > type->size ||
            field->offset < end || field->offset > type->size ||
            (field->form == TYPE__FIELD__FORM__VECTOR && field->count > 16))
            return false;
        end = field->offset + field->count * scalar_size(field->scalar);
    }
    return type->n_fields && end <= type->size && type->size <= LARGEST_TYPE;
}

const Type__Field *type_dense_field(const Type__Type *type)
{
    const Type__Field *field = *type->fields;
    return type->n_fields == 1 && field->count * scalar_size(field->scalar) == type->size ? field : nullptr;
}

bool type_has_floats(const Type__Type *type)
{
    for (size_t i = 0; i < type->n_fields; i++)
        if (scalar_is_float(type->fields[i]->scalar))
            return true;
    return false;
}

bool type_has_padding(const Type__Type *type)
{
    uint64_t used = 0;
    for (size_t i = 0; i < type->n_fields; i++)
        used += type->fields[i]->count * scalar_size(type->fields[i]->scalar);
    return used < type->size;
}

bool type_has_bytes(const Type__Type *type)
{
    for (size_t i = 0; i < type->n_fields; i++)
        if (type->fields[i]->scalar == TYPE__SCALAR__BYTE)
            return true;
    return false;
}

bool types_agree(const Type__Type *a, const Type__Type *b)
{
    const Type__Field *left = type_dense_field(a), *right = type_dense_field(b);
    if (left && right)
        return left->scalar == right->scalar;
    bool same = a->size == b->size && a->n_fields == b->n_fields;
    for (size_t i = 0; same && i < a->n_fields; i++) {
        const Type__Field *x = a->fields[i], *y = b->fields[i];
        same = x->offset == y->offset && x->scalar == y->scalar && x->count == y->count;
    }
    return same;
}

bool messages_equal(const void *a, const void *b)
{
    size_t size = a ? protobuf_c_message_get_packed_size(a) : 0;
    if (!a || !b || size != protobuf_c_message_get_packed_size(b))
        return a == b;
    uint8_t *packed = NEW_ARRAY(uint8_t, 2 * size);
    protobuf_c_message_pack(a, packed);
    protobuf_c_message_pack(b, packed + size);
    bool equal = !memcmp(packed, packed + size, size);
    free(packed);
    return equal;
}

uint64_t type_width(const Type__Type *type)
{
    uint64_t width = 0;
    for (size_t i = 0; i < type->n_fields; i++)
        width += type->fields[i]->count;
    return width;
}

char *field_path(const Type__Field *field, uint64_t index)
{
    switch (field->form) {
    case TYPE__FIELD__FORM__ARRAY:
        return FORMAT("%s[%" PRIu64 "]", field->path, index);
    case TYPE__FIELD__FORM__CHANNELS:
        return FORMAT(".%c", field->channels[index]);
    case TYPE__FIELD__FORM__VECTOR:
        return field->count <= 4 ? FORMAT("%s.%c", field->path, "xyzw"[index])
                                 : FORMAT("%s.s%" PRIX64, field->path, index);
    default:
        return COPY(field->path);
    }
}

static void print_field(FILE *out, const Type__Field *field, const char *bytes, uint64_t most)
{
    const char *brackets = field->form == TYPE__FIELD__FORM__ARRAY ? "[]" : field->count > 1 ? "()" : "";
    if (*field->path)
        fprintf(out, "%s = ", field->path + (*field->path == '.'));
    fprintf(out, "%.1s", brackets);
    for (uint64_t i = 0; i < field->count && i < most; i++)
        fprintf(out, i ? ", %s" : "%s",
                value_text(value_load(field->scalar, bytes + field->offset + i * scalar_size(field->scalar)),
                           false)
                    .text);
    fprintf(out, "%s%s", field->count > most ? ", ..." : "", brackets + (*brackets != '\0'));
}

char *element_text(const Type__Type *type, const void *bytes, uint64_t most)
{
    struct text_stream stream;
    FILE *out = text_begin(&stream);
    bool braced = *type->fields[0]->path;
    fputs(braced ? "{" : "", out);
    for (size_t i = 0; i < type->n_fields && i < most; i++) {
        fputs(i ? ", " : "", out);
        print_field(out, type->fields[i], bytes, most);
    }
    fprintf(out, "%s%s", type->n_fields > most ? ", ..." : "", braced ? "}" : "");
    return text_end(&stream);
}
