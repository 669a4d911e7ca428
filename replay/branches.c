#include "replay/branches.h"

#include "analysis/parse.h"
#include "base/directives.h"
#include "base/must.h"
#include "format/contents.h"

static bool may_differ(const char *macro, const Cap__Device *a, const Cap__Device *b)
{
    if (text_starts(macro, "cl_"))
        return text_has_word(a->extensions, macro) != text_has_word(b->extensions, macro);
    return strcmp(a->platform_name, b->platform_name) != 0 &&
           (text_starts(macro, "__opencl_c_") ||
            text_has_word("__OPENCL_VERSION__ __OPENCL_C_VERSION__ __NV_CL_C_VERSION __AMD__", macro));
}

static char *search_text(const char *text, size_t size, const Cap__Device *a, const Cap__Device *b)
{
    struct directive directive;
    for (size_t position = 0; directive_next(text, size, &position, &directive);) {
        bool condition = text_starts(directive.keyword, "if") || text_starts(directive.keyword, "elif");
        for (char *rest = directive.rest, *word; condition && (word = strsep(&rest, " \t()!&|<>=+-*/"));)
            if (*word && may_differ(word, a, b))
                return COPY(word);
    }
    return nullptr;
}

char *branches_find_macro(struct reader *reader, const struct call *call, const Cap__Device *other)
{
    struct failure ignored;
    const Cap__Device *recorded = reader_definition(reader, RECORD_DEVICE, call->launch->device, &ignored);
    size_t count = 0;
    uint64_t *builds = source_builds(reader, call->kernel->build, &count);
    char *macro = nullptr;
    for (size_t i = 0; recorded && !macro && i < count; i++) {
        const Cap__Build *build = reader_definition(reader, RECORD_BUILD, builds[i], &ignored);
        for (size_t h = 0, size = 0; !macro && h <= build->n_headers; h++) {
            uint64_t blob = h ? build->headers[h - 1]->text : build->code;
            char *text = blob ? contents_load(reader, blob, &size, &ignored) : nullptr;
            macro = text ? search_text(text, size, recorded, other) : nullptr;
            free(text);
        }
    }
    free(builds);
    return macro;
}
