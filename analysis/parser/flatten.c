#include "analysis/parser/flatten.h"

#include "analysis/scalars.h"
#include "base/must.h"

enum { MOST_FIELDS = 16384, DEEPEST = 32 };

char *take_string(CXString string)
{
    char *text = COPY(clang_getCString(string) ? clang_getCString(string) : "");
    clang_disposeString(string);
    return text;
}

static void replace_all(char *text, const char *from, const char *to)
{
    for (char *at = text; (at = strstr(at, from)); at += strlen(to)) {
        memmove(at + strlen(to), at + strlen(from), strlen(at + strlen(from)) + 1);
        for (size_t i = 0; to[i]; i++)
            at[i] = to[i];
    }
}

char *tidy_spelling(char *spelling, bool bare)
{
    static const char *const changes[][2] = {
        {"__private ", ""},         {"__private", ""},    {"__generic ", ""},   {"__global", "global"},
        {"__constant", "constant"}, {"__local", "local"}, {"__read_", "read_"}, {"__write_", "write_"}};
    static const char *const qualifiers[] = {"const ", "volatile ", "global ", "constant ", "local "};
    for (size_t i = 0; i < COUNT(changes); i++)
        replace_all(spelling, changes[i][0], changes[i][1]);
    for (size_t i = 0; bare && i < COUNT(qualifiers); i++)
        if (text_starts(spelling, qualifiers[i]))
            memmove(spelling, spelling + strlen(qualifiers[i]), strlen(spelling) - strlen(qualifiers[i]) + 1);
    for (char *end = spelling + strlen(spelling); end > spelling && end[-1] == ' ';)
        *--end = '\0';
    return spelling;
}

static CXType resolve(CXType type)
{
    type = clang_getCanonicalType(type);
    if (type.kind == CXType_Atomic)
        return resolve(clang_Type_getValueType(type));
    return type.kind == CXType_Enum ? resolve(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type)))
                                    : type;
}

static bool find_scalar(CXType type, Type__Scalar *scalar)
{
    static const struct {
        enum CXTypeKind kind;
        Type__Scalar scalar;
    } scalars[] = {{CXType_Char_S, TYPE__SCALAR__CHAR},   {CXType_SChar, TYPE__SCALAR__CHAR},
                   {CXType_UChar, TYPE__SCALAR__UCHAR},   {CXType_Char_U, TYPE__SCALAR__UCHAR},
                   {CXType_Bool, TYPE__SCALAR__UCHAR},    {CXType_Short, TYPE__SCALAR__SHORT},
                   {CXType_UShort, TYPE__SCALAR__USHORT}, {CXType_Int, TYPE__SCALAR__INT},
                   {CXType_UInt, TYPE__SCALAR__UINT},     {CXType_Long, TYPE__SCALAR__LONG},
                   {CXType_ULong, TYPE__SCALAR__ULONG},   {CXType_Half, TYPE__SCALAR__HALF},
                   {CXType_Float16, TYPE__SCALAR__HALF},  {CXType_Float, TYPE__SCALAR__FLOAT},
                   {CXType_Double, TYPE__SCALAR__DOUBLE}, {CXType_Pointer, TYPE__SCALAR__ADDRESS}};
    type = resolve(type);
    for (size_t i = 0; i < COUNT(scalars); i++)
        if (scalars[i].kind == type.kind &&
            clang_Type_getSizeOf(type) == (long long)scalar_size(scalars[i].scalar)) {
            *scalar = scalars[i].scalar;
            return true;
        }
    return false;
}

struct spot {
    Type__Type *whole;
    const char *path;
    uint64_t offset;
    int depth;
};

static void add_field(struct spot spot, Type__Scalar scalar, uint64_t count, Type__Field__Form form)
{
    Type__Field *field = NEW(Type__Field);
    type__field__init(field);
    field->path = COPY(spot.path);
    field->offset = spot.offset;
    field->scalar = scalar;
    field->count = count;
    field->form = form;
    APPEND(spot.whole->fields, spot.whole->n_fields, field);
}

static void add_type(struct spot spot, CXType type);

static enum CXVisitorResult join_name(CXCursor member, CXClientData names)
{
    char *name = take_string(clang_getCursorSpelling(member));
    text_append(names, "_or_", "%s", *name ? name : "others");
    free(name);
    return CXVisit_Continue;
}

