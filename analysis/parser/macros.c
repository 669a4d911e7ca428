#include "analysis/parser/macros.h"

#include "base/must.h"
#include "format/table.h"

/* The same for every OpenCL device, or another language's. */
static const char CONSTANT[] =
    "__OPENCL_CPP_VERSION__ __FAST_RELAXED_MATH__ __cplusplus __CUDACC__ __CUDACC_RTC__ __HIP__ __HIPCC__ "
    "__HIPCC_RTC__ __HIP_DEVICE_COMPILE__ __METAL_VERSION__ __has_include __LINE__ __FILE__ __COUNTER__ "
    "__VA_ARGS__";
static const char OF_THE_DEVICE[] = "__OPENCL_VERSION__ __IMAGE_SUPPORT__ __ENDIAN_LITTLE__ "
                                    "__NV_CL_C_VERSION __AMD__ POCL_DEVICE_ADDRESS_BITS";

struct macro {
    char *name;
    char *bodies; /* of all its definitions, in whichever branch; null if it has none */
    bool own;     /* an option gives it, or the source does when nothing else has, as with an include guard */
    causes identity, causes; /* its own bit, once tested; and those of the chains that define it */
    uint64_t visit;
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
    }
    return macro;
}

struct macro *macros_define(struct macros *macros, const char *text, const struct directive *previous)
{
    struct macro *macro = macro_at(macros, text);
    text_append(&macro->bodies, ";", "%s", text + text_name_length(text));
    if (!previous) {
        macro->own = true;
    } else if (!text_starts(macro->name, "__has_") && text_starts(previous->keyword, "if")) {
        const char *test = previous->rest, *name = strstr(test, macro->name);
        bool negated = !strcmp(previous->keyword, "ifndef") || (*test == '!' && !strpbrk(test, "&|"));
        macro->own |= negated && name && text_name_length(name) == strlen(macro->name);
    }
    return macro;
}

void macros_start(struct macros *macros, const Type__Request *request)
{
    *macros = (struct macros){};
    for (size_t i = 0, versions = 0; i < request->n_arguments; i++) {
        const char *option = request->arguments[i];
        /* The first is clcap's default. */
        if (text_starts(option, "-cl-std=") && versions++)
            macros->version = option + strlen("-cl-std=");
        if (text_starts(option, "-D") || text_starts(option, "-U"))
            macros_define(macros,
                          option[2] || i + 1 == request->n_arguments ? option + 2 : request->arguments[++i],
                          nullptr);
    }
}

bool macro_add_causes(struct macro *macro, causes added)
{
    bool gained = added & ~macro->causes;
    macro->causes |= added;
    return gained;
}

enum origin { OF_PROGRAM, OF_DEVICE, OF_COMPILER };

static enum origin origin_of(const struct macros *macros, const struct macro *macro, bool valued)
{
    const char *name = macro->name, *version = macros->version;
    if (!strcmp(name, "__OPENCL_C_VERSION__"))
        return valued && !version ? OF_COMPILER : OF_PROGRAM;
    if (text_has_word(CONSTANT, name) || (!valued && !strcmp(name, "__OPENCL_VERSION__")))
        return OF_PROGRAM;
    /* Before 3.0, some drivers define the feature macros and some do not. */
    if (text_starts(name, "cl_") || text_has_word(OF_THE_DEVICE, name) ||
        (text_starts(name, "__opencl_c_") && version && !strcmp(version, "CL3.0")))
        return OF_DEVICE;
    bool reserved = text_starts(name, "__") || text_starts(name, "POCL_") || text_starts(name, "FP_FAST_");
    return reserved && !macro->own ? OF_COMPILER : OF_PROGRAM;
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
        if (!(length = text_name_length(text)))
            continue;
        struct macro *macro = macro_at(macros, text);
        found |= macro->causes | (tested ? identify(macros, macro, valued) : 0);
        if (valued && macro->bodies && macro->visit != macros->visit) {
            macro->visit = macros->visit;
            found |= follow(macros, macro->bodies, tested);
        }
        valued = strcmp(macro->name, "defined") != 0;
    }
    return found;
}

causes macros_test(struct macros *macros, const char *text)
{
    macros->visit++;
    return follow(macros, text, true);
}

causes macros_use(struct macros *macros, const char *text)
{
    macros->visit++;
    return follow(macros, text, false);
}
