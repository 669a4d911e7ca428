/* clcap-parser: gives the kernels and types of a source text, with libclang. It is a process of its own
 * because libclang crashes drivers, and may crash on a stranger's source. Only clcap starts it. */
#include "analysis/parser/doubts.h"
#include "analysis/parser/flatten.h"
#include "analysis/parser/overlay.h"
#include "analysis/parser/trace.h"
#include "base/child.h"
#include "base/must.h"

#include <unistd.h>

struct walk {
    Type__Reply *reply;
    const char *main_file;
    struct tracer *tracer;
};

static Type__Type *find_type(const struct walk *walk, CXType type, CXCursor declaration, CXCursor kernel)
{
    Type__Type *flat = flatten_type(type);
    return flat && tracer_follow(walk->tracer, declaration, kernel, &flat->causes) ? flat : nullptr;
}

static void add_kernel(const struct walk *walk, CXCursor cursor)
{
    Type__Signature *kernel = NEW(Type__Signature);
    type__signature__init(kernel);
    kernel->name = take_string(clang_getCursorSpelling(cursor));
    CXFile file = nullptr;
    clang_getExpansionLocation(clang_getCursorLocation(cursor), &file, &kernel->first_line, nullptr, nullptr);
    kernel->file = take_string(clang_getFileName(file));
    if (!strcmp(kernel->file, walk->main_file))
        *kernel->file = '\0';
    for (int i = 0; i < clang_Cursor_getNumArguments(cursor); i++) {
        CXCursor argument = clang_Cursor_getArgument(cursor, i);
        CXType type = clang_getCursorType(argument), canonical = clang_getCanonicalType(type);
        Type__Parameter *parameter = NEW(Type__Parameter);
        type__parameter__init(parameter);
        parameter->name = take_string(clang_getCursorSpelling(argument));
        parameter->declared = tidy_spelling(take_string(clang_getTypeSpelling(type)), false);
        parameter->pointer = canonical.kind == CXType_Pointer || canonical.kind == CXType_ConstantArray ||
                             canonical.kind == CXType_IncompleteArray;
        if (canonical.kind == CXType_Pointer)
            canonical = clang_getPointeeType(canonical);
        else if (parameter->pointer)
            canonical = clang_getArrayElementType(canonical);
        parameter->type = find_type(walk, canonical, argument, cursor);
        APPEND(kernel->parameters, kernel->n_parameters, parameter);
    }
    APPEND(walk->reply->kernels, walk->reply->n_kernels, kernel);
}

/* libclang does not say which functions are kernels. clcap looks them up by name, so a few more do no harm.
 */
static bool may_be_kernel(CXCursor cursor)
{
    CXType type = clang_getCursorType(cursor);
    return clang_getCursorKind(cursor) == CXCursor_FunctionDecl &&
           clang_getResultType(type).kind == CXType_Void;
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor, CXClientData data)
{
    const struct walk *walk = data;
    enum CXCursorKind kind = clang_getCursorKind(cursor);
    if (clang_Location_isInSystemHeader(clang_getCursorLocation(cursor)))
        return CXChildVisit_Continue;
    if (may_be_kernel(cursor))
        add_kernel(walk, cursor);
    Type__Type *named = kind == CXCursor_TypedefDecl || kind == CXCursor_StructDecl
                            ? find_type(walk, clang_getCursorType(cursor), cursor, clang_getNullCursor())
                            : nullptr;
    if (named) {
        free(named->name);
        named->name = take_string(clang_getCursorSpelling(cursor));
        APPEND(walk->reply->named, walk->reply->n_named, named);
    }
    return kind == CXCursor_UnexposedDecl || kind == CXCursor_LinkageSpec ? CXChildVisit_Recurse
                                                                          : CXChildVisit_Continue;
}

/* After an error libclang carries on, and takes each type that it does not know for int. */
static char *first_error(CXTranslationUnit unit)
{
    for (unsigned i = 0; i < clang_getNumDiagnostics(unit); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit, i);
        if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error)
            return take_string(clang_formatDiagnostic(diagnostic, CXDiagnostic_DisplaySourceLocation));
    }
    return nullptr;
}

