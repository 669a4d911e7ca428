#include "analysis/parser/conditions.h"

#include "base/directives.h"
#include "base/must.h"

struct place {
    CXFile file;
    unsigned offset;
};

/* From an #if to its #endif; or all of a header, which depends on what its #include does. */
struct chain {
    struct place start, inclusion;
    unsigned end;
    char *tests; /* of all its branches */
    bool has_else;
    causes causes;
};

struct definition {
    struct macro *macro;
    struct place place;
};

struct conditions {
    CXTranslationUnit unit;
    struct macros *macros;
    struct chain *chains, **varying; /* the latter have causes */
    struct definition *definitions;
    size_t chain_count, varying_count, definition_count;
};

/* Stands for #pragma pack, which bears on every type. */
static const char PACKING[] = "pack";

static struct place place_of(CXSourceLocation location)
{
    struct place place = {};
    clang_getExpansionLocation(location, &place.file, nullptr, nullptr, &place.offset);
    return place;
}

static void note_test(struct chain *chain, const struct directive *directive)
{
    text_append(&chain->tests, ";", "%s%s", text_ends(directive->keyword, "def") ? "defined " : "",
                directive->rest);
}

static void scan_text(struct conditions *all, CXFile file, const char *text, size_t size)
{
    size_t *open = nullptr, depth = 0;
    struct directive directive, previous = {};
    for (size_t position = 0; directive_next(text, size, &position, &directive); previous = directive) {
        const char *keyword = directive.keyword;
        struct place here = {file, directive.offset};
        if (text_has_word("define undef", keyword) ||
            (!strcmp(keyword, "pragma") && text_starts(directive.rest, PACKING))) {
            struct macro *macro = macros_define(all->macros, directive.rest, &previous);
            APPEND(all->definitions, all->definition_count, (struct definition){macro, here});
        } else if (text_starts(keyword, "if")) {
            APPEND(open, depth, all->chain_count);
            APPEND(all->chains, all->chain_count, (struct chain){.start = here, .end = size});
            note_test(&all->chains[all->chain_count - 1], &directive);
        } else if (depth && text_starts(keyword, "el")) {
            all->chains[open[depth - 1]].has_else = true;
            note_test(&all->chains[open[depth - 1]], &directive);
        } else if (depth && !strcmp(keyword, "endif")) {
            all->chains[open[--depth]].end = directive.offset;
        }
    }
    free(open);
}

static void scan_file(CXFile file, CXSourceLocation *stack, unsigned depth, CXClientData data)
{
    struct conditions *all = data;
    size_t size = 0;
    const char *text = clang_getFileContents(all->unit, file, &size);
    if (!text || clang_Location_isInSystemHeader(clang_getLocationForOffset(all->unit, file, 0)))
        return;
    if (depth)
        APPEND(
            all->chains, all->chain_count,
            (struct chain){.start = {file, 0}, .inclusion = place_of(*stack), .end = size, .has_else = true});
    scan_text(all, file, text, size);
}

static bool overlaps(const struct chain *chain, struct place start, unsigned end)
{
    return chain->start.offset <= end && start.offset <= chain->end &&
           clang_File_isEqual(chain->start.file, start.file);
}

/* A chain of one branch that holds the kernel was taken, wherever the kernel runs. */
static causes causes_between(const struct conditions *all, struct place start, unsigned end,
                             struct place kernel)
{
    causes found = 0;
    for (size_t i = 0; i < all->varying_count; i++) {
        const struct chain *chain = all->varying[i];
        if (overlaps(chain, start, end) && (chain->has_else || !overlaps(chain, kernel, kernel.offset)))
            found |= chain->causes;
    }
    return found;
}

static causes causes_at(const struct conditions *all, struct place place)
{
    return causes_between(all, place, place.offset, (struct place){});
}

/* Returns whether some macro gained a cause, which may give a chain one. */
static bool spread(struct conditions *all)
{
    bool gained = false;
    for (size_t i = 0; i < all->chain_count; i++) {
        struct chain *chain = &all->chains[i];
        causes found =
            chain->tests ? macros_test(all->macros, chain->tests) : causes_at(all, chain->inclusion);
        if (found && !chain->causes)
            APPEND(all->varying, all->varying_count, chain);
        chain->causes = found;
    }
    for (size_t i = 0; i < all->definition_count; i++)
        gained |= macro_add_causes(all->definitions[i].macro, causes_at(all, all->definitions[i].place));
    return gained;
}

struct conditions *conditions_find(CXTranslationUnit unit, struct macros *macros)
{
    struct conditions *all = NEW(struct conditions);
    *all = (struct conditions){.unit = unit, .macros = macros};
    clang_getInclusions(unit, scan_file, all);
    while (spread(all))
        continue;
    return all;
}

struct trace {
    const struct conditions *all;
    struct place kernel;
    CXCursorSet seen;
    causes found;
};

static void trace_declaration(struct trace *trace, CXCursor declaration);

static enum CXChildVisitResult trace_reference(CXCursor cursor, CXCursor, CXClientData trace)
{
    enum CXCursorKind kind = clang_getCursorKind(cursor);
    if (kind == CXCursor_TypeRef || kind == CXCursor_DeclRefExpr) {
        CXCursor definition = clang_getCursorDefinition(cursor);
        /* A constant's value depends on those before it. */
        trace_declaration(trace, clang_getCursorKind(definition) == CXCursor_EnumConstantDecl
                                     ? clang_getCursorSemanticParent(definition)
                                     : definition);
    }
    return CXChildVisit_Recurse;
}

static void trace_declaration(struct trace *trace, CXCursor declaration)
{
    if (clang_Cursor_isNull(declaration) ||
        clang_Location_isInSystemHeader(clang_getCursorLocation(declaration)) ||
        !clang_CXCursorSet_insert(trace->seen, declaration))
        return;
    CXSourceRange extent = clang_getCursorExtent(declaration);
    struct place start = place_of(clang_getRangeStart(extent)), end = place_of(clang_getRangeEnd(extent));
    size_t size = 0;
    const char *text = start.file ? clang_getFileContents(trace->all->unit, start.file, &size) : nullptr;
    if (!text || start.offset >= size)
        return;
    size_t last = clang_File_isEqual(start.file, end.file) && end.offset >= start.offset ? end.offset : size;
    /* Where a macro writes the declaration, its end is that macro's start. An attribute may follow it. */
    if (last == start.offset || clang_getCursorKind(declaration) != CXCursor_ParmDecl)
        last += strcspn(text + last, ";{");
    char *words = must(strndup(text + start.offset, last - start.offset));
    trace->found |=
        causes_between(trace->all, start, last, trace->kernel) | macros_use(trace->all->macros, words);
    free(words);
    clang_visitChildren(declaration, trace_reference, trace);
}

causes conditions_of(const struct conditions *conditions, CXCursor declaration, CXCursor kernel)
{
    if (!conditions->varying_count)
        return 0;
    struct trace trace = {conditions, place_of(clang_getCursorLocation(kernel)), clang_createCXCursorSet(),
                          macros_use(conditions->macros, PACKING)};
    trace_declaration(&trace, declaration);
    clang_disposeCXCursorSet(trace.seen);
    return trace.found;
}
