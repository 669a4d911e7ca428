#include "why/variants.h"

#include "analysis/options.h"
#include "analysis/parse.h"
#include "format/contents.h"
#include "replay/prelude.h"
#include "why/kernels.h"

enum { MOST_BUILDS = 4096 };

/* A build and all that it was made from, for the caller to free. */
static uint64_t *ancestry(struct reader *reader, uint64_t number, size_t *count)
{
    uint64_t *builds = nullptr;
    struct failure ignored;
    *count = 0;
    if (reader_definition(reader, RECORD_BUILD, number, &ignored))
        APPEND(builds, *count, number);
    for (size_t i = 0; i < *count; i++) {
        const Cap__Build *build = reader_definition(reader, RECORD_BUILD, builds[i], &ignored);
        for (size_t k = 0; k < build->n_inputs + build->n_binaries && *count < MOST_BUILDS; k++) {
            uint64_t part =
                k < build->n_inputs ? build->inputs[k] : build->binaries[k - build->n_inputs]->origin;
            if (part < builds[i] && reader_definition(reader, RECORD_BUILD, part, &ignored))
                APPEND(builds, *count, part);
        }
    }
    return builds;
}

/* A worker falls back on a binary's origin when the binary is for no driver that it knows. */
static bool disown_binaries(Cap__Build *build)
{
    bool any = false;
    for (size_t i = 0; i < build->n_binaries; i++)
        if (build->binaries[i]->origin && build->binaries[i]->device) {
            build->binaries[i]->device = 0;
            any = true;
        }
    return any;
}

static bool drop_math(Cap__Build *build)
{
    char *dropped = nullptr;
    message_set_text(&build->options, options_without(build->options, 1U << OPTION_MATH, &dropped));
    bool any = dropped && build->form != CAP__BUILD__FORM__BINARY;
    free(dropped);
    return any;
}

static bool vary(Cap__Build *build, enum variant variant)
{
    bool was_binary = disown_binaries(build), source = build->form == CAP__BUILD__FORM__SOURCE;
    if (variant == VARIANT_FROM_SOURCE)
        return was_binary;
    if (variant == VARIANT_UNOPTIMISED) {
        bool applies = (source || build->form == CAP__BUILD__FORM__IL) &&
                       !text_has_word(build->options, "-cl-opt-disable");
        if (applies)
            message_set_text(&build->options, FORMAT("%s -cl-opt-disable", build->options));
        return applies;
    }
    return drop_math(build);
}

bool variant_split(struct trial *trial, struct fleet *fleet, const struct call *call, const struct grid *grid)
{
    struct failure ignored;
    return groups_prepare(trial, fleet, call, grid, nullptr, &ignored);
}

bool variant_apply(struct trial *trial, struct fleet *fleet, uint64_t build, enum variant variant)
{
    if (variant == VARIANT_RECORDED)
        return true;
    size_t count = 0;
    uint64_t *builds = ancestry(fleet->reader, build, &count);
    struct failure ignored;
    bool applies = false;
    for (size_t i = 0; i < count; i++)
        applies |= vary(trial_edit_build(trial, fleet, builds[i], &ignored), variant);
    free(builds);
    return variant == VARIANT_UNFUSED
               ? prelude_add(trial, fleet, build, nullptr, "#pragma OPENCL FP_CONTRACT OFF\n", &ignored)
               : applies;
}

const char *variant_name(enum variant variant)
{
    static const char *const names[] = {"", "built from source", "unoptimised", "without the math options",
                                        "without fused multiply-add"};
    return names[variant];
}

void variant_drop_option(struct trial *trial, struct fleet *fleet, uint64_t build, const char *option)
{
    variant_apply(trial, fleet, build, VARIANT_FROM_SOURCE);
    for (size_t i = 0; i < trial->build_count; i++) {
        char *kept = COPY("");
        struct words words;
        if (!words_split(&words, trial->builds[i]->build->options))
            must_die();
        for (size_t w = 0; w < words.count; w++)
            if (strcmp(words.items[w].raw, option) != 0)
                text_append(&kept, " ", "%s", words.items[w].raw);
        message_set_text(&trial->builds[i]->build->options, kept);
        words_free(&words);
    }
}

struct words program_math_options(struct reader *reader, uint64_t build)
{
    size_t count = 0;
    uint64_t *builds = ancestry(reader, build, &count);
    char *all = COPY("");
    struct failure ignored;
    struct words words;
    for (size_t i = 0; i < count; i++) {
        const Cap__Build *part = reader_definition(reader, RECORD_BUILD, builds[i], &ignored);
        if (!words_split(&words, part->options))
            must_die();
        for (size_t w = 0; w < words.count; w++)
            if (option_classify(&words, &w) == OPTION_MATH && !text_has_word(all, words.items[w].raw))
                text_append(&all, " ", "%s", words.items[w].raw);
        words_free(&words);
    }
    if (!words_split(&words, all))
        must_die();
    free(all);
    free(builds);
    return words;
}

static bool holds_any(const char *text, const char *const *texts)
{
    while (*texts && !strstr(text, *texts))
        texts++;
    return *texts;
}

/* Whether the kernel's options or code hold one of `texts`, or its code passes `test`, which may be null. */
static bool kernel_may_have(struct reader *reader, const Cap__Kernel *kernel, const char *const *texts,
                            bool (*test)(const char *code))
{
    size_t count = 0;
    uint64_t *builds = source_builds(reader, kernel->build, &count);
    struct failure ignored;
    bool found = !count;
    for (size_t i = 0; !found && i < count; i++) {
        const Cap__Build *part = reader_definition(reader, RECORD_BUILD, builds[i], &ignored);
        found = holds_any(part->options, texts);
        for (size_t h = 0; !found && h <= part->n_headers; h++) {
            uint64_t blob = h ? part->headers[h - 1]->text : part->code;
            char *text = blob ? contents_load(reader, blob, nullptr, &ignored) : COPY("");
            if (text)
                source_remove_kernels(text, kernel->name);
            found = !text || holds_any(text, texts) || (test && test(text));
            free(text);
        }
    }
    free(builds);
    return found;
}

bool kernel_may_use(struct reader *reader, const Cap__Kernel *kernel, const char *const *texts)
{
    return kernel_may_have(reader, kernel, texts, nullptr);
}

bool kernel_may_divide_vectors(struct reader *reader, const Cap__Kernel *kernel)
{
#define VECTORS(type) type "2", type "3", type "4", type "8", type "16"
    return KERNEL_MAY_USE(reader, kernel, VECTORS("char"), VECTORS("short"), VECTORS("int"),
                          VECTORS("long")) &&
           kernel_may_have(reader, kernel, (const char *const[]){nullptr}, source_divides);
}
