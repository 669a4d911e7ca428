#include "why/inquiry.h"

#include "analysis/nans.h"
#include "base/describe.h"
#include "base/names.h"
#include "base/opencl.h"
#include "viewer/details.h"
#include "viewer/terminal.h"
#include "why/host.h"

#include <inttypes.h>

static void explain_refusal(struct inquiry *inquiry)
{
    int32_t status = inquiry->call.outputs->status;
    bool misused = status <= CL_INVALID_VALUE && status >= CL_MAX_SIZE_RESTRICTION_EXCEEDED;
    answer_conclude(inquiry->answer, misused ? CAUSE_HOST : CAUSE_UNDECIDED,
                    "the driver refused the launch with %s%s", status_name(status),
                    misused ? ", so the kernel never ran" : ", which may be a limit of the device");
    inquiry_suggest(inquiry, "show", "");
}

/* Concludes for a call that cannot be run again. */
static void check_state(struct inquiry *inquiry)
{
    const struct call *call = &inquiry->call;
    const struct history *history = &inquiry->lab->history;
    const struct step *step = history_find(history, call->launch->sequence);
    if (call->state == CALL_REJECTED) {
        explain_refusal(inquiry);
    } else if (call->state == CALL_PARTIAL) {
        answer_conclude(inquiry->answer, CAUSE_UNDECIDED,
                        "the call is partial, so it cannot be run again: %s", call->reason);
        inquiry_suggest(inquiry, "show", "");
    } else if (call->state == CALL_QUEUED && step && step->clock.horizon == UINT64_MAX &&
               history->whole_end) {
        answer_conclude(inquiry->answer, CAUSE_HOST, "it waits for a user event that the program never sets");
        answer_suggest(inquiry->answer, "call clSetUserEventStatus for that event");
    } else if (call->state == CALL_QUEUED) {
        answer_conclude(inquiry->answer, CAUSE_UNDECIDED, "it never started, since %s had not ended",
                        step && step->clock.horizon == UINT64_MAX
                            ? "a user event or command that it waits for"
                            : "a command before it");
        answer_suggest(inquiry->answer, "clcap list %s", shell_word(inquiry->lab->path));
    } else if (!(inquiry->home = lab_home(inquiry->lab, call->launch->device))) {
        struct failure why;
        fleet_ask_all(&inquiry->lab->fleet, &why);
        answer_conclude(inquiry->answer, CAUSE_UNDECIDED, "it cannot be run again: %s", why.text);
    }
}

/* A call that ended has time to end again. One that did not is watched for a while only. */
static uint64_t first_limit(const struct inquiry *inquiry)
{
    uint64_t least = 2 * SECOND, share = inquiry->lab->budget / 8;
    return inquiry->recording ? inquiry->lab->budget + SECOND : share > least ? share : least;
}

static void run_baseline(struct inquiry *inquiry)
{
    enum { SLOWER = 20 };
    struct lab *lab = inquiry->lab;
    Cap__Call *launch = inquiry->call.launch;
    if (inquiry->call.state == CALL_COMPLETE)
        inquiry->recording = witness_add(
            inquiry, (struct witness){{.verdict = VERDICT_RAN, .outputs = call_blobs(&inquiry->call, true)},
                                      .label = COPY("in the recording")});
    inquiry->limit = first_limit(inquiry);
    struct sample sample = {};
    /* Most programs that could have variables of their own have none. One that matches alone is spared a
     * replay of its earlier calls before every experiment. */
    if (launch->globals == CAP__CALL__GLOBALS__POSSIBLE && inquiry->recording) {
        uint64_t previous = launch->previous_call;
        launch->globals = CAP__CALL__GLOBALS__NONE;
        launch->previous_call = 0;
        sample = lab_run(lab, inquiry->home, &inquiry->call, nullptr, inquiry->limit);
        if (!sample.outputs ||
            lab_compare(lab, &inquiry->types, &inquiry->recording->sample, &sample, nullptr) == DISAGREE) {
            launch->globals = CAP__CALL__GLOBALS__POSSIBLE;
            launch->previous_call = previous;
            sample_free(&sample);
        }
    }
    if (!sample.outputs)
        sample = lab_run(lab, inquiry->home, &inquiry->call, nullptr, inquiry->limit);
    inquiry->baseline =
        witness_add(inquiry, (struct witness){sample, inquiry->home, VARIANT_RECORDED,
                                              FORMAT("on %s", lab_name(lab, inquiry->home->target))});
    if (sample.outputs)
        inquiry->limit = lab->budget / 4 + SLOWER * sample.time;
}

