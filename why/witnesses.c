/* Gathering results for a call from several compilers, and putting their differences into words. */
#include "why/inquiry.h"

#include "viewer/details.h"
#include "viewer/terminal.h"

#include <inttypes.h>

const struct witness *witness_add(struct inquiry *inquiry, struct witness witness)
{
    struct witness *added = NEW(struct witness);
    *added = witness;
    APPEND(inquiry->witnesses, inquiry->witness_count, added);
    return added;
}

const struct witness *witness_call(struct inquiry *inquiry, struct rig *rig, enum variant variant)
{
    struct lab *lab = inquiry->lab;
    for (size_t i = 0; i < inquiry->witness_count; i++)
        if (inquiry->witnesses[i]->rig == rig && inquiry->witnesses[i]->variant == variant)
            return inquiry->witnesses[i];
    struct trial trial = {};
    const struct witness *added = nullptr;
    if (variant_apply(&trial, &lab->fleet, inquiry->call.kernel->build, variant)) {
        struct witness witness = {
            lab_run(lab, rig, &inquiry->call, &trial, inquiry->limit), rig, variant,
            FORMAT("on %s%s%s", lab_name(lab, rig->target), variant ? " " : "", variant_name(variant))};
        /* Beside a run that ended, one that did not may only be slower. */
        bool slower =
            witness.sample.verdict == VERDICT_TIMEOUT && inquiry->baseline->sample.verdict != VERDICT_TIMEOUT;
        if (sample_is_telling(&witness.sample) && !slower) {
            added = witness_add(inquiry, witness);
        } else {
            inquiry_skip(inquiry, transient(FORMAT("the results %s", witness.label)), &witness.sample);
            free(witness.label);
        }
    }
    trial_free(&trial);
    return added;
}

enum agreement witness_compare(struct inquiry *inquiry, const struct witness *a, const struct witness *b)
{
    return lab_compare(inquiry->lab, &inquiry->types, &a->sample, &b->sample, nullptr);
}

static const char *fate(const struct sample *sample)
{
    return sample->outputs ? "ends" : sample->verdict == VERDICT_CRASHED ? "crashes" : "does not end";
}

void inquiry_contrast(struct inquiry *inquiry, const struct sample *a, const char *a_label,
                      const struct sample *b, const char *b_label)
{
    struct comparison comparison;
    struct lines *evidence = &inquiry->answer->evidence;
    bool rounding = lab_compare(inquiry->lab, &inquiry->types, a, b, &comparison) == AGREE_BUT_FOR_ROUNDING;
    const struct difference *shown = comparison.differences;
    while (!rounding && shown && shown + 1 < comparison.differences + comparison.count &&
           tally_is_rounding(&shown->tally))
        shown++;
    if (shown) {
        const struct mismatch *worst = &shown->tally.worst;
        lines_add(evidence, "%s is %s %s, and %s %s; %s differ%s%s", mismatch_place(shown, worst),
                  value_text(worst->expected, false).text, a_label, value_text(worst->actual, false).text,
                  b_label, share_of_elements(shown->tally.elements, &shown->extent),
                  shown->tally.elements == 1 ? "s" : "",
                  rounding && shown->tally.most_ulp
                      ? transient(FORMAT(", by up to %s ULP", human_count(shown->tally.most_ulp)))
                      : "");
    } else {
        lines_add(evidence, "it %s %s, and %s %s", fate(a), a_label, fate(b), b_label);
    }
    comparison_free(&comparison);
}

void inquiry_skip(struct inquiry *inquiry, const char *what, const struct sample *sample)
{
    inquiry->hurried |= !lab_time_left(inquiry->lab);
    lines_add(&inquiry->answer->unchecked, "%s: %s", what, sample->reason.text);
}

void inquiry_suggest(struct inquiry *inquiry, const char *command, const char *rest)
{
    answer_suggest(inquiry->answer, "clcap %s %s %" PRIu64 "%s%s", command, shell_word(inquiry->lab->path),
                   inquiry->call.number, rest, lab_type_options(inquiry->lab, inquiry->call.number));
}

const char *inquiry_device_option(struct inquiry *inquiry, const struct rig *rig)
{
    if (!rig || (rig == inquiry->home && !inquiry->lab->chosen))
        return "";
    return transient(
        FORMAT(" --device %s", shell_word(transient(fleet_selector(&inquiry->lab->fleet, rig->target)))));
}
