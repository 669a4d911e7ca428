/* Decides, when results for the same inputs disagree, whether that is enough to blame a driver. */
#include "why/inquiry.h"

#include "base/describe.h"
#include "viewer/terminal.h"
#include "why/reduction.h"

/* How the others stand to one witness. */
struct standing {
    const struct witness *dissenter; /* one that disagrees: of its own driver, if there is such a one */
    bool seconded;                   /* a witness of another driver than the dissenter's agrees with that */
    bool supported;                  /* another driver agrees with the witness itself */
    bool only_simulator_dissents;
};

static const Cap__Device *device_of(const struct inquiry *inquiry, const struct witness *witness)
{
    struct failure ignored;
    return witness->rig ? witness->rig->target->description
                        : reader_definition(inquiry->lab->reader, RECORD_DEVICE, inquiry->call.launch->device,
                                            &ignored);
}

static bool same_driver(const struct inquiry *inquiry, const struct witness *a, const struct witness *b)
{
    if (a->rig && b->rig)
        return a->rig->target->driver == b->rig->target->driver;
    const Cap__Device *left = device_of(inquiry, a), *right = device_of(inquiry, b);
    return left && right && !strcmp(left->platform_name, right->platform_name) &&
           !strcmp(left->driver_version, right->driver_version);
}

static bool is_simulator(const struct witness *witness)
{
    return witness->rig && device_is_oclgrind(witness->rig->target->description);
}

static bool is_seconded(struct inquiry *inquiry, const struct witness *witness)
{
    for (size_t i = 0; i < inquiry->witness_count; i++)
        if (!same_driver(inquiry, witness, inquiry->witnesses[i]) &&
            witness_compare(inquiry, witness, inquiry->witnesses[i]) != DISAGREE)
            return true;
    return false;
}

static struct standing standing_of(struct inquiry *inquiry, const struct witness *witness)
{
    struct standing standing = {.supported = is_seconded(inquiry, witness), .only_simulator_dissents = true};
    int best = -1;
    for (size_t i = 0; i < inquiry->witness_count; i++) {
        const struct witness *other = inquiry->witnesses[i];
        if (witness_compare(inquiry, witness, other) != DISAGREE)
            continue;
        standing.only_simulator_dissents &= is_simulator(other);
        bool seconded = other->sample.outputs && is_seconded(inquiry, other);
        int weight = 16 * (other->sample.outputs != nullptr) + 8 * seconded + 4 * (other->rig != nullptr) +
                     2 * same_driver(inquiry, witness, other) + !is_simulator(other);
        if (weight > best) {
            best = weight;
            standing.dissenter = other;
            standing.seconded = seconded;
        }
    }
    return standing;
}

static bool repeats_itself(struct inquiry *inquiry, const struct witness *suspect)
{
    if (!suspect->rig || suspect == inquiry->baseline)
        return true;
    struct findings findings = {};
    struct sample again =
        lab_run_guarded(inquiry->lab, suspect->rig, &inquiry->types, nullptr, inquiry->limit, &findings);
    bool same = sample_is_telling(&again) && !findings.count &&
                lab_compare(inquiry->lab, &inquiry->types, &suspect->sample, &again, nullptr) != DISAGREE;
    findings_free(&findings);
    sample_free(&again);
    return same;
}

static void keep_symptom(struct inquiry *inquiry, const struct witness *suspect,
                         const struct witness *dissenter)
{
    if (suspect->rig && dissenter->rig)
        inquiry->answer->symptom =
            (struct symptom){suspect->sample.outputs                      ? SYMPTOM_DIFFERENCE
                             : suspect->sample.verdict == VERDICT_CRASHED ? SYMPTOM_CRASH
                                                                          : SYMPTOM_HANG,
                             suspect->rig->target, dissenter->rig->target, dissenter->variant};
}

static void list_agreeing(struct inquiry *inquiry, const struct witness *witness, const char *title)
{
    char *list = nullptr;
    for (size_t i = 0; i < inquiry->witness_count; i++)
        if (inquiry->witnesses[i] != witness &&
            witness_compare(inquiry, witness, inquiry->witnesses[i]) != DISAGREE)
            text_append(&list, ", ", "%s", inquiry->witnesses[i]->label);
    if (list)
        lines_add(&inquiry->answer->evidence, "%s %s", title, list);
    free(list);
}

static void show_disagreement(struct inquiry *inquiry, const struct witness *suspect,
                              const struct witness *dissenter)
{
    inquiry_contrast(inquiry, &suspect->sample, suspect->label, &dissenter->sample, dissenter->label);
    list_agreeing(inquiry, suspect, "like the first:");
    list_agreeing(inquiry, dissenter, "like the second:");
    keep_symptom(inquiry, suspect, dissenter);
}

