#include "replay/prelude.h"

#include "analysis/parse.h"
#include "format/contents.h"

/* Where Oclgrind has no precompiled header, it declares the built-in functions only after the user's
 * -include, in a header on its own search path. OpenCL C 1.1 has no static functions, and no linking that
 * would need them. */
static const char COMMON[] = "#if !defined(CLK_LOCAL_MEM_FENCE) && __has_include(\"opencl-c.h\")\n"
                             "#include \"opencl-c.h\"\n"
                             "#endif\n"
                             "#if __OPENCL_C_VERSION__ >= 120\n"
                             "#define CLCAP_FUNCTION static inline\n"
                             "#else\n"
                             "#define CLCAP_FUNCTION\n"
                             "#endif\n";

static bool add_as_header(Cap__Build *build, struct fleet *fleet, const char *header, const char *prelude)
{
    build_add_header(build, header, edits_store(fleet, prelude, strlen(prelude)));
    message_set_text(&build->options, FORMAT("-include %s %s", header, build->options));
    return true;
}

static bool add_to_source(Cap__Build *build, struct fleet *fleet, const char *prelude, struct failure *why)
{
    const char *mark = "\xef\xbb\xbf";
    char *source = contents_load(fleet->reader, build->code, nullptr, why);
    if (!source)
        return false;
    char *text = FORMAT("%s#line 1\n%s", prelude, source + (text_starts(source, mark) ? strlen(mark) : 0));
    for (size_t i = 0; i < build->n_absolute_includes; i++)
        build->absolute_includes[i]->offset += strlen(text) - strlen(source);
    build->code = edits_store(fleet, text, strlen(text));
    free(text);
    free(source);
    return true;
}

bool prelude_add(struct trial *trial, struct fleet *fleet, uint64_t build, const char *header,
                 const char *text, struct failure *why)
{
    size_t count = 0;
    uint64_t *sources = source_builds(fleet->reader, build, &count);
    char *prelude = FORMAT("%s%s", COMMON, text);
    bool added = count || FAIL(why, "the capture has no source for this program");
    for (size_t i = 0; added && i < count; i++) {
        Cap__Build *own = trial_edit_build(trial, fleet, sources[i], why);
        added = own && (header ? add_as_header(own, fleet, header, prelude)
                               : add_to_source(own, fleet, prelude, why));
    }
    free(prelude);
    free(sources);
    return added;
}
