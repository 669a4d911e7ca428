#include "why/reduction.h"

#include "replay/guarding.h"
#include "viewer/terminal.h"
#include "why/bytes.h"
#include "why/undefined.h"

struct specimen specimen_copy(const struct specimen *specimen)
{
    return (struct specimen){.call = call_copy(&specimen->call), .trial = trial_copy(&specimen->trial)};
}

void specimen_free(struct specimen *specimen)
{
    call_free(&specimen->call);
    trial_free(&specimen->trial);
    free(specimen->outputs);
    specimen->outputs = nullptr;
}

/* One test of a candidate. */
struct test {
    struct reduction *reduction;
    struct specimen *specimen;
    struct lazy_types types;
};

static bool same_finding(const struct finding *a, const struct finding *b)
{
    return !strcmp(a->kind, b->kind) && (a->offset < 0) == (b->offset < 0) &&
           !strcmp(a->argument ? a->argument : "", b->argument ? b->argument : "");
}

static const struct finding *find_like(const struct findings *findings, const struct finding *wanted)
{
    for (size_t i = 0; i < findings->count; i++)
        if (same_finding(&findings->items[i], wanted))
            return &findings->items[i];
    return nullptr;
}

/* Any kernel overruns a buffer that is cut short enough, and many go astray on an input of zeros. Neither may
 * make the finding more frequent, nor may zeros move it. */
static bool keeps_finding(struct test *test, struct findings *findings)
{
    struct reduction *reduction = test->reduction;
    const struct specimen *best = &reduction->best;
    bool first = !reduction->wanted.count;
    if (first) {
        reduction->wanted = *findings;
        *findings = (struct findings){};
    }
    const struct finding *found = !reduction->wanted.count ? nullptr
                                  : first                  ? reduction->wanted.items
                                                           : find_like(findings, reduction->wanted.items);
    if (!found)
        return false;
    test->specimen->count = found->count;
    test->specimen->offset = found->offset;
    if (reduction->zeroing)
        return found->count <= best->count && found->offset == best->offset;
    return first || found->count <= best->count ||
           call_memory(&test->specimen->call) == call_memory(&best->call);
}

static struct result simulate(struct test *test)
{
    struct lab *lab = test->reduction->lab;
    struct failure ignored;
    struct result result = {.status = EXIT_TROUBLE};
    struct check_plan plan = {
        .budget = lab_share(lab, 8), .trial = &test->specimen->trial, .tolerance = &lab->tolerance};
    if (plan.budget && lab_checker(lab, &ignored))
        checker_run(lab->checker, &test->types, &plan, &result);
    return result;
}

static bool is_edited(const struct test *test)
{
    return test->specimen->trial.edition != test->reduction->best.trial.edition;
}

static bool has_no_new_fault(struct test *test, const struct result *result)
{
    /* Only an edit of the program can leave a variable unset, so only that needs every check. */
    bool sound = was_simulated(result) && (result->status != EXIT_TROUBLE || !is_edited(test));
    for (size_t i = 0; i < result->findings.count; i++)
        sound &= find_like(&test->reduction->answer->findings, &result->findings.items[i]) != nullptr;
    return sound;
}

/* A NaN where there was none, as from 0 / 0 in zeroed inputs, has another cause. */
static bool gives_nan(struct test *test, const struct sample *sample)
{
    struct call *call = &test->specimen->call;
    for (size_t i = 0; i < call->region_count; i++)
        call->regions[i].after = sample->outputs[i];
    uint64_t count = call_new_nans(test->reduction->lab->reader, call, &test->types.typed);
    test->specimen->count = count;
    return count && (!test->reduction->tries || count <= test->reduction->best.count);
}

