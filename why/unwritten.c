/* Finds the bytes of a call's memory that nothing ever wrote, and whether the results depend on them. */
#include "why/inquiry.h"

#include "base/opencl.h"
#include "viewer/terminal.h"
#include "why/bytes.h"

static constexpr uint64_t LARGEST_REGION = UINT64_C(256) << 20;

/* As floats of any width, the first is a NaN; the second is small, and keeps indexes from straying far. */
static const uint8_t FILLS[][WORD] = {{0xf3, 0x7d, 0xf9, 0x7f}, {0x01, 0x00, 0x00, 0x00}};
enum { FILL_COUNT = COUNT(FILLS) };

struct blank {
    struct inquiry *inquiry;
    size_t region;
    const Cap__Region *shape;
    uint8_t *mask; /* for each byte of the region, whether nothing is known to have written it */
    const struct use *uses;
    size_t use_count;
    const struct step *step; /* of the call */
    bool harmless;           /* the results depend on it, but nobody looks at them */
    uint64_t visited_offset; /* in the allocation, of the blobs being compared */
};

static void mark_written(struct blank *blank, uint64_t offset, uint64_t size)
{
    uint64_t start = blank->shape->offset, end = start + blank->shape->size;
    uint64_t from = offset > start ? offset : start,
             to = offset < end && size < end - offset ? offset + size : end;
    if (from < to)
        memset(blank->mask + (from - start), 0, to - from);
}

static bool mark_word(void *context, uint64_t offset)
{
    struct blank *blank = context;
    mark_written(blank, blank->visited_offset + offset, WORD);
    return true;
}

static bool any_left(const struct blank *blank)
{
    return memchr(blank->mask, 1, blank->shape->size) != nullptr;
}

static bool may_come_first(const struct blank *blank, const struct use *use)
{
    return use->step != blank->step &&
           (use->sequence < blank->step->sequence || step_precedes(use->step, blank->step));
}

static bool may_write(const struct use *use)
{
    return use->writes || step_is(use->step, CAP__COMMAND__TYPE__NATIVE_KERNEL) ||
           step_is(use->step, CAP__COMMAND__TYPE__ACQUIRE);
}

/* Clears the mask wherever the record shows a write. False if the time runs out. */
static bool read_history(struct blank *blank)
{
    struct lab *lab = blank->inquiry->lab;
    for (const struct use *use = blank->uses; use < blank->uses + blank->use_count; use++)
        if (may_come_first(blank, use) && (use->step->call ? !use->after : may_write(use)))
            mark_written(blank, use->offset, use->size);
    for (const struct use *use = blank->uses; use < blank->uses + blank->use_count; use++) {
        if (!use->step->call || !use->writes || !may_come_first(blank, use))
            continue;
        if (!any_left(blank))
            break;
        blank->visited_offset = use->offset;
        if (!lab_time_left(lab) ||
            !bytes_each_change(lab->reader, use->before, use->after, 0, use->size, mark_word, blank))
            return false;
    }
    return true;
}

/* The call, which is this one or an earlier one, with the masked bytes of one region filled. */
static struct sample run_filled(struct blank *blank, const struct call *call, size_t region, size_t fill,
                                uint64_t *input)
{
    struct lab *lab = blank->inquiry->lab;
    const Cap__Region *shape = call->regions[region].shape;
    uint8_t *bytes = bytes_load(lab->reader, call->regions[region].before, shape->size);
    if (!bytes)
        return (struct sample){.verdict = VERDICT_ERROR, .reason = {"its memory cannot be read"}};
    for (uint64_t i = 0; i < shape->size; i++) {
        uint64_t own = shape->offset + i - blank->shape->offset;
        if (own < blank->shape->size && blank->mask[own])
            bytes[i] = FILLS[fill][(shape->offset + i) % WORD];
    }
    struct call filled = call_copy(call);
    call_set_input(&filled, region, *input = edits_store(&lab->fleet, bytes, shape->size));
    free(bytes);
    struct sample sample = lab_run(lab, blank->inquiry->home, &filled, nullptr, blank->inquiry->limit);
    call_free(&filled);
    return sample;
}

/* A call that wrote what was there already, such as zeros on fresh memory, left no trace in the record. */
static bool replay_writers(struct blank *blank)
{
    struct lab *lab = blank->inquiry->lab;
    uint64_t until = clock_now() + lab_share(lab, 3);
    bool known = true;
    for (const struct use *use = blank->uses; known && use < blank->uses + blank->use_count; use++) {
        struct failure ignored;
        struct call earlier;
        if (!use->step->call || !use->after || !may_come_first(blank, use))
            continue;
        if (!any_left(blank))
            break;
        if (clock_now() > until || !call_load(&earlier, lab->reader, use->step->call, &ignored))
            return false;
        for (size_t fill = 0; known && fill < FILL_COUNT; fill++) {
            uint64_t input = 0;
            struct sample sample = run_filled(blank, &earlier, use->region, fill, &input);
            blank->visited_offset = use->offset;
            known = sample.outputs && bytes_each_change(lab->reader, input, sample.outputs[use->region], 0,
                                                        use->size, mark_word, blank);
            sample_free(&sample);
        }
        call_free(&earlier);
    }
    return known;
}

