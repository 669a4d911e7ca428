/* Why a build fails, crashes or never ends. */
#include "why/inquiry.h"

#include "viewer/terminal.h"

#include <inttypes.h>

enum fate { BUILT, REFUSED, CRASHED, HUNG, UNTRIED };

struct attempt {
    enum fate fate;
    uint64_t time;
    struct failure detail;
};

static void quote_first_error(const char *log, struct failure *detail)
{
    const char *line = strstr(log, "error");
    while (line && line > log && line[-1] != '\n')
        line--;
    line = line ? line : log;
    failure_set(detail, "%.*s", (int)strcspn(line, "\n"), line);
}

static struct attempt attempt_build(struct lab *lab, struct rig *rig, uint64_t number, enum variant variant,
                                    uint64_t limit)
{
    struct attempt attempt = {.fate = UNTRIED};
    struct trial trial = {.timeout = limit};
    struct outcome outcome = {};
    uint64_t start = clock_now();
    if (lab_time_left(lab) >= limit && variant_apply(&trial, &lab->fleet, number, variant)) {
        engine_build(rig->engine, number, &trial, &outcome);
        attempt.fate = outcome.verdict == VERDICT_CRASHED       ? CRASHED
                       : outcome.verdict == VERDICT_TIMEOUT     ? HUNG
                       : outcome.verdict == VERDICT_UNSUPPORTED ? UNTRIED
                       : outcome.log                            ? REFUSED
                       : outcome.verdict == VERDICT_ERROR       ? UNTRIED
                                                                : BUILT;
        attempt.detail = outcome.reason;
        if (outcome.log)
            quote_first_error(outcome.log, &attempt.detail);
    }
    attempt.time = clock_now() - start;
    outcome_free(&outcome);
    trial_free(&trial);
    return attempt;
}

static void note_attempt(struct lab *lab, struct answer *answer, const struct rig *rig, enum variant variant,
                         const struct attempt *attempt)
{
    static const char *const fates[] = {"builds", "fails", "crashes the compiler", "does not end"};
    if (attempt->fate != UNTRIED)
        lines_add(&answer->evidence, "it %s on %s%s%s: %s", fates[attempt->fate], lab_name(lab, rig->target),
                  variant ? " " : "", variant_name(variant),
                  attempt->fate == BUILT ? human_time(attempt->time) : attempt->detail.text);
}

/* Tries other compilers until one builds it in a fraction of the limit. Counts those that refuse it. */
static bool builds_elsewhere(struct lab *lab, struct rig *home, struct answer *answer, uint64_t limit,
                             size_t *refusals)
{
    enum { QUICKER = 3 };
    struct failure ignored;
    fleet_ask_all(&lab->fleet, &ignored);
    for (size_t i = 0; i <= lab->fleet.count; i++) {
        struct rig *rig = i ? lab_rig(lab, lab->fleet.targets[i - 1]) : home;
        enum variant variant = i ? VARIANT_RECORDED : VARIANT_UNOPTIMISED;
        if (i && rig == home)
            continue;
        struct attempt attempt = attempt_build(lab, rig, answer->number, variant, limit);
        if (i || attempt.fate != REFUSED)
            note_attempt(lab, answer, rig, variant, &attempt);
        *refusals += i && attempt.fate == REFUSED;
        if (attempt.fate == BUILT && attempt.time < limit / QUICKER)
            return true;
    }
    return false;
}

void inquire_build(struct lab *lab, uint64_t number, struct answer *answer)
{
    struct failure why = {"there is no OpenCL device"};
    const Cap__Build *build = reader_definition(lab->reader, RECORD_BUILD, number, &why);
    struct rig *home = build ? lab_home(lab, build->n_devices ? *build->devices : 0) : nullptr;
    *answer = (struct answer){.number = number, .is_build = true, .kernel = ""};
    if (!home) {
        answer_conclude(answer, CAUSE_UNDECIDED, "it cannot be built again: %s", why.text);
        return;
    }
    const Cap__BuildResult *recorded = reader_definition(lab->reader, RECORD_BUILD_RESULT, number, &why);
    uint64_t limit = lab_share(lab, 3) + 1;
    size_t refusals = 0;
    struct attempt own = attempt_build(lab, home, number, VARIANT_RECORDED, limit);
    note_attempt(lab, answer, home, VARIANT_RECORDED, &own);
    bool elsewhere =
        own.fate != BUILT && own.fate != UNTRIED && builds_elsewhere(lab, home, answer, limit, &refusals);
    if (own.fate == CRASHED)
        answer_conclude(answer, CAUSE_DRIVER, "the compiler crashes, which no source should make it do");
    else if (own.fate == HUNG && elsewhere && !recorded)
        answer_conclude(answer, CAUSE_DRIVER,
                        "the compiler does not finish a program that builds quickly elsewhere");
    else if (own.fate == HUNG)
        answer_conclude(answer, CAUSE_UNDECIDED, "the build hangs or is very slow");
    else if (own.fate == REFUSED && refusals && !elsewhere)
        answer_conclude(answer, CAUSE_KERNEL, "no compiler takes the source with these options");
    else if (own.fate == REFUSED)
        answer_conclude(answer, CAUSE_UNDECIDED, "the build fails%s",
                        elsewhere ? " here, though another compiler takes it"
                                  : ", and no other compiler could try it");
    else if (own.fate == UNTRIED)
        answer_conclude(answer, CAUSE_UNDECIDED, "it cannot be built again: %s",
                        *own.detail.text ? own.detail.text : "the time ran out");
    else if (recorded && !recorded->status)
        answer_conclude(answer, CAUSE_NONE, "it builds, as it did when recorded");
    else
        answer_conclude(answer, CAUSE_UNDECIDED, "it builds now, though it %s when recorded",
                        recorded ? "failed" : "had not ended");
    if (answer->cause != CAUSE_NONE)
        answer_suggest(answer, "clcap %s %s build:%" PRIu64 "%s",
                       answer->cause == CAUSE_DRIVER ? "export" : "show", shell_word(lab->path), number,
                       answer->cause == CAUSE_DRIVER ? " --to c -o report" : " --source");
}
