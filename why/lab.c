#include "why/lab.h"

#include "base/describe.h"
#include "replay/guarding.h"
#include "viewer/show.h"
#include "viewer/terminal.h"
#include "why/bytes.h"

bool lab_open(struct lab *lab, const char *selector, struct failure *why)
{
    lab->deadline = clock_now() + lab->budget;
    fleet_open(&lab->fleet, lab->reader);
    history_load(&lab->history, lab->reader);
    return !selector || (lab->chosen = fleet_select(&lab->fleet, selector, why));
}

void lab_close(struct lab *lab)
{
    for (size_t i = 0; i < lab->rig_count; i++) {
        engine_free(lab->rigs[i]->engine);
        free(lab->rigs[i]);
    }
    free(lab->rigs);
    checker_free(lab->checker);
    history_free(&lab->history);
    fleet_close(&lab->fleet);
}

uint64_t lab_time_left(const struct lab *lab)
{
    uint64_t now = clock_now();
    return lab->deadline > now ? lab->deadline - now : 0;
}

uint64_t lab_share(const struct lab *lab, uint64_t parts)
{
    uint64_t left = lab_time_left(lab);
    return left < lab->budget / parts ? left : lab->budget / parts;
}

struct rig *lab_rig(struct lab *lab, struct target *target)
{
    for (size_t i = 0; i < lab->rig_count; i++)
        if (lab->rigs[i]->target == target)
            return lab->rigs[i];
    struct rig *rig = NEW(struct rig);
    *rig = (struct rig){.target = target,
                        .engine = engine_create(&lab->fleet, target, (struct engine_options){})};
    APPEND(lab->rigs, lab->rig_count, rig);
    return rig;
}

struct rig *lab_home(struct lab *lab, uint64_t recorded_device)
{
    struct failure ignored;
    const Cap__Device *recorded = reader_definition(lab->reader, RECORD_DEVICE, recorded_device, &ignored);
    struct target *target =
        lab->chosen ? lab->chosen : fleet_default(&lab->fleet, recorded, &(bool){false}, &ignored);
    return target ? lab_rig(lab, target) : nullptr;
}

struct checker *lab_checker(struct lab *lab, struct failure *why)
{
    return lab->checker ? lab->checker : (lab->checker = checker_create(&lab->fleet, why));
}

const char *lab_name(struct lab *lab, const struct target *target)
{
    return transient(lab->fleet.count ? fleet_selector(&lab->fleet, target)
                                      : COPY(device_nickname(target->description)));
}

uint64_t *lab_keep(struct lab *lab, const struct call *call, const uint64_t *outputs)
{
    uint64_t *kept = NEW_ARRAY(uint64_t, call->region_count);
    for (size_t i = 0; i < call->region_count; i++) {
        uint64_t size = call->regions[i].shape->size;
        if ((kept[i] = outputs[i]) >> ANNEX_SHIFT <= ANNEX_EDITS)
            continue;
        uint8_t *bytes = bytes_load(lab->reader, outputs[i], size);
        if (!bytes) {
            free(kept);
            return nullptr;
        }
        kept[i] = edits_store(&lab->fleet, bytes, size);
        free(bytes);
    }
    return kept;
}

static bool give_up(struct sample *sample, const char *reason)
{
    sample->verdict = VERDICT_ERROR;
    return FAIL(&sample->reason, "%s", reason);
}

static const char OUT_OF_TIME[] = "the time ran out (see --budget)";

bool lab_build(struct lab *lab, struct rig *rig, uint64_t build, const struct trial *trial,
               struct sample *sample)
{
    struct trial limited = trial ? *trial : (struct trial){};
    struct outcome outcome;
    *sample = (struct sample){};
    if (!(limited.timeout = lab_time_left(lab)))
        return give_up(sample, OUT_OF_TIME);
    /* A worker keeps the recorded programs; of edited ones, experiments come back only to the last. */
    if (rig->build == build && (rig->edition == limited.edition || !limited.edition))
        return true;
    engine_build(rig->engine, build, &limited, &outcome);
    *sample = (struct sample){.verdict = outcome.verdict, .in_build = true, .reason = outcome.reason};
    outcome_free(&outcome);
    if (sample->verdict == VERDICT_TIMEOUT)
        return give_up(sample, "the time ran out while building (see --budget)");
    if (sample->verdict == VERDICT_CRASHED)
        return false;
    rig->build = build;
    rig->edition = limited.edition;
    return true;
}

