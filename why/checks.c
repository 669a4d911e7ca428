/* Experiments that see a kernel's fault outright: guard bands, and Oclgrind. */
#include "why/inquiry.h"

#include "replay/guarding.h"
#include "viewer/terminal.h"
#include "why/boxes.h"
#include "why/bytes.h"

#include <inttypes.h>

static bool breaks_flags(const struct finding *finding)
{
    return strstr(finding->message, "CL_MEM_") || strstr(finding->message, "-only buffer");
}

static bool only_writes_read_only(const struct findings *findings)
{
    bool only = true;
    for (size_t i = 0; i < findings->count; i++)
        only &= is_write(&findings->items[i]) && breaks_flags(&findings->items[i]);
    return only;
}

static void conclude_from_findings(struct inquiry *inquiry, enum symptom_kind symptom)
{
    static const char *const phrases[][2] = {
        {"invalid-write", "the kernel writes out of bounds"},
        {"invalid-read", "the kernel reads out of bounds"},
        {"data-race", "work-items race for the same memory"},
        {"uninitialized", "the kernel uses a value that it never set"},
        {"barrier-divergence", "the work-items of a group do not all reach the same barrier"}};
    struct answer *answer = inquiry->answer;
    const char *phrase = "the kernel does something that OpenCL leaves undefined";
    for (size_t i = 0; i < COUNT(phrases); i++)
        if (!strcmp(answer->findings.items->kind, phrases[i][0]))
            phrase = phrases[i][1];
    if (breaks_flags(answer->findings.items))
        phrase = "the kernel uses a buffer in a way that its flags forbid";
    answer_conclude(answer, CAUSE_KERNEL, "%s", phrase);
    answer->symptom = (struct symptom){.kind = symptom, .target = inquiry->home->target};
}

/* A search, on the device itself, for one work-group that does something. */
struct hunt {
    struct inquiry *inquiry;
    struct rig *rig;
    struct call call;
    struct grid grid;
    struct trial trial;
    const struct extent *element; /* that it must change; null if it must breach a guard band */
    struct box box;
};

static struct sample run_box(struct hunt *hunt, struct rig *rig, const struct box *box,
                             struct findings *findings)
{
    struct inquiry *inquiry = hunt->inquiry;
    struct lazy_types types = {inquiry->lab->typing, &hunt->call, *lazy_types_get(&inquiry->types), nullptr};
    box_apply(hunt->call.launch, &hunt->grid, box);
    return lab_run_guarded(inquiry->lab, rig, &types, &hunt->trial, inquiry->limit, findings);
}

static bool box_does_it(void *context, const struct box *box)
{
    struct hunt *hunt = context;
    const struct extent *element = hunt->element;
    struct findings findings = {};
    struct sample sample = run_box(hunt, hunt->rig, box, element ? nullptr : &findings);
    bool does =
        findings.count ||
        (element && sample.outputs &&
         bytes_differ(hunt->inquiry->lab->reader, hunt->call.regions[element->region].before,
                      sample.outputs[element->region], element->offset, element->offset + element->size));
    findings_free(&findings);
    sample_free(&sample);
    return does;
}

/* Leaves the group in hunt->box. End the hunt either way. */
static bool hunt_group(struct hunt *hunt)
{
    hunt->call = call_copy(&hunt->inquiry->call);
    groups_fix_size(hunt->call.launch);
    hunt->grid = grid_of(hunt->call.launch);
    hunt->box = box_whole(&hunt->grid);
    variant_apply(&hunt->trial, &hunt->inquiry->lab->fleet, hunt->call.kernel->build, VARIANT_FROM_SOURCE);
    if (!variant_split(&hunt->trial, &hunt->inquiry->lab->fleet, &hunt->call, &hunt->grid) ||
        !box_does_it(hunt, &hunt->box))
        return false;
    box_shrink(&hunt->box, box_does_it, hunt);
    return box_groups(&hunt->box) == 1;
}

static void hunt_end(struct hunt *hunt)
{
    trial_free(&hunt->trial);
    call_free(&hunt->call);
}

