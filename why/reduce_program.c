/* The steps of a reduction that drop kernels, headers and options. */
#include "why/reduction.h"

#include "analysis/options.h"
#include "analysis/parse.h"
#include "format/contents.h"
#include "why/kernels.h"

const Cap__Build *specimen_build(struct lab *lab, const struct specimen *specimen, uint64_t number)
{
    struct failure ignored;
    const Cap__Build *edited = trial_find_build(&specimen->trial, number);
    return edited ? edited : reader_definition(lab->reader, RECORD_BUILD, number, &ignored);
}

uint64_t specimen_source_size(struct lab *lab, const struct specimen *specimen)
{
    size_t count = 0;
    uint64_t *builds = source_builds(lab->reader, specimen->call.kernel->build, &count), size = 0;
    for (size_t i = 0; i < count; i++) {
        const Cap__Build *build = specimen_build(lab, specimen, builds[i]);
        for (size_t h = 0; h <= build->n_headers; h++) {
            struct failure ignored;
            struct blob_prefix key;
            size += contents_peek(lab->reader, h ? build->headers[h - 1]->text : build->code, &key, &ignored)
                        ? key.size
                        : 0;
        }
    }
    free(builds);
    return size;
}

uint64_t *reduction_sources(struct reduction *reduction, size_t *count)
{
    struct lab *lab = reduction->lab;
    struct trial trial = {};
    uint64_t build = reduction->original.kernel->build;
    bool binary = variant_apply(&trial, &lab->fleet, build, VARIANT_FROM_SOURCE);
    trial_free(&trial);
    *count = 0;
    return binary ? nullptr : source_builds(lab->reader, build, count);
}

static Cap__Build *edit(struct reduction *reduction, struct specimen *candidate, uint64_t build)
{
    struct failure ignored;
    *candidate = specimen_copy(&reduction->best);
    return must(trial_edit_build(&candidate->trial, &reduction->lab->fleet, build, &ignored));
}

bool reduction_try_text(struct reduction *reduction, uint64_t build, int header, const char *text, bool vet)
{
    struct specimen candidate;
    Cap__Build *edited = edit(reduction, &candidate, build);
    *(header < 0 ? &edited->code : &edited->headers[header]->text) =
        *text ? edits_store(&reduction->lab->fleet, text, strlen(text)) : 0;
    return reduction_try(reduction, candidate, vet);
}

/* The places of absolute includes are recorded as offsets, which an edit would move. */
static void drop_kernels(struct reduction *reduction, uint64_t number)
{
    struct lab *lab = reduction->lab;
    for (int header = -1; header < (int)specimen_build(lab, &reduction->best, number)->n_headers; header++) {
        struct failure ignored;
        const Cap__Build *build = specimen_build(lab, &reduction->best, number);
        if (header < 0 ? build->n_absolute_includes : build->headers[header]->n_absolute_includes)
            continue;
        char *text = contents_load(lab->reader, header < 0 ? build->code : build->headers[header]->text,
                                   nullptr, &ignored);
        if (text && source_remove_kernels(text, reduction->original.kernel->name))
            reduction_try_text(reduction, number, header, text, false);
        free(text);
    }
}

static bool try_without_headers(struct reduction *reduction, uint64_t number, size_t first, size_t count)
{
    struct specimen candidate;
    Cap__Build *build = edit(reduction, &candidate, number);
    for (size_t i = first; i < first + count; i++)
        record_free(build->headers[i]);
    build->n_headers -= count;
    memmove(build->headers + first, build->headers + first + count,
            (build->n_headers - first) * sizeof(Cap__Header *));
    return reduction_try(reduction, candidate, false);
}

static void drop_headers(struct reduction *reduction, uint64_t number)
{
    size_t count = specimen_build(reduction->lab, &reduction->best, number)->n_headers;
    if (count > 1 && try_without_headers(reduction, number, 0, count))
        return;
    while (count-- && lab_time_left(reduction->lab))
        try_without_headers(reduction, number, count, 1);
}

/* Without the words from `first` up to `end`. */
static bool try_without_words(struct reduction *reduction, uint64_t number, const struct words *words,
                              size_t first, size_t end)
{
    struct specimen candidate;
    char *kept = COPY("");
    for (size_t i = 0; i < words->count; i++)
        if (i < first || i >= end)
            text_append(&kept, " ", "%s", words->items[i].raw);
    message_set_text(&edit(reduction, &candidate, number)->options, kept);
    return reduction_try(reduction, candidate, true);
}

static void drop_options(struct reduction *reduction, uint64_t number)
{
    bool more = true;
    for (size_t first = 0, round = 0; more && lab_time_left(reduction->lab); round++) {
        struct words words;
        if (!words_split(&words, specimen_build(reduction->lab, &reduction->best, number)->options))
            must_die();
        size_t last = first;
        if ((more = first < words.count) && !round && words.count > 2) {
            try_without_words(reduction, number, &words, 0, words.count);
        } else if (more) {
            option_classify(&words, &last);
            first = try_without_words(reduction, number, &words, first, last + 1) ? first : last + 1;
        }
        words_free(&words);
    }
}

void reduce_program(struct reduction *reduction)
{
    size_t count = 0;
    uint64_t *builds = reduction_sources(reduction, &count);
    for (size_t i = 0; i < count; i++) {
        drop_kernels(reduction, builds[i]);
        drop_options(reduction, builds[i]);
        drop_headers(reduction, builds[i]);
    }
    if (!count)
        lines_add(&reduction->remarks, "the program is kept whole, since it did not run from source");
    free(builds);
}