static enum CXChildVisitResult add_inclusion(CXCursor cursor, CXCursor, CXClientData data)
{
    Type__Reply *reply = data;
    if (clang_getCursorKind(cursor) != CXCursor_InclusionDirective)
        return CXChildVisit_Continue;
    Type__Inclusion *inclusion = NEW(Type__Inclusion);
    type__inclusion__init(inclusion);
    CXFile file = nullptr;
    clang_getExpansionLocation(clang_getCursorLocation(cursor), &file, nullptr, nullptr, &inclusion->offset);
    inclusion->includer = take_string(clang_getFileName(file));
    inclusion->name = take_string(clang_getCursorSpelling(cursor));
    APPEND(reply->inclusions, reply->n_inclusions, inclusion);
    return CXChildVisit_Continue;
}

static CXTranslationUnit parse(const Type__Request *request, char *const *more, size_t more_count,
                               Type__Reply *reply)
{
    struct CXUnsavedFile *files = NEW_ARRAY(struct CXUnsavedFile, request->n_files);
    for (size_t i = 0; i < request->n_files; i++) {
        const Type__File *file = request->files[i];
        files[i] = (struct CXUnsavedFile){file->name, file->text.len ? (const char *)file->text.data : "",
                                          file->text.len};
    }
    const char **arguments = nullptr;
    size_t count = 0;
    for (const char *const *argument = overlay_arguments(); *argument; argument++)
        APPEND(arguments, count, *argument);
    /* With this macro, clang's own header claims extensions and features that the device may lack. */
    APPEND(arguments, count, "-U__SPIR__");
    for (size_t i = 0; i < request->n_arguments; i++)
        APPEND(arguments, count, request->arguments[i]);
    for (size_t i = 0; i < more_count; i++)
        APPEND(arguments, count, more[i]);
    CXTranslationUnit unit = nullptr;
    unsigned flags = CXTranslationUnit_SkipFunctionBodies | CXTranslationUnit_KeepGoing;
    if (request->inclusions)
        flags |= CXTranslationUnit_DetailedPreprocessingRecord;
    if (clang_parseTranslationUnit2(clang_createIndex(0, 0), files->Filename, arguments, (int)count, files,
                                    (unsigned)request->n_files, flags, &unit))
        reply->error = "libclang would not parse it";
    else if (request->inclusions)
        clang_visitChildren(clang_getTranslationUnitCursor(unit), add_inclusion, reply);
    else
        reply->error = first_error(unit);
    free(arguments);
    free(files);
    return unit;
}

static void collect(CXTranslationUnit unit, const Type__Request *request, const struct conditions *conditions,
                    Type__Reply *reply)
{
    struct walk walk = {reply, request->files[0]->name, tracer_create(unit, conditions)};
    clang_visitChildren(clang_getTranslationUnitCursor(unit), visit, &walk);
    tracer_destroy(walk.tracer);
}

static void reparse(const Type__Request *request, const struct conditions *conditions, char *const *more,
                    size_t count, Type__Reply *reply)
{
    CXTranslationUnit unit = parse(request, more, count, reply);
    if (unit)
        collect(unit, request, conditions, reply);
    clang_disposeTranslationUnit(unit);
}

static void answer(const Type__Request *request, Type__Reply *reply)
{
    static struct conditions conditions;
    CXTranslationUnit unit = parse(request, nullptr, 0, reply);
    if (reply->error || request->inclusions)
        return;
    conditions_find(&conditions, request);
    collect(unit, request, &conditions, reply);
    doubts_raise(&conditions, request, reparse, reply);
    reply->tested = conditions.macros->tested;
    reply->n_tested = conditions.macros->tested_count;
}

int main(void)
{
    static struct channel channel = {.descriptor = CHILD_CHANNEL};
    static Type__Reply reply = TYPE__REPLY__INIT;
    static Type__Request *request;
    if (channel_receive(&channel, &type__request__descriptor, 0, &request) || !request->n_files) {
        fputs("clcap-parser is started by clcap, not by hand\n", stderr);
        return EXIT_TROUBLE;
    }
    struct failure why;
    if (!overlay_enter(request->folder, request->directory, &why))
        reply.error = why.text;
    else
        answer(request, &reply);
    _exit(channel_send(&channel, &reply) ? EXIT_WELL : EXIT_TROUBLE);
}