static void blame(struct inquiry *inquiry, const struct witness *suspect, const struct witness *dissenter)
{
    const Cap__Device *device = device_of(inquiry, suspect);
    const char *name = suspect->rig ? lab_name(inquiry->lab, suspect->rig->target)
                       : device     ? device_nickname(device)
                                    : "the driver";
    enum variant mended = suspect->rig == dissenter->rig ? dissenter->variant : VARIANT_RECORDED;
    answer_conclude(inquiry->answer, CAUSE_DRIVER, "%s %s%s", name,
                    !suspect->rig                                ? "gave wrong results when it was recorded"
                    : suspect->sample.outputs                    ? "gives wrong results"
                    : suspect->sample.verdict == VERDICT_CRASHED ? "crashes on a sound kernel"
                                                                 : "hangs on a sound kernel",
                    mended == VARIANT_FROM_SOURCE   ? " from the binary that it made, but not from the source"
                    : mended == VARIANT_UNOPTIMISED ? " when it optimises"
                                                    : "");
    show_disagreement(inquiry, suspect, dissenter);
    if (!suspect->rig || mended == VARIANT_UNOPTIMISED)
        lines_add(&inquiry->answer->unchecked,
                  "a signed overflow that only this compiler takes advantage of");
    if (suspect->rig)
        inquiry_suggest(
            inquiry, "reduce",
            transient(FORMAT("%s -o small.clcap", inquiry_device_option(inquiry, inquiry->home))));
    else
        inquiry_suggest(inquiry, "export", " --to c -o report");
}

/* Oclgrind cannot run every check on large buffers, but it can on a part of the call that shows the same. */
static bool is_clean_when_cut(struct inquiry *inquiry, const struct witness *suspect,
                              const struct witness *dissenter)
{
    struct failure ignored;
    struct reduction reduction;
    keep_symptom(inquiry, suspect, dissenter);
    if (inquiry->answer->symptom.kind != SYMPTOM_DIFFERENCE)
        return false;
    bool opened = reduction_open(&reduction, inquiry->lab, inquiry->answer, &ignored);
    if (opened) {
        reduce_groups(&reduction);
        reduce_buffers(&reduction);
    }
    bool clean = opened && reduction_is_clean(&reduction);
    if (clean)
        lines_add(&inquiry->answer->ruled_out,
                  "every fault that Oclgrind knows, in a part of the launch that differs too");
    reduction_close(&reduction);
    return clean;
}

/* For a disagreement that has no excuse. Returns whether it concluded. */
static bool blame_lapse(struct inquiry *inquiry, const struct witness *suspect,
                        const struct witness *dissenter)
{
    const struct lapse *lapse =
        inquiry->simulated_whole
            ? find_lapse(inquiry->lab, &inquiry->types, &(struct trial){}, &inquiry->answer->unchecked)
            : inquiry->lapse;
    if (!lapse)
        return false;
    answer_conclude(inquiry->answer, CAUSE_KERNEL, "%s", lapse->summary);
    show_disagreement(inquiry, suspect, dissenter);
    lines_add(&inquiry->answer->evidence, "%s", lapse->evidence);
    answer_suggest(inquiry->answer, "%s", lapse->advice);
    return true;
}

/* Concludes, if the suspect has a dissenter. */
static void try_suspect(struct inquiry *inquiry, const struct witness *suspect, struct standing standing)
{
    const struct witness *dissenter = standing.dissenter;
    if (!dissenter)
        return;
    check_sensitivity(inquiry, suspect, dissenter);
    bool sampled = !inquiry->simulated_whole && inquiry->answer->simulable && suspect->sample.outputs &&
                   dissenter->sample.outputs;
    const struct witness *backed =
        inquiry_is_open(inquiry) && sampled ? check_writer(inquiry, suspect, dissenter) : nullptr;
    if (!inquiry_is_open(inquiry))
        return;
    if (backed == suspect && !standing.seconded && dissenter->rig && !dissenter->variant &&
        dissenter->rig != suspect->rig) {
        dissenter = suspect;
        suspect = standing.dissenter;
    }
    if (sampled && !inquiry->oclgrind_clean && backed == dissenter)
        inquiry->oclgrind_clean = is_clean_when_cut(inquiry, suspect, dissenter);
    const char *excuse = find_excuse(inquiry, suspect, dissenter, !same_driver(inquiry, suspect, dissenter));
    if (!excuse && blame_lapse(inquiry, suspect, dissenter))
        return;
    if (!excuse && kernel_may_divide_vectors(inquiry->lab->reader, inquiry->call.kernel))
        excuse = "the kernel may divide a vector of integers by zero, which no check can see";
    if (!excuse && !lab_time_left(inquiry->lab))
        excuse = "the time ran out before the kernel was cleared (see --budget)";
    if (!excuse && (standing.supported || (sampled ? backed != dissenter : !standing.seconded)))
        excuse = standing.supported || backed == suspect ? "each result has more than one compiler behind it"
                 : sampled ? "the work-group that wrote it, run alone, confirms neither result"
                           : "no two other compilers agree on a result";
    if (!excuse && !repeats_itself(inquiry, suspect))
        excuse = "the odd result does not come back every time";
    if (!excuse) {
        blame(inquiry, suspect, dissenter);
        if (sampled)
            lines_add(&inquiry->answer->evidence,
                      "Oclgrind finds no fault in the work-group that wrote it, and gives the second value");
        return;
    }
    answer_conclude(inquiry->answer, CAUSE_UNDECIDED, "the results disagree, but %s", excuse);
    show_disagreement(inquiry, suspect, dissenter);
    inquiry_suggest(inquiry, "diff", " --device all");
}