/* A kernel with little to do, or whose last call was quick, is not merely slow. */
static char *find_sign_of_loop(struct inquiry *inquiry)
{
    enum { FEW_ITEMS = 4096, QUICKER = 20 };
    struct failure ignored;
    struct call earlier;
    struct grid grid = grid_of(inquiry->call.launch);
    char *sign = nullptr;
    if (call_load(&earlier, inquiry->lab->reader, inquiry->call.number - 1, &ignored) &&
        earlier.state == CALL_COMPLETE && earlier.kernel == inquiry->call.kernel &&
        call_duration(&earlier) < inquiry->limit / QUICKER &&
        !memcmp(grid.global, grid_of(earlier.launch).global, sizeof grid.global))
        sign = FORMAT("call %" PRIu64 " of the same kernel and range took %s", earlier.number,
                      human_time(call_duration(&earlier)));
    else if (grid.global[0] * grid.global[1] * grid.global[2] <= FEW_ITEMS)
        sign =
            FORMAT("it has only %s", counted(grid.global[0] * grid.global[1] * grid.global[2], "work-item"));
    call_free(&earlier);
    return sign;
}

/* For a call that fails in the same way with every compiler. */
static void explain_failure(struct inquiry *inquiry)
{
    const struct witness *baseline = inquiry->baseline;
    struct answer *answer = inquiry->answer;
    bool hangs = baseline->sample.verdict == VERDICT_TIMEOUT, elsewhere = false;
    for (size_t i = 0; i < inquiry->witness_count; i++)
        elsewhere |= inquiry->witnesses[i] != baseline &&
                     inquiry->witnesses[i]->sample.verdict == baseline->sample.verdict;
    char *sign = hangs && elsewhere ? find_sign_of_loop(inquiry) : nullptr;
    if (sign) {
        answer_conclude(answer, CAUSE_KERNEL, "the kernel does not end on these inputs");
        lines_add(&answer->evidence, "each run was given %s; %s", human_time(inquiry->limit), sign);
    } else {
        answer_conclude(answer, CAUSE_UNDECIDED, "it %s %s: %s", hangs ? "hangs or is very slow" : "crashes",
                        baseline->label, baseline->sample.reason.text);
    }
    free(sign);
    answer->symptom =
        (struct symptom){.kind = hangs ? SYMPTOM_HANG : SYMPTOM_CRASH, .target = inquiry->home->target};
    inquiry_suggest(inquiry, "show", " --source");
}

static void check_nans(struct inquiry *inquiry)
{
    struct nan_births births = {};
    struct failure ignored;
    struct answer *answer = inquiry->answer;
    bool found = inquiry->recording && nans_find(&births, inquiry->lab->reader, &inquiry->call,
                                                 lazy_types_get(&inquiry->types), &ignored);
    for (size_t i = 0; found && i < births.changes.count; i++) {
        const struct difference *born = &births.changes.differences[i];
        if (!born->tally.new_nans) {
            if (born->tally.new_infinities)
                lines_add(&answer->evidence, "note: %s becomes %s, which may be meant",
                          mismatch_place(born, &born->tally.first_new_special),
                          value_text(born->tally.first_new_special.actual, false).text);
            continue;
        }
        answer_conclude(answer, CAUSE_UNDECIDED, "%s",
                        births.inherited_from ? "it passes on a NaN or infinity that was in its inputs"
                                              : "its own arithmetic makes a NaN of these inputs; only its "
                                                "author can say which of them is wrong");
        lines_add(&answer->evidence, "%s becomes %s; %s gains %s%s",
                  mismatch_place(born, &born->tally.first_new_special),
                  value_text(born->tally.first_new_special.actual, false).text, born->label,
                  counted(born->tally.new_nans, "NaN"),
                  births.inherited_from
                      ? transient(FORMAT("; %s had some before the call", births.inherited_from))
                      : "");
        answer->symptom = (struct symptom){.kind = SYMPTOM_NAN, .target = inquiry->home->target};
        inquiry_suggest(inquiry, "show", " --source");
        break;
    }
    nan_births_free(&births);
}

/* Only Oclgrind sees a race that this device's scheduling hides. */
static void conclude_clean(struct inquiry *inquiry)
{
    struct answer *answer = inquiry->answer;
    struct failure ignored;
    bool absent = !lab_checker(inquiry->lab, &ignored);
    bool shares = absent && KERNEL_MAY_USE(inquiry->lab->reader, inquiry->call.kernel, "local", "barrier");
    answer_conclude(answer, shares ? CAUSE_UNDECIDED : CAUSE_NONE, "no fault was found%s",
                    inquiry->simulated_whole ? ""
                    : answer->simulable      ? ", but races were looked for in only a part of the launch"
                                             : ", but races could not be looked for");
    if (answer->simulable && !inquiry->simulated_whole)
        inquiry_suggest(inquiry, "replay", " --oclgrind --budget 10m");
    if (absent)
        answer_suggest(answer, "install Oclgrind (apt install oclgrind), and ask again");
}