/* Checks one group if `box` is given. */
static struct result simulate(struct inquiry *inquiry, const struct box *box)
{
    struct lab *lab = inquiry->lab;
    struct failure why;
    struct result result = {};
    struct group group = {};
    struct check_plan plan = {.budget = lab_share(lab, 3), .tolerance = &lab->tolerance};
    if (inquiry->baseline->sample.verdict == VERDICT_TIMEOUT && inquiry->limit < plan.budget)
        plan.budget = inquiry->limit;
    if (box) {
        memcpy(group.at, box->first, sizeof group.at);
        plan.groups = &group;
        plan.group_count = 1;
    }
    if (!plan.budget)
        result_conclude(&result, VERDICT_ERROR, "the time ran out (see --budget)");
    else if (!lab_checker(lab, &why))
        result_conclude(&result, VERDICT_ERROR, "%s", why.text);
    else
        checker_run(lab->checker, &inquiry->types, &plan, &result);
    return result;
}

static void take_findings(struct answer *answer, struct result *result)
{
    findings_free(&answer->findings);
    answer->simulable = true;
    answer->findings = result->findings;
    result->findings = (struct findings){};
}

static bool has_like(const struct findings *findings, const struct finding *wanted)
{
    for (size_t i = 0; i < findings->count; i++)
        if (!strcmp(findings->items[i].kind, wanted->kind))
            return true;
    return false;
}

/* Guard bands tell where in memory; Oclgrind tells where in the source. */
static void find_source_line(struct inquiry *inquiry)
{
    enum { FEW_ITEMS = 16384 };
    struct answer *answer = inquiry->answer;
    struct failure ignored;
    struct grid grid = grid_of(inquiry->call.launch);
    struct hunt hunt = {
        .inquiry = inquiry, .rig = inquiry->home, .trial.no_outputs = is_write(answer->findings.items)};
    bool narrowed = lab_checker(inquiry->lab, &ignored) &&
                    grid.global[0] * grid.global[1] * grid.global[2] > FEW_ITEMS && hunt_group(&hunt);
    struct result result = simulate(inquiry, narrowed ? &hunt.box : nullptr);
    bool confirmed = has_like(&result.findings, answer->findings.items);
    lines_add(&answer->evidence, "seen with guard bands on %s%s",
              lab_name(inquiry->lab, inquiry->home->target), confirmed ? ", and under Oclgrind" : "");
    if (confirmed)
        take_findings(answer, &result);
    else if (result.reason)
        lines_add(&answer->evidence, "no source line from Oclgrind: %s", result.reason);
    result_free(&result);
    hunt_end(&hunt);
}

void check_guards(struct inquiry *inquiry)
{
    struct answer *answer = inquiry->answer;
    const struct sample *baseline = &inquiry->baseline->sample;
    if (!baseline->outputs && baseline->verdict != VERDICT_CRASHED)
        return;
    if (!guarding_band(&inquiry->call)) {
        lines_add(&answer->unchecked, "guard bands: it has an image made from a buffer");
        return;
    }
    struct sample sample = lab_run_guarded(inquiry->lab, inquiry->home, &inquiry->types, nullptr,
                                           inquiry->limit, &answer->findings);
    if (answer->findings.count) {
        conclude_from_findings(inquiry, SYMPTOM_GUARD);
        inquiry_suggest(inquiry, "replay",
                        transient(FORMAT(" --guard%s", inquiry_device_option(inquiry, inquiry->home))));
        find_source_line(inquiry);
    } else if ((inquiry->guards_clean = sample.outputs)) {
        lines_add(&answer->ruled_out, "overruns into guard bands");
        inquiry->moves_with_memory = baseline->outputs && lab_compare(inquiry->lab, &inquiry->types, baseline,
                                                                      &sample, nullptr) == DISAGREE;
    } else if (baseline->outputs) {
        inquiry_skip(inquiry, "guard bands", &sample);
    }
    sample_free(&sample);
}

