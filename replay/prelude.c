#include "replay/prelude.h"

#include "analysis/parse.h"
#include "format/contents.h"

/* Where Oclgrind has no precompiled header, it declares the built-in functions only after the user's
 * -include. OpenCL C 1.1 has no static functions, and no linking that would need them. */
static const char COMMON[] = "#if !defined(CLK_LOCAL_MEM_FENCE) && __has_include(\"/remapped/opencl-c.h\")\n"
                             "#include \"/remapped/opencl-c.h\"\n"
                             "#endif\n"
                             "#if __OPENCL_C_VERSION__ >= 120\n"
                             "#define CLCAP_FUNCTION static inline\n"
                             "#else\n"
                             "#define CLCAP_FUNCTION\n"
                             "#endif\n";

bool prelude_add(struct trial *trial, struct fleet *fleet, const struct call *call, const char *path,
                 const char *text, struct failure *why)
{
    size_t count = 0;
    uint64_t *builds = source_builds(fleet->reader, call->kernel->build, &count);
    char *whole = FORMAT("%s%s", COMMON, text);
    bool added = count || FAIL(why, "the capture has no source for this program");
    for (size_t i = 0; added && i < count; i++) {
        Cap__Build *build = trial_edit_build(trial, fleet, builds[i], why);
        if ((added = build)) {
            build_add_header(build, path, edits_store(fleet, whole, strlen(whole)));
            message_set_text(&build->options, FORMAT("-include %s %s", path, build->options));
        }
    }
    free(whole);
    free(builds);
    return added;
}

static bool inline_prelude(Cap__Build *build, struct fleet *fleet)
{
    struct failure ignored;
    Cap__Header *header = build->n_headers ? build->headers[build->n_headers - 1] : NULL;
    char *option = FORMAT("-include %s ", header ? header->path : ""), *prelude = NULL, *source = NULL;
    bool inlined = !header || !text_starts(build->options, option);
    if (!inlined && (prelude = contents_load(fleet->reader, header->text, NULL, &ignored)) &&
        (source = contents_load(fleet->reader, build->code, NULL, &ignored))) {
        const char *mark = "\xef\xbb\xbf";
        char *text =
            FORMAT("%s#line 1\n%s", prelude, source + (text_starts(source, mark) ? strlen(mark) : 0));
        for (size_t i = 0; i < build->n_absolute_includes; i++)
            build->absolute_includes[i]->offset += strlen(text) - strlen(source);
        build->code = edits_store(fleet, text, strlen(text));
        message_set_text(&build->options, COPY(build->options + strlen(option)));
        record_free(build->headers[--build->n_headers]);
        free(text);
        inlined = true;
    }
    free(option);
    free(prelude);
    free(source);
    return inlined;
}

bool prelude_inline(struct trial *trial, struct fleet *fleet)
{
    bool inlined = true;
    for (size_t i = 0; i < trial->build_count; i++)
        inlined &= inline_prelude(trial->builds[i]->build, fleet);
    return inlined;
}
