#include "why/host.h"

#include "analysis/overlaps.h"
#include "base/opencl.h"
#include "why/bytes.h"

#include <inttypes.h>

/* Commands that race are enqueued near one another. */
enum { NEIGHBOURS = 256 };

enum fault_kind { FAULT_MAPPED, FAULT_UNORDERED, FAULT_UNREAD };

struct fault {
    enum fault_kind kind;
    const struct use *use, *other; /* a launch's, and what it clashes with */
};

/* The uses of one allocation. */
struct survey {
    const struct history *history;
    struct reader *reader;
    const struct use *first, *end;
    uint64_t call; /* to look for; 0 for the lowest */
    struct fault fault;
    bool doubtful; /* a rectangle may clash, but the record does not say which bytes it has */
};

static bool overlap(const struct use *a, const struct use *b)
{
    return a->offset < b->offset + b->size && b->offset < a->offset + a->size;
}

/* The range is of the allocation. */
static bool changes(const struct survey *survey, const struct use *launch, uint64_t start, uint64_t end)
{
    return end > launch->offset &&
           bytes_differ(survey->reader, launch->before, launch->after,
                        start > launch->offset ? start - launch->offset : 0, end - launch->offset);
}

/* A launch counts as writing only the bytes that it was seen to change. Of a rectangle's, only the first and
 * the last are known. */
static bool writes_into(struct survey *survey, const struct use *writer, const struct use *other)
{
    uint64_t start = other->offset, end = start + other->size;
    if (!writer->writes || !overlap(writer, other) ||
        (writer->step->call && !changes(survey, writer, start, end)))
        return false;
    bool certain = !writer->step->call || !other->strided || changes(survey, writer, start, start + 1) ||
                   changes(survey, writer, end - 1, end);
    survey->doubtful |= !certain;
    return certain;
}

static bool clash(struct survey *survey, const struct use *a, const struct use *b)
{
    return writes_into(survey, a, b) || writes_into(survey, b, a);
}

static bool wanted(const struct survey *survey, const struct use *use)
{
    uint64_t call = use->step->call;
    if (!call || use->shared)
        return false;
    return survey->call ? call == survey->call && !survey->fault.use
                        : !survey->fault.use || call < survey->fault.use->step->call;
}

static bool moves_contents(const struct step *step)
{
    return step->call || (step->type >= CAP__COMMAND__TYPE__READ && step->type <= CAP__COMMAND__TYPE__UNMAP);
}

static void find_unordered(struct survey *survey, const struct use *use)
{
    const struct use *from = use - survey->first > NEIGHBOURS ? use - NEIGHBOURS : survey->first;
    for (const struct use *other = from; other < survey->end && other - use <= NEIGHBOURS; other++)
        if ((use->writes || other->writes) && other->step != use->step && moves_contents(other->step) &&
            !step_precedes(other->step, use->step) && !step_precedes(use->step, other->step) &&
            clash(survey, use, other)) {
            survey->fault = (struct fault){FAULT_UNORDERED, use, other};
            return;
        }
}

static bool same_range(const struct use *a, const struct use *b)
{
    return a->offset == b->offset && a->size == b->size;
}

/* An unmapping that was enqueued later still comes first if the launch waits for a user event. */
static bool stays_mapped(const struct survey *survey, const struct use *map, const struct use *launch)
{
    for (const struct use *use = launch + 1; use < survey->end && use->sequence < launch->step->clock.horizon;
         use++)
        if (step_is(use->step, CAP__COMMAND__TYPE__UNMAP) && same_range(use, map))
            return false;
    return map->sequence >= survey->history->last_gap && !step_precedes(launch->step, map->step);
}

static void walk(struct survey *survey)
{
    const struct use *maps[NEIGHBOURS];
    size_t map_count = 0;
    for (const struct use *use = survey->first; use < survey->end; use++) {
        if (step_is(use->step, CAP__COMMAND__TYPE__MAP) && map_count < COUNT(maps))
            maps[map_count++] = use;
        if (step_is(use->step, CAP__COMMAND__TYPE__UNMAP)) {
            /* If it names no mapping exactly, any may be the one that ended. */
            size_t i = 0;
            while (i < map_count && !(same_range(maps[i], use) && maps[i]->step->flags == use->step->flags))
                i++;
            if (i < map_count)
                maps[i] = maps[--map_count];
            else
                map_count = 0;
        }
        for (size_t i = 0; i < map_count && wanted(survey, use); i++)
            if (stays_mapped(survey, maps[i], use) && clash(survey, use, maps[i]))
                survey->fault = (struct fault){FAULT_MAPPED, use, maps[i]};
        if (wanted(survey, use))
            find_unordered(survey, use);
    }
}

/* Whether a later step may take what a launch left in a region. */
static bool is_taken(const struct history *history, const struct use *launch)
{
    const struct use *end = history->uses + history->use_count;
    for (const struct use *use = launch + 1; use < end && use->allocation == launch->allocation; use++)
        if (use->step != launch->step && !step_is(use->step, CAP__COMMAND__TYPE__RELEASE))
            return true;
    return launch->shared || launch->step->clock.horizon > launch->sequence;
}

static bool any_result_taken(const struct history *history, const struct step *launch)
{
    for (const struct use *use = history->uses; use < history->uses + history->use_count; use++)
        if (use->step == launch && use->writes && is_taken(history, use))
            return true;
    return false;
}