/* Where the call left a fill in place, the baseline's bytes are put back: only what it wrote is a result. */
static void remove_fill(struct blank *blank, struct sample *sample, size_t fill)
{
    struct lab *lab = blank->inquiry->lab;
    uint64_t size = blank->shape->size, *output = &sample->outputs[blank->region];
    uint8_t *bytes = bytes_load(lab->reader, *output, size),
            *plain = bytes_load(lab->reader, blank->inquiry->baseline->sample.outputs[blank->region], size),
            *before = bytes_load(lab->reader, blank->inquiry->call.regions[blank->region].before, size);
    for (uint64_t i = 0; bytes && plain && before && i < size; i++)
        if (blank->mask[i] && bytes[i] == FILLS[fill][(blank->shape->offset + i) % WORD] &&
            plain[i] == before[i])
            bytes[i] = plain[i];
    if (bytes)
        *output = edits_store(&lab->fleet, bytes, size);
    free(bytes);
    free(plain);
    free(before);
}

/* As in a benchmark, which times kernels and never looks at what they give. */
static bool host_sees_nothing(const struct blank *blank)
{
    const struct history *history = &blank->inquiry->lab->history;
    for (const struct use *use = history->uses; use < history->uses + history->use_count; use++) {
        const struct step *step = use->step;
        bool fetches = step_is(step, CAP__COMMAND__TYPE__READ) || step_is(step, CAP__COMMAND__TYPE__MAP) ||
                       step_is(step, CAP__COMMAND__TYPE__COPY) ||
                       step_is(step, CAP__COMMAND__TYPE__NATIVE_KERNEL) ||
                       step_is(step, CAP__COMMAND__TYPE__ACQUIRE);
        if (use->shared || (fetches && !step_precedes(step, blank->step)) ||
            (step_is(step, CAP__COMMAND__TYPE__CREATE) && step->flags & CL_MEM_USE_HOST_PTR))
            return false;
    }
    return history->whole_end && history->last_gap <= blank->step->sequence;
}

/* Results that change only where the host then leaves them, as padding does, harm nobody. */
static bool is_used_later(struct blank *blank, const struct sample *sample)
{
    struct inquiry *inquiry = blank->inquiry;
    struct lab *lab = inquiry->lab;
    for (size_t i = 0; i < inquiry->call.region_count; i++) {
        const Cap__Region *shape = inquiry->call.regions[i].shape;
        uint64_t plain = inquiry->baseline->sample.outputs[i];
        size_t count = 0, fetches = 0;
        const struct use *uses = history_uses(&lab->history, shape->allocation, &count);
        if (!bytes_differ(lab->reader, plain, sample->outputs[i], 0, shape->size))
            continue;
        for (const struct use *use = uses; use < uses + count; use++) {
            bool takes = use->step->call || step_is(use->step, CAP__COMMAND__TYPE__MAP) ||
                         (!use->writes && (step_is(use->step, CAP__COMMAND__TYPE__READ) ||
                                           step_is(use->step, CAP__COMMAND__TYPE__COPY)));
            if (use->sequence <= blank->step->sequence || !takes || use->offset + use->size <= shape->offset)
                continue;
            fetches++;
            if (bytes_differ(lab->reader, plain, sample->outputs[i],
                             use->offset > shape->offset ? use->offset - shape->offset : 0,
                             use->offset + use->size - shape->offset))
                return true;
        }
        if (!fetches || !lab->history.whole_end)
            return true;
    }
    return false;
}

enum dependence { INDEPENDENT, UNKNOWN, DEPENDENT };

/* For DEPENDENT, `sample` shows it and is the caller's to free. */
static enum dependence find_dependence(struct blank *blank, struct sample *sample, size_t *fill)
{
    struct inquiry *inquiry = blank->inquiry;
    for (*fill = 0; *fill < FILL_COUNT && any_left(blank); ++*fill) {
        *sample = run_filled(blank, &inquiry->call, blank->region, *fill, &(uint64_t){0});
        if (!sample_is_telling(sample) || sample->verdict == VERDICT_TIMEOUT)
            return UNKNOWN;
        if (sample->outputs)
            remove_fill(blank, sample, *fill);
        const struct sample *baseline = &inquiry->baseline->sample;
        if (lab_compare(inquiry->lab, &inquiry->types, baseline, sample, nullptr) == DISAGREE &&
            (!sample->outputs || is_used_later(blank, sample)))
            return DEPENDENT;
        sample_free(sample);
    }
    return INDEPENDENT;
}