static enum CXVisitorResult find_irregular(CXCursor member, CXClientData found)
{
    *(bool *)found |=
        clang_Cursor_isBitField(member) || clang_Type_getSizeOf(clang_getCursorType(member)) <= 0;
    return CXVisit_Continue;
}

/* A union's bytes may be any member's. A C++ class, and a struct that ends in an array of no fixed size, may
 * use bytes that no member shows. */
static bool is_plain_struct(CXType type)
{
    CXCursor declaration = clang_getTypeDeclaration(type);
    bool irregular = false;
    if (type.kind != CXType_Record || clang_getCursorKind(declaration) != CXCursor_StructDecl ||
        clang_getCursorLanguage(declaration) != CXLanguage_C)
        return false;
    clang_Type_visitFields(type, find_irregular, &irregular);
    return !irregular;
}

static enum CXVisitorResult add_member(CXCursor member, CXClientData data)
{
    struct spot spot = *(const struct spot *)data;
    CXType type = resolve(clang_getCursorType(member));
    char *name = take_string(clang_getCursorSpelling(member));
    if (!*name && !is_plain_struct(type))
        clang_Type_visitFields(type, join_name, &name);
    char *path = FORMAT("%s%s%s", spot.path, *name ? "." : "", name);
    add_type((struct spot){spot.whole, path, spot.offset + clang_Cursor_getOffsetOfField(member) / 8,
                           spot.depth + 1},
             type);
    free(path);
    free(name);
    return CXVisit_Continue;
}

/* Whatever is not understood is bytes, and never taken for padding. */
static void add_type(struct spot spot, CXType type)
{
    type = resolve(type);
    long long size = clang_Type_getSizeOf(type), count = clang_getNumElements(type);
    Type__Scalar scalar = TYPE__SCALAR__BYTE;
    size_t *fields = &spot.whole->n_fields, before = *fields;
    if (size <= 0)
        return;
    if (find_scalar(type, &scalar)) {
        add_field(spot, scalar, 1, TYPE__FIELD__FORM__SINGLE);
    } else if (count > 0 && find_scalar(clang_getElementType(type), &scalar)) {
        add_field(spot, scalar, count,
                  type.kind == CXType_ConstantArray ? TYPE__FIELD__FORM__ARRAY : TYPE__FIELD__FORM__VECTOR);
    } else if (spot.depth < DEEPEST && type.kind == CXType_ConstantArray) {
        for (long long i = 0; i < count && *fields - before <= MOST_FIELDS; i++) {
            char *path = FORMAT("%s[%lld]", spot.path, i);
            add_type((struct spot){spot.whole, path, spot.offset + i * (size / count), spot.depth + 1},
                     clang_getElementType(type));
            free(path);
        }
    } else if (spot.depth < DEEPEST && is_plain_struct(type)) {
        clang_Type_visitFields(type, add_member, &spot);
    }
    if (*fields - before > MOST_FIELDS)
        *fields = before;
    if (*fields == before)
        add_field(spot, TYPE__SCALAR__BYTE, size, TYPE__FIELD__FORM__ARRAY);
}

Type__Type *flatten_type(CXType type)
{
    type = resolve(type);
    if ((type.kind >= CXType_OCLImage1dRO && type.kind <= CXType_OCLReserveID) || type.kind == CXType_Pipe ||
        type.kind == CXType_Void || type.kind == CXType_FunctionProto || clang_Type_getSizeOf(type) <= 0)
        return nullptr;
    Type__Type *flat = NEW(Type__Type);
    type__type__init(flat);
    flat->size = clang_Type_getSizeOf(type);
    add_type((struct spot){flat, "", 0, 0}, type);
    const Type__Field *only = flat->n_fields == 1 && !*flat->fields[0]->path ? flat->fields[0] : nullptr;
    if (only && only->form != TYPE__FIELD__FORM__ARRAY && only->scalar != TYPE__SCALAR__ADDRESS)
        flat->name = only->count == 1 ? COPY(scalar_name(only->scalar))
                                      : FORMAT("%s%u", scalar_name(only->scalar), (unsigned)only->count);
    else
        flat->name = tidy_spelling(take_string(clang_getTypeSpelling(type)), true);
    return flat;
}