/* Oclgrind reports success for a kernel that it gave up on. */
static bool simulation_failed(const struct rig *rig, const struct outcome *outcome)
{
    return device_is_oclgrind(rig->target->description) &&
           (outcome->verdict == VERDICT_CRASHED ||
            (outcome->complaints && strstr(outcome->complaints, "FATAL ERROR")));
}

static struct sample run(struct lab *lab, struct rig *rig, struct lazy_types *types,
                         const struct trial *trial, uint64_t limit, struct findings *findings)
{
    struct sample sample;
    if (!lab_build(lab, rig, types->call->kernel->build, trial, &sample))
        return sample;
    struct trial limited = trial ? *trial : (struct trial){};
    struct outcome outcome = {};
    uint64_t left = lab_time_left(lab), start = clock_now();
    limited.timeout = 1 + (limit < left ? limit : left);
    if (findings) {
        struct result result = {.findings = *findings};
        guarding_probe(rig->engine, types, &limited, &outcome, &result);
        *findings = result.findings;
    } else {
        engine_run(rig->engine, types->call, &limited, &outcome);
    }
    sample = (struct sample){outcome.verdict, outcome.in_build, outcome.reason, nullptr, clock_now() - start};
    if (outcome.verdict == VERDICT_TIMEOUT && left < limit)
        give_up(&sample, OUT_OF_TIME);
    else if (simulation_failed(rig, &outcome))
        give_up(&sample, "Oclgrind cannot simulate the kernel");
    else if (outcome.outputs && !(sample.outputs = lab_keep(lab, types->call, outcome.outputs)))
        give_up(&sample, "its outputs are too large to keep for comparison");
    outcome_free(&outcome);
    return sample;
}

struct sample lab_run(struct lab *lab, struct rig *rig, const struct call *call, const struct trial *trial,
                      uint64_t limit)
{
    return run(lab, rig, &(struct lazy_types){.call = call}, trial, limit, nullptr);
}

struct sample lab_run_guarded(struct lab *lab, struct rig *rig, struct lazy_types *types,
                              const struct trial *trial, uint64_t limit, struct findings *findings)
{
    return run(lab, rig, types, trial, limit, findings);
}

const char *lab_type_options(struct lab *lab, uint64_t number)
{
    struct failure ignored;
    struct call call;
    if (!typing_override(lab->typing, 0) || !call_load(&call, lab->reader, number, &ignored))
        return "";
    struct typed_call typed;
    typing_apply(lab->typing, &call, &typed);
    const char *options = type_options(&call, &typed);
    typed_call_free(&typed);
    call_free(&call);
    return options;
}

void sample_free(struct sample *sample)
{
    free(sample->outputs);
    sample->outputs = nullptr;
}

bool sample_is_telling(const struct sample *sample)
{
    return sample->outputs ||
           (!sample->in_build && (sample->verdict == VERDICT_CRASHED || sample->verdict == VERDICT_TIMEOUT));
}

enum agreement lab_compare(struct lab *lab, struct lazy_types *types, const struct sample *a,
                           const struct sample *b, struct comparison *comparison)
{
    struct result result = {};
    enum agreement agreement = a->verdict == b->verdict ? AGREE : DISAGREE;
    if (a->outputs && b->outputs) {
        result_compare(&result, types, (struct version){lab->reader, a->outputs},
                       (struct version){lab->reader, b->outputs}, &lab->tolerance);
        agreement = agreement_of(&result);
    }
    if (comparison) {
        *comparison = result.comparison;
        result.comparison = (struct comparison){};
    }
    result_free(&result);
    return agreement;
}
