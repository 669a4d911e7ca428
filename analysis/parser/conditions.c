#include "analysis/parser/conditions.h"

#include "base/directives.h"
#include "base/must.h"
#include "format/table.h"

#include <ctype.h>

/* The specification, the device's record or another language decides these. */
static const char SETTLED[] =
    "__OPENCL_VERSION__ __OPENCL_CPP_VERSION__ __IMAGE_SUPPORT__ __ENDIAN_LITTLE__ __FAST_RELAXED_MATH__ "
    "__NV_CL_C_VERSION __AMD__ POCL_DEVICE_ADDRESS_BITS __cplusplus __CUDACC__ __HIPCC__ __METAL_VERSION__ "
    "__has_include __LINE__ __FILE__ __COUNTER__ __VA_ARGS__";

struct macro {
    char *name;
    char *bodies; /* of all its definitions, in whichever branch; null if it has none */
    bool given;   /* by an option */
    bool tested, valued;
    UT_hash_handle hh;
};

struct scan {
    CXTranslationUnit unit;
    struct macro *macros;
    struct macro **valued; /* in the order found */
    size_t valued_count;
};

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

static struct macro *macro_at(struct scan *scan, const char *text)
{
    struct macro *macro = nullptr;
    size_t length = name_length(text);
    HASH_FIND(hh, scan->macros, text, length, macro);
    if (!macro) {
        macro = NEW(struct macro);
        macro->name = must(strndup(text, length));
        HASH_ADD_KEYPTR(hh, scan->macros, macro->name, length, macro);
    }
    return macro;
}

static struct macro *note_definition(struct scan *scan, const char *text)
{
    struct macro *macro = macro_at(scan, text);
    text_append(&macro->bodies, "", "%s", text + name_length(text));
    return macro;
}

static void note_condition(struct scan *scan, const char *text, bool after_defined)
{
    for (size_t length; *text; text += length ? length : 1) {
        if (!(length = name_length(text)))
            continue;
        struct macro *macro = macro_at(scan, text);
        if (!after_defined && !macro->valued)
            APPEND(scan->valued, scan->valued_count, macro);
        macro->tested = true;
        macro->valued |= !after_defined;
        after_defined = !strcmp(macro->name, "defined");
    }
}

static void scan_file(CXFile file, CXSourceLocation *, unsigned, CXClientData data)
{
    struct scan *scan = data;
    size_t size = 0;
    const char *text = clang_getFileContents(scan->unit, file, &size);
    if (!text || clang_Location_isInSystemHeader(clang_getLocationForOffset(scan->unit, file, 0)))
        return;
    struct directive directive;
    for (size_t position = 0; directive_next(text, size, &position, &directive);)
        if (!strcmp(directive.keyword, "define"))
            note_definition(scan, directive.rest);
        else if (text_starts(directive.keyword, "if") || text_starts(directive.keyword, "elif"))
            note_condition(scan, directive.rest, text_ends(directive.keyword, "def"));
}

/* Returns the language version that the program chose, or null. */
static const char *scan_options(struct scan *scan, const Type__Request *request)
{
    const char *version = nullptr;
    for (size_t i = 0, versions = 0; i < request->n_arguments; i++) {
        const char *option = request->arguments[i];
        /* The first is clcap's default. */
        if (text_starts(option, "-cl-std=") && versions++)
            version = option + strlen("-cl-std=");
        if (text_starts(option, "-D") || text_starts(option, "-U"))
            note_definition(scan,
                            option[2] || i + 1 == request->n_arguments ? option + 2 : request->arguments[++i])
                ->given = true;
    }
    return version;
}

static bool is_open(const struct macro *macro, const char *version)
{
    const char *name = macro->name;
    bool guard = macro->bodies && !*macro->bodies;
    if (!macro->tested || macro->given || guard || text_has_word(SETTLED, name))
        return false;
    if (!strcmp(name, "__OPENCL_C_VERSION__"))
        return !version;
    /* Before 3.0, some drivers define the feature macros and some do not. */
    if (text_starts(name, "__opencl_c_"))
        return !version || strcmp(version, "CL3.0") != 0;
    return text_starts(name, "__") || text_starts(name, "POCL_") || text_starts(name, "FP_FAST_");
}

struct open_macro *conditions_open_macros(CXTranslationUnit unit, const Type__Request *request, size_t *count)
{
    struct scan scan = {.unit = unit};
    const char *version = scan_options(&scan, request);
    clang_getInclusions(unit, scan_file, &scan);
    for (size_t i = 0; i < scan.valued_count; i++)
        if (scan.valued[i]->bodies)
            note_condition(&scan, scan.valued[i]->bodies, false);
    free(scan.valued);
    struct open_macro *open = nullptr;
    *count = 0;
    for (const struct macro *macro = scan.macros; macro; macro = macro->hh.next)
        if (is_open(macro, version))
            APPEND(open, *count, (struct open_macro){macro->name, macro->valued});
    return open;
}
