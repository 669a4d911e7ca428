#include "analysis/parser/macros.h"

#include "base/must.h"
#include "format/table.h"

#include <ctype.h>

/* The same for every OpenCL device; as are the macros of other languages, which begin with these. */
static const char CONSTANT[] =
    "__OPENCL_CPP_VERSION__ __FAST_RELAXED_MATH__ __cplusplus __has_include __LINE__ "
    "__FILE__ __COUNTER__ __VA_ARGS__";
static const char *const OTHER_LANGUAGES[] = {"__CUDA", "__HIP", "__METAL", "__NVCC", nullptr};
static const char OF_THE_DEVICE[] = "__OPENCL_VERSION__ __IMAGE_SUPPORT__ __ENDIAN_LITTLE__ "
                                    "__NV_CL_C_VERSION __AMD__ POCL_DEVICE_ADDRESS_BITS";
static const char *const OF_COMPILERS[] = {"__", "POCL_", "CLANG_", "LLVM_", "FP_FAST_", "_LP64", nullptr};

struct macro {
    char *name;
    char *bodies;            /* of all its definitions, in whichever branch; null if it has none */
    bool given, guards;      /* by an option; and see macros_note_guard */
    causes identity, causes; /* its own bit, once tested; and those of the chains that define it */
    uint64_t met, expanded;  /* in which visit it last was */
    UT_hash_handle hh;
};

static struct macro *macro_at(struct macros *macros, const char *text)
{
    struct macro *macro = nullptr;
    size_t length = text_name_length(text);
    HASH_FIND(hh, macros->table, text, length, macro);
    if (!macro) {
        macro = NEW(struct macro);
        macro->name = must(strndup(text, length));
        HASH_ADD_KEYPTR(hh, macros->table, macro->name, length, macro);
        if (!TABLE_ADDED(macro))
            must_die();
    }
    return macro;
}

struct macro *macros_define(struct macros *macros, const char *text)
{
    struct macro *macro = macro_at(macros, text);
    text_append(&macro->bodies, ";", "%s", text + text_name_length(text));
    return macro;
}

void macros_note_guard(struct macros *macros, const char *name)
{
    macro_at(macros, name)->guards = true;
}

struct macros *macros_create(const Type__Request *request)
{
    struct macros *macros = NEW(struct macros);
    for (size_t i = 0, versions = 0; i < request->n_arguments; i++) {
        const char *option = request->arguments[i];
        /* The first is clcap's default. */
        if (text_starts(option, "-cl-std=") && versions++)
            macros->version = option + strlen("-cl-std=");
        if (!text_starts(option, "-D") && !text_starts(option, "-U"))
            continue;
        const char *text = option[2] || i + 1 == request->n_arguments ? option + 2 : request->arguments[++i];
        macros_define(macros, text)->given = true;
    }
    return macros;
}

bool macro_add_causes(struct macro *macro, causes added)
{
    bool gained = added & ~macro->causes;
    macro->causes |= added;
    return gained;
}

static bool starts_with_any(const char *name, const char *const *prefixes)
{
    while (*prefixes && !text_starts(name, *prefixes))
        prefixes++;
    return *prefixes != nullptr;
}

enum answer macros_defined(struct macros *macros, const char *name)
{
    bool other = starts_with_any(name, OTHER_LANGUAGES) ||
                 (!strcmp(name, "__cplusplus") && !(macros->version && strchr(macros->version, '+')));
    if (text_has_word("__OPENCL_VERSION__ __OPENCL_C_VERSION__", name))
        return ALWAYS;
    return other && !macro_at(macros, name)->given ? NEVER : MAYBE;
}

enum origin { OF_PROGRAM, OF_DEVICE, OF_COMPILER };