static bool depends_on_addresses(struct inquiry *inquiry, struct standing standing)
{
    if (!inquiry->moves_with_memory || standing.supported || standing.seconded || !standing.dissenter ||
        KERNEL_MAY_USE(inquiry->lab->reader, inquiry->call.kernel, "atom"))
        return false;
    answer_conclude(inquiry->answer, CAUSE_KERNEL, "the results depend on where the buffers lie in memory");
    inquiry_contrast(inquiry, &inquiry->baseline->sample, inquiry->baseline->label,
                     &standing.dissenter->sample, standing.dissenter->label);
    lines_add(&inquiry->answer->evidence,
              "they stay the same from run to run, but change when only the addresses do");
    inquiry_suggest(inquiry, "show", " --source");
    return true;
}

static void judge_agreement(struct inquiry *inquiry)
{
    const struct witness *baseline = inquiry->baseline;
    for (size_t i = 0; i < inquiry->witness_count && inquiry_is_open(inquiry); i++) {
        const struct witness *other = inquiry->witnesses[i];
        if (witness_compare(inquiry, baseline, other) == AGREE_BUT_FOR_ROUNDING) {
            answer_conclude(inquiry->answer, CAUSE_ROUNDING,
                            "the results differ only as rounding makes them");
            inquiry_contrast(inquiry, &baseline->sample, baseline->label, &other->sample, other->label);
            inquiry_suggest(inquiry, "diff", " --device all --rel 1e-5");
        }
    }
    list_agreeing(
        inquiry, baseline,
        transient(FORMAT(inquiry_is_open(inquiry) ? "the same %s as" : "within rounding of the results %s:",
                         baseline->label)));
}

void judge_witnesses(struct inquiry *inquiry)
{
    const struct witness *baseline = inquiry->baseline;
    struct standing own = standing_of(inquiry, baseline);
    if (own.dissenter && own.supported && own.only_simulator_dissents) {
        if (!find_excuse(inquiry, baseline, own.dissenter, true) &&
            blame_lapse(inquiry, baseline, own.dissenter))
            return;
        lines_add(&inquiry->answer->evidence,
                  "note: Oclgrind alone gives other results, which points at Oclgrind");
        own.dissenter = nullptr;
    }
    /* Some drivers cut long loops short, so one that ends says nothing against those that do not. */
    if (own.dissenter && baseline->sample.verdict == VERDICT_TIMEOUT && inquiry->oclgrind_hung &&
        own.dissenter->rig != baseline->rig) {
        lines_add(&inquiry->answer->evidence, "it does not end under Oclgrind either, though it does %s",
                  own.dissenter->label);
        own.dissenter = nullptr;
    }
    if (!own.dissenter || (!own.dissenter->sample.outputs && !baseline->sample.outputs)) {
        judge_agreement(inquiry);
        return;
    }
    if (depends_on_addresses(inquiry, own))
        return;
    /* If this device has support, the odd one out is another, or the recording. */
    bool doubted = !own.supported && own.dissenter->rig && own.dissenter->sample.outputs;
    for (size_t i = inquiry->witness_count; !doubted && i-- > 0;) {
        const struct witness *other = inquiry->witnesses[i];
        if (other->rig == baseline->rig || other->variant || is_simulator(other) ||
            witness_compare(inquiry, baseline, other) != DISAGREE || is_seconded(inquiry, other))
            continue;
        if (other->rig)
            witness_call(inquiry, other->rig, VARIANT_UNOPTIMISED);
        try_suspect(inquiry, other, standing_of(inquiry, other));
        return;
    }
    try_suspect(inquiry, baseline, own);
}
