#include "analysis/parser/trace.h"

#include "analysis/parser/flatten.h"
#include "base/directives.h"
#include "base/must.h"
#include "format/table.h"

#include <ctype.h>

/* What a name in an attribute may refer to: libclang does not say. */
struct namesakes {
    char *name;
    CXCursor *declarations;
    size_t count;
    UT_hash_handle hh;
};

struct tracer {
    const struct conditions *conditions;
    struct namesakes *names;
    causes packing; /* which bear on every type */
    CXCursor kernel;
    struct place built;
    CXCursorSet seen;
    bool *headers_seen;
    causes found;
    bool sound;
};

static enum CXChildVisitResult note_name(CXCursor cursor, CXCursor, CXClientData data)
{
    struct tracer *tracer = data;
    enum CXCursorKind kind = clang_getCursorKind(cursor);
    if (kind == CXCursor_FunctionDecl || clang_Location_isInSystemHeader(clang_getCursorLocation(cursor)))
        return CXChildVisit_Continue;
    if (clang_isDeclaration(kind) && kind != CXCursor_FieldDecl) {
        struct namesakes *known = nullptr;
        char *name = take_string(clang_getCursorSpelling(cursor));
        HASH_FIND_STR(tracer->names, name, known);
        if (known) {
            free(name);
        } else {
            known = NEW(struct namesakes);
            known->name = name;
            HASH_ADD_KEYPTR(hh, tracer->names, name, strlen(name), known);
            if (!TABLE_ADDED(known))
                must_die();
        }
        APPEND(known->declarations, known->count, cursor);
    }
    return kind == CXCursor_VarDecl ? CXChildVisit_Continue : CXChildVisit_Recurse;
}

struct tracer *tracer_create(CXTranslationUnit unit, const struct conditions *conditions)
{
    struct tracer *tracer = NEW(struct tracer);
    *tracer = (struct tracer){.conditions = conditions,
                              .packing = macros_use(conditions->macros, PACKING),
                              .kernel = clang_getNullCursor()};
    clang_visitChildren(clang_getTranslationUnitCursor(unit), note_name, tracer);
    return tracer;
}

void tracer_destroy(struct tracer *tracer)
{
    for (struct namesakes *each = tracer->names; each; each = each->hh.next) {
        free(each->name);
        free(each->declarations);
    }
    TABLE_FREE(tracer->names);
    free(tracer);
}

static struct place place_of(const struct tracer *tracer, CXSourceLocation location)
{
    CXFile file = nullptr;
    unsigned offset = 0;
    clang_getExpansionLocation(location, &file, nullptr, nullptr, &offset);
    char *name = file ? take_string(clang_getFileName(file)) : nullptr;
    const struct text *text = name ? texts_find(&tracer->conditions->texts, name) : nullptr;
    free(name);
    return (struct place){text && offset < text->size ? text : nullptr, offset};
}

static void follow(struct tracer *tracer, CXCursor declaration);

static enum CXChildVisitResult follow_reference(CXCursor cursor, CXCursor, CXClientData tracer)
{
    enum CXCursorKind kind = clang_getCursorKind(cursor);
    if (kind == CXCursor_TypeRef || kind == CXCursor_DeclRefExpr)
        follow(tracer, clang_getCursorDefinition(cursor));
    return CXChildVisit_Recurse;
}

/* Those that the last use of the macros met. */
static void follow_names(struct tracer *tracer)
{
    const struct macros *macros = tracer->conditions->macros;
    struct namesakes **found = NEW_ARRAY(struct namesakes *, macros->met_count);
    size_t count = macros->met_count;
    for (size_t i = 0; i < count; i++)
        HASH_FIND_STR(tracer->names, macros->met[i], found[i]);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; found[i] && k < found[i]->count; k++)
            follow(tracer, found[i]->declarations[k]);
    free(found);
}

