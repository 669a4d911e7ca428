/* Experiments that change what should not matter, to see whether the results follow. */
#include "why/inquiry.h"

#include "base/describe.h"
#include "viewer/terminal.h"

enum { REPEATS = 3 };

void check_repeats(struct inquiry *inquiry)
{
    const struct witness *baseline = inquiry->baseline;
    struct answer *answer = inquiry->answer;
    if (baseline->sample.verdict == VERDICT_TIMEOUT)
        return;
    enum agreement agreement = AGREE;
    for (int round = 0; round < REPEATS && agreement == AGREE; round++) {
        struct sample again = lab_run(inquiry->lab, inquiry->home, &inquiry->call, nullptr, inquiry->limit);
        if (!sample_is_telling(&again)) {
            inquiry_skip(inquiry, "repeats", &again);
            return;
        }
        agreement = lab_compare(inquiry->lab, &inquiry->types, &baseline->sample, &again, nullptr);
        if (agreement == DISAGREE) {
            answer_conclude(answer, CAUSE_UNDECIDED, "the results change from run to run %s",
                            baseline->label);
            inquiry_contrast(inquiry, &baseline->sample, "in one run", &again, "in another");
            lines_add(
                &answer->evidence,
                "atomic operations, whose order is free, can do that; so can a race that the checks missed");
            inquiry_suggest(inquiry, "replay", " --oclgrind --budget 10m");
        } else if (agreement == AGREE_BUT_FOR_ROUNDING) {
            witness_add(inquiry,
                        (struct witness){again, inquiry->home, VARIANT_RECORDED, COPY("in another run")});
            again.outputs = nullptr;
        }
        sample_free(&again);
    }
    if (agreement == AGREE)
        lines_add(&answer->ruled_out, "changes from run to run");
}

/* Returns whether the size could be tried. */
static bool try_local_size(struct inquiry *inquiry, const uint64_t *local, bool aware)
{
    struct call call = call_copy(&inquiry->call);
    const struct witness *baseline = inquiry->baseline;
    sizes_set(&call.launch->local_size, &call.launch->n_local_size, local, call.launch->n_global_size);
    struct witness witness = {lab_run(inquiry->lab, inquiry->home, &call, nullptr, inquiry->limit),
                              inquiry->home, VARIANT_RECORDED,
                              FORMAT("%s with work-groups of %s", baseline->label,
                                     human_sizes(local, call.launch->n_global_size, ""))};
    call_free(&call);
    if (!witness.sample.outputs) {
        inquiry_skip(inquiry, transient(FORMAT("the results %s", transient(witness.label))), &witness.sample);
        return false;
    }
    const struct witness *added = witness_add(inquiry, witness);
    if (aware && witness_compare(inquiry, baseline, added) == DISAGREE &&
        !KERNEL_MAY_USE(inquiry->lab->reader, inquiry->call.kernel, "atom")) {
        answer_conclude(inquiry->answer, CAUSE_KERNEL,
                        "the results depend on the work-group size, which the program leaves to the driver");
        inquiry_contrast(inquiry, &baseline->sample, "with the driver's own choice", &added->sample,
                         added->label);
        answer_suggest(inquiry->answer, "give clEnqueueNDRangeKernel the local size that the kernel expects");
    }
    return witness_compare(inquiry, baseline, added) != DISAGREE;
}

/* A kernel that can tell its work-groups apart may need the size that the program gave it. */
void check_local_sizes(struct inquiry *inquiry)
{
    static const uint64_t sizes[] = {1, 16};
    struct reader *reader = inquiry->lab->reader;
    const Cap__Call *launch = inquiry->call.launch;
    bool aware = KERNEL_MAY_USE(reader, inquiry->call.kernel, "local", "group", "barrier"), harmless = true;
    if (!inquiry->baseline->sample.outputs || !launch->n_global_size || (aware && launch->n_local_size) ||
        KERNEL_MAY_USE(reader, inquiry->call.kernel, "reqd_work_group_size"))
        return;
    for (size_t i = 0; i < (aware ? COUNT(sizes) : 1) && inquiry_is_open(inquiry); i++) {
        uint64_t local[3] = {1, 1, 1};
        if (sizes[i] > 1 || launch->n_local_size)
            grid_choose_local(launch, launch->n_local_size && *launch->local_size > 1 ? 1 : sizes[1], local);
        harmless &= try_local_size(inquiry, local, aware);
    }
    if (harmless)
        lines_add(&inquiry->answer->ruled_out, "the work-group size");
}