/* When no experiment found a fault. */
static void conclude_without_fault(struct inquiry *inquiry)
{
    struct answer *answer = inquiry->answer;
    const struct witness *baseline = inquiry->baseline;
    const Cap__Outputs *outputs = inquiry->call.outputs;
    if (!sample_is_telling(&baseline->sample)) {
        answer_conclude(answer, CAUSE_UNDECIDED, "it could not be run %s: %s", baseline->label,
                        baseline->sample.reason.text);
        if (baseline->sample.verdict == VERDICT_CRASHED)
            answer_suggest(answer, "clcap why %s build:%" PRIu64, shell_word(inquiry->lab->path),
                           inquiry->call.kernel->build);
    } else if (!baseline->sample.outputs) {
        explain_failure(inquiry);
    } else if (!inquiry->recording && (outputs || !reader_condition(inquiry->lab->reader)->sealed)) {
        answer_conclude(
            answer, CAUSE_UNDECIDED, "%s, but it runs to its end %s",
            outputs ? transient(FORMAT("it failed with %s when recorded", status_name(outputs->status)))
                    : "the program died or was stopped during this call",
            baseline->label);
        answer_suggest(answer,
                       "run the program under a debugger, since the fault may be in the host's own code");
    } else if (inquiry->recording && inquiry_is_open(inquiry) &&
               witness_compare(inquiry, inquiry->recording, baseline) == DISAGREE) {
        answer_conclude(answer, CAUSE_UNDECIDED, "a replay does not give the recorded results");
        inquiry_contrast(inquiry, &inquiry->recording->sample, inquiry->recording->label, &baseline->sample,
                         baseline->label);
    } else if (inquiry->hurried) {
        answer_conclude(answer, CAUSE_UNDECIDED, "no fault was found before the time ran out");
        inquiry_suggest(inquiry, "why",
                        transient(FORMAT(" --budget %" PRIu64, 5 * (inquiry->lab->budget / SECOND + 1))));
    } else {
        check_nans(inquiry);
    }
    if (inquiry_is_open(inquiry))
        conclude_clean(inquiry);
}

/* A program that does not wait for a launch may be gone before it ends. Only a replay shows what it writes.
 */
static void examine_host_again(struct inquiry *inquiry)
{
    struct lab *lab = inquiry->lab;
    struct answer *answer = inquiry->answer;
    answer_free(answer);
    *answer = (struct answer){.number = inquiry->call.number, .kernel = inquiry->call.kernel->name};
    history_learn(&lab->history, answer->number, inquiry->baseline->sample.outputs);
    host_examine(&lab->history, lab->reader, &inquiry->types, answer);
}

static void experiment(struct inquiry *inquiry, enum depth depth)
{
    static const struct {
        void (*run)(struct inquiry *inquiry);
        enum depth depth;
    } experiments[] = {{check_guards, DEPTH_CHECKS_ONLY},  {check_oclgrind, DEPTH_CHECKS_ONLY},
                       {check_repeats, DEPTH_CHECKS_ONLY}, {check_unwritten, DEPTH_CHECKS_ONLY},
                       {check_local_sizes, DEPTH_FULL},    {check_compilers, DEPTH_FULL}};
    struct answer *answer = inquiry->answer;
    run_baseline(inquiry);
    if (!inquiry->recording && inquiry->baseline->sample.outputs)
        examine_host_again(inquiry);
    bool runs = sample_is_telling(&inquiry->baseline->sample);
    for (size_t i = 0; i < COUNT(experiments) && inquiry_is_open(inquiry); i++) {
        progress_show("experiments", i, COUNT(experiments));
        if (experiments[i].depth <= depth && (runs || experiments[i].run == check_oclgrind))
            experiments[i].run(inquiry);
    }
    if (answer->cause < CAUSE_UNDECIDED)
        conclude_without_fault(inquiry);
    /* Damage from an earlier call explains nothing that a replay of this one shows again. */
    if (depth == DEPTH_FULL && runs && answer->cause != CAUSE_KERNEL && answer->cause != CAUSE_HOST &&
        (answer->symptom.kind == SYMPTOM_NONE || answer->symptom.kind == SYMPTOM_NAN))
        check_earlier_calls(inquiry);
    progress_clear();
}

void inquire_call(struct lab *lab, uint64_t number, enum depth depth, struct answer *answer)
{
    struct failure why;
    struct inquiry inquiry = {.lab = lab, .answer = answer};
    *answer = (struct answer){.number = number, .kernel = ""};
    if (!call_load(&inquiry.call, lab->reader, number, &why)) {
        answer_conclude(answer, CAUSE_UNDECIDED, "%s", why.text);
        return;
    }
    answer->kernel = inquiry.call.kernel->name;
    inquiry.types = (struct lazy_types){.typing = lab->typing, .call = &inquiry.call};
    host_examine(&lab->history, lab->reader, &inquiry.types, answer);
    if (inquiry_is_open(&inquiry))
        check_state(&inquiry);
    if (inquiry_is_open(&inquiry))
        experiment(&inquiry, depth);
    for (size_t i = 0; i < inquiry.witness_count; i++) {
        sample_free(&inquiry.witnesses[i]->sample);
        free(inquiry.witnesses[i]->label);
        free(inquiry.witnesses[i]);
    }
    free(inquiry.witnesses);
    typed_call_free(&inquiry.types.typed);
    call_free(&inquiry.call);
}