/* Work lists and flood fills race on purpose, with plain stores beside their atomics. */
static bool may_race_by_design(struct inquiry *inquiry, const struct result *result)
{
    bool only_global_races = true;
    for (size_t i = 0; i < result->findings.count; i++)
        only_global_races &=
            !strcmp(result->findings.items[i].kind, "data-race") && result->findings.items[i].argument;
    return only_global_races && result->verdict != VERDICT_DIFFERS &&
           KERNEL_MAY_USE(inquiry->lab->reader, inquiry->call.kernel, "atom");
}

static void conclude_from_oclgrind(struct inquiry *inquiry, struct result *result, const struct box *box)
{
    bool designed = may_race_by_design(inquiry, result), only_unset = result->verdict == VERDICT_MATCH;
    for (size_t i = 0; i < result->findings.count; i++)
        only_unset &= !strcmp(result->findings.items[i].kind, "uninitialized");
    take_findings(inquiry->answer, result);
    conclude_from_findings(inquiry, SYMPTOM_OCLGRIND);
    bool hidden = inquiry->recording && sample_is_telling(&inquiry->baseline->sample) &&
                  witness_compare(inquiry, inquiry->recording, inquiry->baseline) == AGREE;
    if (hidden && only_writes_read_only(&inquiry->answer->findings))
        answer_conclude(inquiry->answer, CAUSE_UNDECIDED,
                        "the kernel writes a buffer that the host made read-only: one of the two is wrong, "
                        "though no result was seen to suffer");
    /* A scan may carry unset lanes along, and drop them at the end. */
    if (only_unset && hidden)
        answer_conclude(
            inquiry->answer, CAUSE_UNDECIDED,
            "Oclgrind sees the kernel use an unset value, but gets the recorded results all the same");
    if (designed && hidden)
        answer_conclude(
            inquiry->answer, CAUSE_UNDECIDED,
            "work-items race, but no result was seen to change, and a kernel with atomics may mean to");
    lines_add(&inquiry->answer->evidence, "seen under Oclgrind%s",
              hidden ? "; a replay gives the recorded results, but another device or run need not" : "");
    inquiry_suggest(inquiry, "replay",
                    box ? transient(FORMAT(" --group %" PRIu64 ",%" PRIu64 ",%" PRIu64, box->first[0],
                                           box->first[1], box->first[2]))
                        : " --oclgrind");
}

void check_oclgrind(struct inquiry *inquiry)
{
    struct lab *lab = inquiry->lab;
    struct answer *answer = inquiry->answer;
    struct failure ignored;
    struct result result = simulate(inquiry, nullptr);
    const char *reason = result.reason ? result.reason : "it did not end";
    answer->simulable = was_simulated(&result);
    inquiry->oclgrind_clean = result.checked && result.status == EXIT_WELL;
    inquiry->oclgrind_hung =
        result.checked && !answer->simulable && strstr(reason, "--budget") && lab_time_left(lab);
    inquiry->simulated_whole = answer->simulable && !result.coverage;
    if (result.findings.count) {
        conclude_from_oclgrind(inquiry, &result, nullptr);
    } else if (inquiry->oclgrind_clean) {
        lines_add(&answer->ruled_out, "bad accesses, races and uninitialised values under Oclgrind%s",
                  result.coverage ? transient(FORMAT(", which %s", result.coverage)) : "");
        if (result.steering)
            lines_add(&answer->unchecked,
                      "under Oclgrind: lines that only the device builds, by a test of %s", result.steering);
    } else {
        inquiry->hurried |= strstr(reason, "--budget") != nullptr;
        lines_add(&answer->unchecked, "under Oclgrind: %s",
                  reason + (text_starts(reason, "not checked: ") ? strlen("not checked: ") : 0));
    }
    /* Its image sampling differs from that of real devices. */
    uint64_t *outputs = result.actual.blobs && !call_has_images(&inquiry->call)
                            ? lab_keep(lab, &inquiry->call, result.actual.blobs)
                            : nullptr;
    if (outputs)
        witness_add(inquiry, (struct witness){{.verdict = VERDICT_RAN, .outputs = outputs},
                                              lab_rig(lab, fleet_oclgrind(&lab->fleet, &ignored)),
                                              VARIANT_UNOPTIMISED,
                                              COPY("on oclgrind unoptimised")});
    result_free(&result);
}