static char *name_guilty_options(struct inquiry *inquiry, const struct witness *loose,
                                 const struct words *options)
{
    struct lab *lab = inquiry->lab;
    char *guilty = nullptr;
    for (size_t i = 0; options->count > 1 && i < options->count; i++) {
        struct trial trial = {};
        variant_drop_option(&trial, &lab->fleet, inquiry->call.kernel->build, options->items[i].raw);
        struct sample sample = lab_run(lab, loose->rig, &inquiry->call, &trial, inquiry->limit);
        if (sample.outputs && lab_compare(lab, &inquiry->types, &loose->sample, &sample, nullptr) == DISAGREE)
            text_append(&guilty, " with ", "%s", options->items[i].raw);
        sample_free(&sample);
        trial_free(&trial);
    }
    /* Options imply one another, so it may be that no one of them can be dropped to any effect. */
    for (size_t i = 0, none = !guilty; none && i < options->count; i++)
        text_append(&guilty, " or ", "%s", options->items[i].raw);
    return guilty;
}

static void check_math_options(struct inquiry *inquiry, const struct witness *loose)
{
    struct answer *answer = inquiry->answer;
    const struct witness *strict = witness_call(inquiry, loose->rig, VARIANT_STRICT_MATH);
    if (!strict || !strict->sample.outputs)
        return;
    if (witness_compare(inquiry, loose, strict) != DISAGREE) {
        if (loose->rig == inquiry->home)
            lines_add(&answer->ruled_out, "the math options");
        return;
    }
    struct words options = program_math_options(inquiry->lab->reader, inquiry->call.kernel->build);
    char *guilty = name_guilty_options(inquiry, loose, &options);
    answer_conclude(answer, CAUSE_OPTIONS, "%s changes the results by more than rounding", guilty);
    inquiry_contrast(inquiry, &loose->sample, loose->label, &strict->sample,
                     variant_name(VARIANT_STRICT_MATH));
    answer_suggest(answer, "build the program without %s", guilty);
    answer->symptom =
        (struct symptom){SYMPTOM_DIFFERENCE, loose->rig->target, loose->rig->target, VARIANT_STRICT_MATH};
    free(guilty);
    words_free(&options);
}

static void vary_build(struct inquiry *inquiry, const struct witness *plain)
{
    const struct witness *from_source = witness_call(inquiry, plain->rig, VARIANT_FROM_SOURCE);
    check_math_options(inquiry, from_source ? from_source : plain);
    if (inquiry_is_open(inquiry))
        witness_call(inquiry, plain->rig, VARIANT_UNOPTIMISED);
}

void check_compilers(struct inquiry *inquiry)
{
    struct fleet *fleet = &inquiry->lab->fleet;
    struct failure ignored;
    vary_build(inquiry, inquiry->baseline);
    if (inquiry_is_open(inquiry))
        fleet_ask_all(fleet, &ignored);
    for (size_t i = 0; i < fleet->count && inquiry_is_open(inquiry); i++) {
        bool simulator = device_is_oclgrind(fleet->targets[i]->description);
        if (fleet->targets[i] == inquiry->home->target ||
            (simulator && (!inquiry->simulated_whole || call_has_images(&inquiry->call))))
            continue;
        const struct witness *other =
            witness_call(inquiry, lab_rig(inquiry->lab, fleet->targets[i]), VARIANT_RECORDED);
        if (other && !simulator && inquiry->baseline->sample.outputs &&
            witness_compare(inquiry, inquiry->baseline, other) == DISAGREE)
            check_math_options(inquiry, other);
    }
    if (inquiry_is_open(inquiry))
        judge_witnesses(inquiry);
}
