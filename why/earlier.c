/* Looks for an overrun by an earlier call, whose damage may show only in this one. */
#include "why/inquiry.h"

#include "replay/guarding.h"
#include "viewer/terminal.h"

#include <inttypes.h>

enum { MOST_EARLIER_CALLS = 64 };

static bool writes_out_of_bounds(struct lab *lab, uint64_t number)
{
    struct failure ignored;
    struct call call;
    struct sample sample;
    struct outcome outcome = {};
    if (!call_load(&call, lab->reader, number, &ignored))
        return false;
    struct rig *rig = lab_home(lab, call.launch->device);
    struct trial trial = {
        .guard = guarding_band(&call), .no_outputs = true, .timeout = 1 + lab_share(lab, 10)};
    if (call.state == CALL_COMPLETE && !call.launch->previous_call &&
        lab_build(lab, rig, call.kernel->build, nullptr, &sample))
        engine_run(rig->engine, &call, &trial, &outcome);
    bool breached = outcome.reply && outcome.reply->n_breaches;
    outcome_free(&outcome);
    call_free(&call);
    return breached;
}

static void blame_earlier(struct inquiry *inquiry, uint64_t number)
{
    struct answer *answer = inquiry->answer, earlier;
    inquire_call(inquiry->lab, number, DEPTH_CHECKS_ONLY, &earlier);
    if (earlier.cause == CAUSE_KERNEL) {
        answer_conclude(answer, CAUSE_KERNEL, "an earlier call, %" PRIu64 " (%s), writes out of bounds",
                        number, earlier.kernel);
        findings_free(&answer->findings);
        answer->findings = earlier.findings;
        earlier.findings = (struct findings){};
        lines_add(&answer->evidence,
                  "no fault was found in call %" PRIu64 " itself, but such a write can damage any memory",
                  answer->number);
        answer_suggest(answer, "clcap why %s %" PRIu64 "%s", shell_word(inquiry->lab->path), number,
                       lab_type_options(inquiry->lab, number));
    }
    answer_free(&earlier);
}

void check_earlier_calls(struct inquiry *inquiry)
{
    struct lab *lab = inquiry->lab;
    uint64_t until = clock_now() + lab_share(lab, 10), number = inquiry->call.number, checked = 0;
    for (int tried = 0; number > 1 && tried < MOST_EARLIER_CALLS && clock_now() < until; tried++) {
        if (!reader_find(lab->reader, RECORD_CALL, --number))
            continue;
        if (writes_out_of_bounds(lab, number)) {
            blame_earlier(inquiry, number);
            return;
        }
        checked++;
    }
    if (checked)
        lines_add(&inquiry->answer->ruled_out, "overruns by %s before it", counted(checked, "call"));
}
