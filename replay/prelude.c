#include "replay/prelude.h"

#include "analysis/parse.h"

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