static void conclude(struct blank *blank, const struct sample *sample, size_t fill)
{
    struct inquiry *inquiry = blank->inquiry;
    struct answer *answer = inquiry->answer;
    const struct typed_call *typed = lazy_types_get(&inquiry->types);
    struct finding finding = {.kind = "uninitialized",
                              .count = 1,
                              .offset = (uint8_t *)memchr(blank->mask, 1, blank->shape->size) - blank->mask};
    uint64_t bytes = 0;
    for (uint64_t i = 0; i < blank->shape->size; i++)
        bytes += blank->mask[i];
    int argument = findings_nearest_argument(&inquiry->call, typed, blank->region, &finding.offset, nullptr);
    finding.argument = argument < 0 ? nullptr : COPY(argument_label(typed, argument));
    const char *name = finding.argument ? finding.argument : "its memory";
    finding.message = bytes == blank->shape->size || argument < 0
                          ? FORMAT("neither the host nor an earlier call wrote %s", name)
                          : FORMAT("neither the host nor an earlier call wrote %s of %s, from %s on",
                                   counted(bytes, "byte"), name,
                                   transient(findings_name_byte(typed, argument, finding.offset)));
    APPEND(answer->findings.items, answer->findings.count, finding);
    bool write_only = argument >= 0 && inquiry->call.launch->arguments[argument]->flags & CL_MEM_WRITE_ONLY;
    answer_conclude(answer, write_only ? CAUSE_KERNEL : CAUSE_HOST, "%s",
                    write_only ? "the kernel reads a write-only buffer that nothing wrote"
                               : "the results depend on memory that nothing wrote");
    inquiry_contrast(inquiry, &inquiry->baseline->sample, "with what happened to be there", sample,
                     fill ? "with other bytes there" : "with NaNs there");
    answer_suggest(
        answer,
        "fill %s first, as with clEnqueueFillBuffer, or keep the kernel from reading what was not written",
        name);
}

static enum dependence check_region(struct blank *blank)
{
    struct sample sample = {};
    size_t fill = 0;
    memset(blank->mask, 1, blank->shape->size);
    enum dependence dependence = read_history(blank) ? find_dependence(blank, &sample, &fill) : UNKNOWN;
    if (dependence != INDEPENDENT) {
        sample_free(&sample);
        dependence = replay_writers(blank) ? find_dependence(blank, &sample, &fill) : UNKNOWN;
    }
    if (dependence == DEPENDENT && sample.outputs && host_sees_nothing(blank))
        blank->harmless = true;
    else if (dependence == DEPENDENT)
        conclude(blank, &sample, fill);
    sample_free(&sample);
    return dependence;
}

void check_unwritten(struct inquiry *inquiry)
{
    const struct history *history = &inquiry->lab->history;
    const struct step *step = history_find(history, inquiry->call.launch->sequence);
    const char *lack = step ? nullptr : history->missing;
    bool harmless = false;
    if (!inquiry->baseline->sample.outputs)
        return;
    for (size_t i = 0; step && i < inquiry->call.region_count && inquiry_is_open(inquiry); i++) {
        struct blank blank = {
            .inquiry = inquiry, .region = i, .shape = inquiry->call.regions[i].shape, .step = step};
        blank.uses = history_uses(history, blank.shape->allocation, &blank.use_count);
        bool created = blank.uses && step_is(blank.uses->step, CAP__COMMAND__TYPE__CREATE);
        if (created && blank.uses->writes)
            continue;
        if (blank.shape->kind > CAP__REGION__KIND__IMAGE || blank.shape->size > LARGEST_REGION) {
            lack = "the host can write shared memory unseen, and buffers over 256 MiB are left out";
        } else if (!created || blank.uses->sequence < history->last_gap) {
            lack = "filters left some of the history out";
        } else {
            blank.mask = must(malloc(blank.shape->size));
            if (check_region(&blank) == UNKNOWN)
                lack = "the calls that may have written it could not all be replayed in time";
            harmless |= blank.harmless;
            free(blank.mask);
        }
    }
    inquiry->hurried |= !lab_time_left(inquiry->lab);
    if (lack)
        lines_add(&inquiry->answer->unchecked, "memory that nothing wrote: %s", lack);
    else if (harmless)
        lines_add(&inquiry->answer->evidence,
                  "note: it reads memory that nothing wrote, but the host never fetches any result");
    else if (inquiry_is_open(inquiry))
        lines_add(&inquiry->answer->ruled_out, "reads of memory that nothing wrote");
}