/* With another result fetched, the buffer may be scratch space. */
static void find_unread(struct survey *survey)
{
    const struct history *history = survey->history;
    const struct use *last = survey->end - 1, *creation = survey->first;
    last -= last > creation && step_is(last->step, CAP__COMMAND__TYPE__RELEASE);
    if (history->whole_end && step_is(creation->step, CAP__COMMAND__TYPE__CREATE) &&
        creation->step->flags & CL_MEM_USE_HOST_PTR && wanted(survey, last) && last->writes &&
        last->sequence >= history->last_gap && !any_result_taken(history, last->step))
        survey->fault = (struct fault){FAULT_UNREAD, last, nullptr};
}

static void survey_allocation(struct survey *survey, uint64_t allocation)
{
    size_t count = 0;
    if (!(survey->first = history_uses(survey->history, allocation, &count)))
        return;
    survey->end = survey->first + count;
    walk(survey);
    find_unread(survey);
}

uint64_t host_first_suspect(const struct history *history, struct reader *reader)
{
    struct survey survey = {.history = history, .reader = reader};
    for (size_t i = 0; i < history->use_count; i++)
        if (!i || history->uses[i].allocation != history->uses[i - 1].allocation)
            survey_allocation(&survey, history->uses[i].allocation);
    return survey.fault.use ? survey.fault.use->step->call : 0;
}

static char *name_step(const struct step *step)
{
    static const char *const names[] = {"read", "write", "copy", "fill", "mapping", "unmapping"};
    return step->call ? FORMAT("call %" PRIu64 " on queue %" PRIu64, step->call, step->queue)
                      : FORMAT("a %s on queue %" PRIu64 " (command %" PRIu64 ")",
                               names[step->type - CAP__COMMAND__TYPE__READ], step->queue, step->sequence);
}

static void explain(const struct fault *fault, struct lazy_types *types, struct answer *answer)
{
    static const char *const kinds[] = {"still-mapped", "unordered-commands", "never-read"};
    const struct typed_call *typed = lazy_types_get(types);
    int argument = findings_nearest_argument(types->call, typed, fault->use->region, &(int64_t){0}, nullptr);
    struct finding finding = {.kind = kinds[fault->kind],
                              .count = 1,
                              .argument = argument < 0 ? nullptr : COPY(argument_label(typed, argument))};
    const char *name = finding.argument ? finding.argument : "memory that it points to";
    char *own = name_step(fault->use->step), *other = fault->other ? name_step(fault->other->step) : nullptr;
    if (fault->other && fault->kind == FAULT_MAPPED) {
        answer_conclude(answer, CAUSE_HOST, "the kernel is launched on memory that is still mapped");
        finding.message = FORMAT("%s is held for %s by %s, which is not unmapped before %s", name,
                                 fault->other->writes ? "writing" : "reading", other, own);
        answer_suggest(answer, "enqueue clEnqueueUnmapMemObject before the launch");
    } else if (fault->other) {
        answer_conclude(answer, CAUSE_HOST, "two commands use the same memory, with nothing to order them");
        finding.message =
            FORMAT("%s is written while %s and %s may both be using it; neither waits for the other", name,
                   own, other);
        answer_suggest(answer,
                       "put the first one's event in the second one's wait list, or clFinish between them");
    } else {
        answer_conclude(answer, CAUSE_HOST, "the results are never read or mapped back");
        finding.message =
            FORMAT("%s was made with CL_MEM_USE_HOST_PTR, and no command follows this call's writes "
                   "to it; a device may keep them in a copy of its own",
                   name);
        answer_suggest(answer,
                       "call clEnqueueMapBuffer or clEnqueueReadBuffer before using the host pointer");
    }
    APPEND(answer->findings.items, answer->findings.count, finding);
    free(own);
    free(other);
}

void host_examine(const struct history *history, struct reader *reader, struct lazy_types *types,
                  struct answer *answer)
{
    const struct call *call = types->call;
    const struct step *step = history_find(history, call->launch->sequence);
    struct survey survey = {.history = history, .reader = reader, .call = call->number};
    for (size_t i = 0; !survey.fault.use && i < call->region_count; i++)
        survey_allocation(&survey, call->regions[i].shape->allocation);
    if (survey.fault.use)
        explain(&survey.fault, types, answer);
    else if (history->missing || history->last_gap)
        lines_add(&answer->unchecked, "the order of commands, since %s",
                  history->missing ? history->missing : "filters left some of the history out");
    else if (survey.doubtful)
        lines_add(&answer->unchecked,
                  "whether it writes a rectangle that an unordered command or an open mapping uses");
    else
        lines_add(&answer->ruled_out, "unordered commands and open mappings");
    char *overlaps = overlaps_remark(types, &(struct comparison){});
    if (overlaps)
        lines_add(&answer->evidence, "note: %s", overlaps);
    free(overlaps);
    bool changed = false;
    for (size_t i = 0; i < call->region_count; i++)
        changed |= call->regions[i].after && call->regions[i].after != call->regions[i].before;
    if (!survey.fault.use && step && changed && history->whole_end && step->sequence >= history->last_gap &&
        !any_result_taken(history, step))
        lines_add(&answer->evidence, "note: no later command reads, maps or uses what this call wrote");
}