static enum origin origin_of(const struct macros *macros, const struct macro *macro, bool valued)
{
    const char *name = macro->name, *version = macros->version;
    if (!strcmp(name, "__OPENCL_C_VERSION__"))
        return valued && !version ? OF_COMPILER : OF_PROGRAM;
    if (text_has_word(CONSTANT, name) || starts_with_any(name, OTHER_LANGUAGES) ||
        (!valued && !strcmp(name, "__OPENCL_VERSION__")))
        return OF_PROGRAM;
    /* Compilers agree with the device's list on the extensions that bring types, and not on all others. */
    if (text_starts(name, "cl_"))
        return text_ends(name, "_fp16") || text_ends(name, "_fp64") || text_ends(name, "_atomics")
                   ? OF_DEVICE
                   : OF_COMPILER;
    /* Before 3.0, some drivers define the feature macros and some do not. */
    if (text_has_word(OF_THE_DEVICE, name) ||
        (text_starts(name, "__opencl_c_") && version && !strcmp(version, "CL3.0")))
        return OF_DEVICE;
    bool reserved = starts_with_any(name, OF_COMPILERS) || (!valued && text_starts(name, "CL_VERSION_"));
    return reserved && !macro->given && (valued || !macro->guards) ? OF_COMPILER : OF_PROGRAM;
}

/* Outside an #if, most reserved names are keywords. */
static bool is_predefined(const struct macro *macro)
{
    const char *name = macro->name;
    return !macro->bodies && text_starts(name, "__") && text_ends(name, "__") &&
           (isupper((unsigned char)name[2]) || text_starts(name, "__clang_"));
}

static causes identify(struct macros *macros, struct macro *macro, bool valued)
{
    enum origin origin = origin_of(macros, macro, valued);
    if (origin == OF_PROGRAM)
        return 0;
    if (!macro->identity) {
        APPEND(macros->tested, macros->tested_count, macro->name);
        if (origin == OF_COMPILER && macros->open_count < MOST_OPEN)
            macros->open[macros->open_count++].name = macro->name;
        macro->identity = origin == OF_DEVICE ? CAUSE_DEVICE : UINT64_C(1) << (macros->open_count - 1);
    }
    if (origin == OF_COMPILER)
        macros->open[__builtin_ctzll(macro->identity)].valued |= valued || macros->open_count == MOST_OPEN;
    return macro->identity;
}

static causes follow(struct macros *macros, const char *text, bool tested)
{
    causes found = 0;
    bool valued = true;
    for (size_t length; *text; text += length ? length : 1) {
        macros->pastes |= text[0] == '#' && text[1] == '#';
        if (!(length = text_name_length(text)))
            continue;
        struct macro *macro = macro_at(macros, text);
        if (macro->met != macros->visit)
            APPEND(macros->met, macros->met_count, macro->name);
        macro->met = macros->visit;
        found |= macro->causes | (tested || is_predefined(macro) ? identify(macros, macro, valued) : 0);
        if (valued && macro->bodies && macro->expanded != macros->visit) {
            macro->expanded = macros->visit;
            found |= follow(macros, macro->bodies, tested);
        }
        valued = strcmp(macro->name, "defined") != 0;
    }
    return found;
}

/* Whether the names met so far can be pasted into this one. */
static bool can_paste(const struct macros *macros, const char *name)
{
    size_t length = strlen(name);
    bool *reached = NEW_ARRAY(bool, length + 1);
    *reached = true;
    for (size_t at = 0; at < length; at++)
        for (size_t i = 0; reached[at] && i < macros->met_count; i++)
            if (name[at] == *macros->met[i] && text_starts(name + at, macros->met[i]))
                reached[at + strlen(macros->met[i])] = true;
    bool whole = reached[length];
    free(reached);
    return whole;
}

static causes visit(struct macros *macros, const char *text, bool tested)
{
    macros->visit++;
    macros->met_count = 0;
    macros->pastes = false;
    causes found = follow(macros, text, tested);
    for (size_t known = 0; macros->pastes && known < macros->met_count;) {
        known = macros->met_count;
        for (const struct macro *macro = macros->table; macro; macro = macro->hh.next)
            if (macro->bodies && macro->met != macros->visit && can_paste(macros, macro->name))
                found |= follow(macros, macro->name, tested);
    }
    return found;
}

causes macros_test(struct macros *macros, const char *text)
{
    return visit(macros, text, true);
}

causes macros_use(struct macros *macros, const char *text)
{
    return visit(macros, text, false);
}

bool macros_met(struct macros *macros, const char *name)
{
    return macro_at(macros, name)->met == macros->visit;
}