static void follow_stretch(struct tracer *tracer, struct place start, size_t end)
{
    const struct conditions *all = tracer->conditions;
    char *words = text_plain(start.text, start.offset, end);
    tracer->found |= conditions_between(all, start, end, tracer->built) | macros_use(all->macros, words);
    free(words);
    bool includes = macros_met(all->macros, "include");
    if (macros_met(all->macros, "__attribute__") || macros_met(all->macros, "__attribute") ||
        macros_met(all->macros, "_Alignas") || macros_met(all->macros, "alignas"))
        follow_names(tracer);
    const struct text *header = nullptr;
    for (size_t position = 0; includes && (header = conditions_next_header(all, start, end, &position));)
        if (!tracer->headers_seen[header - all->texts.items]) {
            tracer->headers_seen[header - all->texts.items] = true;
            follow_stretch(tracer, (struct place){header, 0}, header->size);
        }
}

static void follow_text(struct tracer *tracer, CXCursor declaration)
{
    CXSourceRange extent = clang_getCursorExtent(declaration);
    struct place start = place_of(tracer, clang_getRangeStart(extent)),
                 end = place_of(tracer, clang_getRangeEnd(extent));
    if (!start.text)
        return;
    const char *bytes = start.text->bytes;
    size_t size = start.text->size,
           last = end.text == start.text && end.offset >= start.offset ? end.offset : size;
    /* Where a macro's argument ends the declaration, its end is that macro's start. Macros that come to
     * nothing here may stand on either side of it. */
    bool parameter = clang_getCursorKind(declaration) == CXCursor_ParmDecl && last > start.offset;
    last += directives_span(bytes + last, size - last, parameter ? ",)" : ";{");
    while (start.offset &&
           (isblank((unsigned char)bytes[start.offset - 1]) || text_name_length(bytes + start.offset - 1)))
        start.offset--;
    follow_stretch(tracer, start, last);
}

static void follow(struct tracer *tracer, CXCursor declaration)
{
    enum CXCursorKind kind = clang_getCursorKind(declaration);
    /* A constant's value depends on those before it. */
    if (kind == CXCursor_EnumConstantDecl)
        declaration = clang_getCursorSemanticParent(declaration);
    if (clang_Cursor_isNull(declaration) ||
        clang_Location_isInSystemHeader(clang_getCursorLocation(declaration)) ||
        !clang_CXCursorSet_insert(tracer->seen, declaration))
        return;
    tracer->sound &= !clang_isInvalidDeclaration(declaration);
    follow_text(tracer, declaration);
    clang_visitChildren(declaration, follow_reference, tracer);
}

/* Where the kernel is written, unless another branch may have one of the same name. */
static struct place sole_place(const struct tracer *tracer, CXCursor kernel)
{
    struct place place = place_of(tracer, clang_getCursorLocation(kernel));
    char *name = take_string(clang_getCursorSpelling(kernel));
    bool sole = place.text &&
                conditions_between(tracer->conditions, place, place.offset, (struct place){}) !=
                    conditions_between(tracer->conditions, place, place.offset, place) &&
                text_starts(place.text->bytes + place.offset, name) &&
                texts_count_name(&tracer->conditions->texts, name) == 1;
    free(name);
    return sole ? place : (struct place){};
}

bool tracer_follow(struct tracer *tracer, CXCursor declaration, CXCursor kernel, causes *found)
{
    if (!clang_equalCursors(kernel, tracer->kernel))
        tracer->built = sole_place(tracer, tracer->kernel = kernel);
    tracer->seen = clang_createCXCursorSet();
    tracer->headers_seen = NEW_ARRAY(bool, tracer->conditions->texts.count);
    tracer->found = tracer->packing;
    tracer->sound = true;
    follow(tracer, declaration);
    clang_disposeCXCursorSet(tracer->seen);
    free(tracer->headers_seen);
    *found = tracer->found;
    return tracer->sound;
}