/* Where the answer rests on a reference, that must still run, and give something else. */
static bool reference_disagrees(struct test *test, const struct sample *subject)
{
    struct reduction *reduction = test->reduction;
    struct lab *lab = reduction->lab;
    const struct symptom *symptom = &reduction->answer->symptom;
    struct specimen *specimen = test->specimen;
    struct trial trial = trial_copy(&specimen->trial);
    struct sample reference = {};
    if (variant_apply(&trial, &lab->fleet, specimen->call.kernel->build, symptom->variant))
        reference = lab_run(lab, lab_rig(lab, symptom->reference), &specimen->call, &trial, lab->budget / 8);
    trial_free(&trial);
    specimen->outputs = reference.outputs;
    return reference.outputs && lab_compare(lab, &test->types, subject, &reference, nullptr) == DISAGREE;
}

static bool fails_on_device(struct test *test, bool vet)
{
    struct reduction *reduction = test->reduction;
    const struct symptom *symptom = &reduction->answer->symptom;
    struct findings findings = {};
    bool guarded = symptom->kind == SYMPTOM_GUARD || (vet && !reduction->answer->simulable);
    struct trial trial = test->specimen->trial;
    trial.no_outputs =
        symptom->kind == SYMPTOM_GUARD && reduction->wanted.count && is_write(reduction->wanted.items);
    struct sample sample =
        lab_run_guarded(reduction->lab, lab_rig(reduction->lab, symptom->target), &test->types, &trial,
                        reduction->limit, guarded ? &findings : nullptr);
    bool fails = symptom->kind == SYMPTOM_GUARD                  ? keeps_finding(test, &findings)
                 : !sample_is_telling(&sample) || findings.count ? false
                 : symptom->kind == SYMPTOM_CRASH                ? sample.verdict == VERDICT_CRASHED
                 : symptom->kind == SYMPTOM_HANG                 ? sample.verdict == VERDICT_TIMEOUT
                 : symptom->kind == SYMPTOM_NAN                  ? sample.outputs && gives_nan(test, &sample)
                                                                 : sample.outputs != nullptr;
    if (symptom->reference) {
        fails = fails && reference_disagrees(test, &sample);
    }
    sample_free(&sample);
    findings_free(&findings);
    return fails;
}

static bool still_fails(struct test *test, bool vet)
{
    const struct answer *answer = test->reduction->answer;
    bool simulated = answer->symptom.kind == SYMPTOM_OCLGRIND, fails = true;
    /* Oclgrind goes first for an edited source, which it builds far sooner than a driver does. */
    bool device_first = !simulated && !is_edited(test);
    if (device_first)
        fails = fails_on_device(test, vet);
    if (fails && (simulated || (vet && answer->simulable))) {
        struct result result = simulate(test);
        fails = (!vet || has_no_new_fault(test, &result)) &&
                (!simulated || keeps_finding(test, &result.findings));
        result_free(&result);
    }
    fails = fails && (device_first || simulated || fails_on_device(test, vet));
    /* A report against a driver is worthless once the kernel divides by zero. */
    return fails && !(vet && answer->simulable && answer->cause == CAUSE_DRIVER &&
                      find_lapse(test->reduction->lab, &test->types, &test->specimen->trial, nullptr));
}

bool reduction_try(struct reduction *reduction, struct specimen candidate, bool vet)
{
    struct failure ignored;
    struct test test = {
        reduction, &candidate, {reduction->lab->typing, &candidate.call, reduction->typed, nullptr}};
    bool fails =
        lab_time_left(reduction->lab) && call_assemble(&candidate.call, &ignored) && still_fails(&test, vet);
    reduction->tries++;
    progress_show("reducing; of the budget", reduction->lab->budget - lab_time_left(reduction->lab),
                  reduction->lab->budget);
    specimen_free(fails ? &reduction->best : &candidate);
    if (fails)
        reduction->best = candidate;
    return fails;
}

