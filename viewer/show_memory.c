#include "viewer/show_memory.h"

#include "viewer/details.h"
#include "viewer/terminal.h"

enum { FIRST_ELEMENTS = 6, LONGEST_PREVIEW = 100 };

bool memory_facts_find(struct memory_facts *facts, const struct reader *reader, const struct call *call,
                       const struct typed_call *typed, size_t index, struct failure *why)
{
    *facts = (struct memory_facts){.extent = extent_of_argument(call, typed, index)};
    struct extent alone = facts->extent;
    uint64_t *blobs = facts->blobs;
    blobs[0] = call->regions[alone.region].before;
    blobs[1] = call->regions[alone.region].after;
    alone.region = 0;
    if ((blobs[0] && !extent_statistics(reader, blobs[0], &alone, &facts->statistics[0], why)) ||
        (blobs[0] && blobs[1] &&
         !compare_extent(&facts->change, &alone, (struct version){reader, blobs},
                         (struct version){reader, blobs + 1}, &(struct tolerance){}, why)))
        return false;
    facts->statistics[1] = facts->statistics[0];
    return !facts->change.values || extent_statistics(reader, blobs[1], &alone, &facts->statistics[1], why);
}

static void append_range(char **text, const Type__Type *type, const struct statistics *statistics)
{
    char *range = nullptr;
    bool special = statistics->nans || statistics->infinities;
    struct value_text lowest = value_text(statistics->lowest, false);
    struct value_text highest = value_text(statistics->highest, false);
    if (statistics->nans)
        text_append(&range, ", ", "%s NaN", human_count(statistics->nans));
    if (statistics->infinities)
        text_append(&range, ", ", "%s Inf", human_count(statistics->infinities));
    if (statistics->has_range && !strcmp(lowest.text, highest.text))
        text_append(&range, ", ", "%s %s", special ? "the rest" : "all", lowest.text);
    else if (statistics->has_range)
        text_append(&range, ", ", "%sfrom %s to %s", special ? "the rest " : "", lowest.text, highest.text);
    if (range)
        text_append(text, "  ", "(%s%s)", type_has_bytes(type) ? "apart from bytes of no type, " : "", range);
    free(range);
}

static bool print_moment(const struct reader *reader, const struct memory_facts *facts, int after,
                         struct failure *why)
{
    const struct extent *extent = &facts->extent;
    const struct statistics *statistics = &facts->statistics[after];
    uint64_t size = extent->type->size, count = extent_elements(extent), shown = 0;
    struct contents contents;
    char *bytes = must(malloc(count ? size : 1)), *text = nullptr;
    bool read = contents_open(&contents, reader, facts->blobs[after], why);
    for (uint64_t at = 0; read && extent_next_run(extent, &at, count) && shown < FIRST_ELEMENTS &&
                          (!text || strlen(text) < LONGEST_PREVIEW / 2);
         shown++, at++)
        if ((read = contents_read(&contents, extent->offset + at * size, size, bytes, why)))
            text_append(&text, ", ", "%s", transient(element_text(extent->type, bytes, FIRST_ELEMENTS)));
    if (shown < extent_total(extent))
        text_append(&text, ", ", "...");
    append_range(&text, extent->type, statistics);
    if (read)
        printf("       %s%-8s%s%s\n", color(DIM), after ? "after" : "before", color(PLAIN),
               text ? safe(text) : "");
    contents_close(&contents);
    free(text);
    free(bytes);
    return read;
}

bool show_memory(const struct reader *reader, const struct call *call, const struct typed_call *typed,
                 size_t index, struct failure *why)
{
    struct memory_facts facts;
    if (!memory_facts_find(&facts, reader, call, typed, index, why) ||
        (facts.blobs[0] && !print_moment(reader, &facts, 0, why)) ||
        (facts.change.values && !print_moment(reader, &facts, 1, why)))
        return false;
    struct difference change = {facts.extent, COPY(argument_label(typed, index)), facts.change};
    const struct mismatch *first = &change.tally.first;
    if (change.tally.values)
        printf("       %schanged%s %s; first %s: %s to %s\n", color(DIM), color(PLAIN),
               share_of_elements(change.tally.elements, &change.extent), mismatch_place(&change, first),
               value_text(first->expected, false).text, value_text(first->actual, false).text);
    else if (facts.blobs[0] && facts.blobs[1])
        printf("       %safter%s   unchanged\n", color(DIM), color(PLAIN));
    free(change.label);
    return true;
}