static bool agrees_about(struct lab *lab, const struct extent *element, const struct sample *a,
                         const struct sample *b)
{
    struct tally tally;
    struct failure ignored;
    return a->outputs &&
           compare_extent(&tally, element, (struct version){lab->reader, a->outputs},
                          (struct version){lab->reader, b->outputs}, &lab->tolerance, &ignored) &&
           (!tally.values || tally_is_rounding(&tally));
}

/* A value that needs other groups beside it may come of a race between them, which one group cannot show. */
static bool comes_back_alone(const struct hunt *found, const struct witness *witness)
{
    struct inquiry *inquiry = found->inquiry;
    struct fleet *fleet = &inquiry->lab->fleet;
    struct hunt hunt = *found;
    hunt.trial = (struct trial){};
    variant_apply(&hunt.trial, fleet, hunt.call.kernel->build, witness->variant);
    bool split = witness->rig && variant_split(&hunt.trial, fleet, &hunt.call, &hunt.grid);
    struct sample sample = split ? run_box(&hunt, witness->rig, &hunt.box, nullptr) : (struct sample){};
    bool same = agrees_about(inquiry->lab, hunt.element, &sample, &witness->sample);
    sample_free(&sample);
    trial_free(&hunt.trial);
    return same;
}

static const struct witness *check_group(struct hunt *hunt, const struct witness *a, const struct witness *b)
{
    struct inquiry *inquiry = hunt->inquiry;
    struct lab *lab = inquiry->lab;
    struct failure ignored;
    struct result result = simulate(inquiry, &hunt->box);
    struct sample sample = {};
    if (result.findings.count)
        conclude_from_oclgrind(inquiry, &result, &hunt->box);
    else if (was_simulated(&result))
        sample = run_box(hunt, lab_rig(lab, fleet_oclgrind(&lab->fleet, &ignored)), &hunt->box, nullptr);
    if (sample.outputs) {
        struct trial plain = {};
        struct lazy_types types = {lab->typing, &hunt->call, *lazy_types_get(&inquiry->types), nullptr};
        if (variant_split(&plain, &lab->fleet, &hunt->call, &hunt->grid))
            inquiry->lapse = find_lapse(lab, &types, &plain, &inquiry->answer->unchecked);
        trial_free(&plain);
    }
    bool with_a = agrees_about(lab, hunt->element, &sample, &a->sample),
         with_b = agrees_about(lab, hunt->element, &sample, &b->sample);
    result_free(&result);
    sample_free(&sample);
    return with_a == with_b || !comes_back_alone(hunt, with_a ? b : a) ? nullptr : with_a ? a : b;
}

const struct witness *check_writer(struct inquiry *inquiry, const struct witness *a, const struct witness *b)
{
    struct comparison comparison;
    lab_compare(inquiry->lab, &inquiry->types, &a->sample, &b->sample, &comparison);
    const struct difference *difference = comparison.differences, *end = difference + comparison.count;
    while (difference < end && tally_is_rounding(&difference->tally))
        difference++;
    const struct witness *backed = nullptr;
    if (difference < end) {
        struct extent element = difference->extent;
        element.offset += difference->tally.worst.element * element.type->size;
        element.size = element.type->size;
        element.image = nullptr;
        /* One of the two may have left the element as it was. */
        const struct witness *writer =
            a->rig && bytes_differ(inquiry->lab->reader, inquiry->call.regions[element.region].before,
                                   a->sample.outputs[element.region], element.offset,
                                   element.offset + element.size)
                ? a
                : b;
        struct hunt hunt = {
            .inquiry = inquiry, .rig = writer->rig ? writer->rig : inquiry->home, .element = &element};
        variant_apply(&hunt.trial, &inquiry->lab->fleet, inquiry->call.kernel->build, writer->variant);
        if (hunt_group(&hunt))
            backed = check_group(&hunt, a, b);
        hunt_end(&hunt);
    }
    comparison_free(&comparison);
    return backed;
}