bool reduction_open(struct reduction *reduction, struct lab *lab, const struct answer *answer,
                    struct failure *why)
{
    enum { HANG_SECONDS = 4 };
    *reduction = (struct reduction){.lab = lab,
                                    .answer = answer,
                                    .limit = answer->symptom.kind == SYMPTOM_HANG ? HANG_SECONDS * SECOND
                                                                                  : lab->budget / 8};
    if (!call_load(&reduction->original, lab->reader, answer->number, why))
        return false;
    typing_apply(lab->typing, &reduction->original, &reduction->typed);
    /* The result is one call alone, with no recorded outputs to be compared with. */
    struct specimen first = {.call = call_copy(&reduction->original)};
    record_free(first.call.outputs);
    first.call.outputs = nullptr;
    first.call.state = CALL_UNFINISHED;
    bool follows = first.call.launch->previous_call;
    first.call.launch->previous_call = 0;
    if (first.call.launch->globals == CAP__CALL__GLOBALS__POSSIBLE)
        first.call.launch->globals = CAP__CALL__GLOBALS__NONE;
    return reduction_try(reduction, first, false) ||
           FAIL(why, "%s",
                !lab_time_left(lab) ? "the time ran out before it failed again (see --budget)"
                : follows           ? "it does not fail without the earlier calls of its program"
                                    : "it does not fail every time");
}

/* What was zeroed without a check is checked as a whole, and taken back if that fails. */
static void reduce_contents_soundly(struct reduction *reduction)
{
    const struct symptom *symptom = &reduction->answer->symptom;
    if (!symptom->reference && (symptom->kind == SYMPTOM_HANG || symptom->kind == SYMPTOM_CRASH)) {
        lines_add(&reduction->remarks,
                  "the inputs are kept, since zeros could make it fail for another reason");
        return;
    }
    struct specimen before = specimen_copy(&reduction->best);
    struct lab *lab = reduction->lab;
    before.outputs = reduction->best.outputs ? lab_keep(lab, &before.call, reduction->best.outputs) : nullptr;
    before.count = reduction->best.count;
    before.offset = reduction->best.offset;
    reduction->zeroing = true;
    reduce_contents(reduction);
    reduction->zeroing = false;
    if (reduction->answer->simulable && !reduction_try(reduction, specimen_copy(&reduction->best), true) &&
        lab_time_left(lab)) {
        struct specimen unsound = reduction->best;
        reduction->best = before;
        before = unsound;
        lines_add(&reduction->remarks, "the inputs are kept, since zeros in them bring in another fault");
    }
    specimen_free(&before);
}

void reduction_run(struct reduction *reduction, bool with_cvise)
{
    struct lab *lab = reduction->lab;
    reduce_groups(reduction);
    reduce_buffers(reduction);
    reduce_program(reduction);
    reduce_contents_soundly(reduction);
    if (with_cvise && lab_time_left(lab))
        reduce_with_cvise(reduction);
    progress_clear();
}

bool reduction_is_clean(struct reduction *reduction)
{
    struct test test = {reduction,
                        &reduction->best,
                        {reduction->lab->typing, &reduction->best.call, reduction->typed, nullptr}};
    struct result result = simulate(&test);
    bool clean = result.status == EXIT_WELL;
    result_free(&result);
    return clean;
}

const uint64_t *reduction_outputs(struct reduction *reduction)
{
    enum { LAST_RUN_SECONDS = 20 };
    struct lab *lab = reduction->lab;
    struct specimen *best = &reduction->best;
    const struct symptom *symptom = &reduction->answer->symptom;
    if (symptom->kind == SYMPTOM_CRASH || symptom->kind == SYMPTOM_HANG)
        return nullptr;
    if (!best->outputs) {
        struct trial trial = best->trial;
        trial.guard = guarding_band(&best->call);
        lab->deadline = clock_now() + LAST_RUN_SECONDS * SECOND;
        best->outputs =
            lab_run(lab, lab_rig(lab, symptom->target), &best->call, &trial, lab_time_left(lab)).outputs;
    }
    return best->outputs;
}

void reduction_close(struct reduction *reduction)
{
    specimen_free(&reduction->best);
    typed_call_free(&reduction->typed);
    call_free(&reduction->original);
    findings_free(&reduction->wanted);
    lines_free(&reduction->remarks);
}
