#include "replay/engine.h"

#include "base/clock.h"
#include "base/describe.h"
#include "base/names.h"
#include "format/table.h"

#include <inttypes.h>

enum { MOST_PRINTED = 16 << 20 };

/* The last call that a program ran in the present worker, for programs with variables of their own. */
struct program_state {
    uint64_t build, edition, last_call;
    UT_hash_handle hh;
};

struct engine {
    struct fleet *fleet;
    struct target *target;
    struct engine_options options;
    struct worker *worker;
    unsigned annex;
    uint64_t launches; /* in the present worker */
    struct program_state *programs;
};

struct engine *engine_create(struct fleet *fleet, struct target *target, struct engine_options options)
{
    struct engine *engine = NEW(struct engine);
    *engine = (struct engine){.fleet = fleet, .target = target, .options = options};
    return engine;
}

const struct target *engine_target(const struct engine *engine)
{
    return engine->target;
}

void engine_restart(struct engine *engine)
{
    if (engine->annex)
        reader_unannex(engine->fleet->reader, engine->annex);
    worker_free(engine->worker);
    TABLE_FREE(engine->programs);
    *engine = (struct engine){.fleet = engine->fleet, .target = engine->target, .options = engine->options};
}

void engine_free(struct engine *engine)
{
    if (engine)
        engine_restart(engine);
    free(engine);
}

static bool hire(struct engine *engine, struct failure *why)
{
    struct driver *driver = engine->target->driver;
    struct reader *reader = engine->fleet->reader;
    if (driver->spare && !engine->options.wrapper && !engine->options.variables) {
        engine->worker = driver->spare;
        driver->spare = nullptr;
    } else {
        struct worker_plan plan = {driver->library, reader_descriptor(reader), engine->fleet->edits,
                                   engine->options.variables ? engine->options.variables : driver->variables,
                                   engine->options.wrapper};
        if (!(engine->worker = worker_start(&plan, why)) || !worker_greet(engine->worker, why))
            return false;
    }
    return (engine->annex = reader_annex(reader, engine->worker->outputs)) ||
           FAIL(why, "too many devices are in use at once");
}

/* Far slower than the recording is still not hung: a GPU's second may be minutes on a CPU. */
static uint64_t generous(const struct engine *engine, uint64_t recorded, bool same_device)
{
    enum { FLOOR = 60, SAME_DEVICE = 20, OTHER_DEVICE = 1000, SIMULATOR = 20000, LONGEST = 1000000 };
    uint64_t factor = same_device                                       ? SAME_DEVICE
                      : device_is_oclgrind(engine->target->description) ? SIMULATOR
                                                                        : OTHER_DEVICE;
    return FLOOR * SECOND + (recorded < LONGEST * SECOND / factor ? recorded * factor : LONGEST * SECOND);
}

struct limits {
    uint64_t build, run, other;
};

static struct limits limits_for(const struct engine *engine, const Work__Request *request,
                                const struct trial *trial, uint64_t duration)
{
    enum { BUILD_FLOOR = 600 };
    struct failure ignored;
    struct reader *reader = engine->fleet->reader;
    const Cap__Device *device =
        request->launch ? reader_definition(reader, RECORD_DEVICE, request->launch->device, &ignored)
                        : nullptr;
    const Cap__Build *build = reader_definition(reader, RECORD_BUILD, request->build, &ignored);
    const Cap__BuildResult *result = reader_definition(reader, RECORD_BUILD_RESULT, request->build, &ignored);
    uint64_t given = trial->timeout ? trial->timeout : engine->options.timeout;
    uint64_t building = generous(
        engine, build && result && result->time > build->time ? result->time - build->time : 0, true);
    struct limits limits = {
        .build = request->launch ? building + BUILD_FLOOR * SECOND
                 : given         ? given
                                 : building,
        .run = given ? given
                     : generous(engine, duration,
                                device && !strcmp(device->name, engine->target->description->name)),
        .other = BUILD_FLOOR * SECOND};
    return engine->options.wrapper ? (struct limits){} : limits;
}

static char *take_text(char **field)
{
    char *text = **field ? *field : nullptr;
    if (text)
        *field = (char *)protobuf_c_empty_string;
    return text;
}

static void accept_reply(struct engine *engine, const Work__Request *request, struct outcome *outcome)
{
    Work__Reply *reply = outcome->reply;
    outcome->verdict = reply->kind == WORK__REPLY__KIND__DONE          ? VERDICT_RAN
                       : reply->kind == WORK__REPLY__KIND__UNSUPPORTED ? VERDICT_UNSUPPORTED
                       : reply->kind == WORK__REPLY__KIND__FAULT       ? VERDICT_CRASHED
                                                                       : VERDICT_ERROR;
    if (*reply->reason)
        failure_set(&outcome->reason, "%s", reply->reason);
    outcome->note = take_text(&reply->note);
    outcome->log = take_text(&reply->log);
    outcome->device_time = reply->device_time;
    if (outcome->verdict != VERDICT_RAN || !request->launch)
        return;
    if (reply->n_outputs != request->launch->n_regions + request->inputs->n_reached) {
        outcome->verdict = VERDICT_CRASHED;
        failure_set(&outcome->reason, "the kernel damaged the process that ran it");
        return;
    }
    const Cap__Outputs *recorded = request->outputs;
    outcome->outputs = reply->outputs;
    outcome->identical = recorded && !recorded->status && recorded->n_contents == reply->n_outputs;
    for (size_t i = 0; i < reply->n_outputs; i++) {
        outcome->identical = outcome->identical && reply->outputs[i] == recorded->contents[i];
        if (reply->outputs[i] >> ANNEX_SHIFT == ANNEX_OUTPUTS)
            reply->outputs[i] = annexed_blob(engine->annex, reply->outputs[i] & BLOCK_OFFSET_MASK);
    }
}

static void await_reply(struct engine *engine, const Work__Request *request, struct limits limits,
                        struct outcome *outcome)
{
    static const char *const activities[] = {"building the program", "moving its memory",
                                             "running the kernel"};
    Work__Reply__Kind phase = request->launch ? WORK__REPLY__KIND__RUNNING : WORK__REPLY__KIND__BUILDING;
    enum channel_result result = CHANNEL_MESSAGE;
    uint64_t limit = 0;
    for (;;) {
        limit = phase == WORK__REPLY__KIND__BUILDING  ? limits.build
                : phase == WORK__REPLY__KIND__RUNNING ? limits.run
                                                      : limits.other;
        result = channel_receive(&engine->worker->child.channel, &work__reply__descriptor,
                                 limit ? clock_now() + limit : 0, &outcome->reply);
        if (result || (unsigned)outcome->reply->kind > WORK__REPLY__KIND__RUNNING)
            break;
        phase = outcome->reply->kind;
        record_free(outcome->reply);
        outcome->reply = nullptr;
    }
    outcome->in_build = phase == WORK__REPLY__KIND__BUILDING;
    outcome->printed = memory_file_drain(engine->worker->printed, MOST_PRINTED);
    if (result != CHANNEL_CLOSED)
        outcome->complaints = memory_file_drain(engine->worker->complaints, MOST_PRINTED);
    if (result == CHANNEL_MESSAGE) {
        accept_reply(engine, request, outcome);
    } else if (result == CHANNEL_TIMED_OUT) {
        outcome->verdict = VERDICT_TIMEOUT;
        failure_set(&outcome->reason, "still %s after %.4g s", activities[phase], (double)limit / SECOND);
    } else {
        outcome->verdict = VERDICT_CRASHED;
        worker_autopsy(engine->worker, &outcome->reason);
        failure_set(&outcome->reason, "while %s: %s", activities[phase], outcome->reason.text);
    }
}

static void exchange(struct engine *engine, Work__Request *request, const struct trial *trial,
                     uint64_t duration, struct outcome *outcome)
{
    *outcome = (struct outcome){.verdict = VERDICT_ERROR};
    if (!engine->worker && !hire(engine, &outcome->reason)) {
        engine_restart(engine);
        return;
    }
    request->platform = engine->target->platform;
    request->device = engine->target->device;
    request->edition = trial->edition;
    request->edited_builds = trial->builds;
    request->n_edited_builds = trial->build_count;
    request->tight = trial->tight;
    request->timed = trial->timed;
    request->checking = trial->checking;
    request->no_outputs = trial->no_outputs;
    request->digest = trial->digest;
    request->guard = trial->guard;
    request->guard_seed = trial->guard_seed;
    channel_send(&engine->worker->child.channel, request);
    await_reply(engine, request, limits_for(engine, request, trial, duration), outcome);
    engine->launches++;
    if (outcome->verdict == VERDICT_CRASHED || outcome->verdict == VERDICT_TIMEOUT)
        engine_restart(engine);
}

static struct program_state *state_of(struct engine *engine, uint64_t build)
{
    struct program_state *state = nullptr;
    HASH_FIND(hh, engine->programs, &build, sizeof build, state);
    if (!state) {
        state = NEW(struct program_state);
        state->build = build;
        HASH_ADD(hh, engine->programs, build, sizeof build, state);
    }
    return state;
}

static bool follows_on(struct engine *engine, const struct call *call, const struct trial *trial)
{
    const struct program_state *state = state_of(engine, call->kernel->build);
    return state->last_call == call->launch->previous_call &&
           (!state->last_call || state->edition == trial->edition);
}

static void run_once(struct engine *engine, const struct call *call, const struct trial *trial, bool rebuild,
                     struct outcome *outcome)
{
    Work__Request request = WORK__REQUEST__INIT;
    request.build = call->kernel->build;
    request.rebuild = rebuild;
    request.call = call->number;
    request.kernel = (Cap__Kernel *)call->kernel;
    request.launch = call->launch;
    request.inputs = call->inputs;
    request.outputs = call->outputs;
    bool in_step =
        call->launch->globals && (rebuild ? !call->launch->previous_call : follows_on(engine, call, trial));
    exchange(engine, &request, trial, call_duration(call), outcome);
    if (call->launch->globals && engine->worker) {
        struct program_state *state = state_of(engine, request.build);
        state->edition = trial->edition;
        state->last_call = in_step ? call->number : UINT64_MAX;
    }
}

/* Lists, latest first, the calls that must run before this one for its program's variables to be as they
 * were. Sets `*rebuild` if they start from a new build rather than from where the worker is. */
static bool list_history(struct engine *engine, const struct call *call, const struct trial *trial,
                         uint64_t **calls, size_t *count, bool *rebuild, struct failure *why)
{
    const struct program_state *state = state_of(engine, call->kernel->build);
    uint64_t reached = state->edition == trial->edition ? state->last_call : 0,
             number = call->launch->previous_call;
    while (number && number != reached) {
        Cap__Call *earlier = reader_load(engine->fleet->reader, RECORD_CALL, number, why);
        if (!earlier)
            return FAIL(why, "call %" PRIu64 ", which is not in the capture", number);
        APPEND(*calls, *count, number);
        number = earlier->previous_call < number ? earlier->previous_call : 0;
        record_free(earlier);
    }
    *rebuild = !number && state->last_call;
    return true;
}

static bool run_after_history(struct engine *engine, const struct call *call, const struct trial *trial,
                              struct outcome *outcome, struct failure *why)
{
    uint64_t *calls = nullptr;
    size_t count = 0;
    bool rebuild = false, ran = list_history(engine, call, trial, &calls, &count, &rebuild, why);
    /* PoCL 3 keeps a program's variables even when the same source is built again. */
    if (ran && rebuild && call->launch->globals == CAP__CALL__GLOBALS__POSSIBLE) {
        engine_restart(engine);
        rebuild = false;
    }
    while (ran && count--) {
        struct call earlier;
        struct outcome own = {.verdict = VERDICT_ERROR};
        bool loaded = call_load(&earlier, engine->fleet->reader, calls[count], why);
        if (loaded && earlier.state == CALL_REJECTED) {
            own.verdict = VERDICT_RAN;
        } else if (loaded && earlier.inputs && !*earlier.reason) {
            run_once(engine, &earlier, trial, rebuild, &own);
            rebuild = false;
        }
        if ((ran = own.verdict == VERDICT_RAN ||
                   FAIL(why, "call %" PRIu64 ", which could not be replayed", calls[count])))
            state_of(engine, call->kernel->build)->last_call = calls[count];
        outcome_free(&own);
        call_free(&earlier);
    }
    free(calls);
    if (ran)
        run_once(engine, call, trial, rebuild, outcome);
    return ran;
}

static void run_with_globals(struct engine *engine, const struct call *call, const struct trial *trial,
                             struct outcome *outcome)
{
    struct failure why;
    bool certain = call->launch->globals == CAP__CALL__GLOBALS__PRESENT;
    /* Most programs that could have such variables have none, and a match needs no more proof. */
    if (!certain) {
        run_once(engine, call, trial, false, outcome);
        if (outcome->identical || outcome->verdict == VERDICT_UNSUPPORTED ||
            outcome->verdict == VERDICT_ERROR || outcome->in_build)
            return;
    }
    struct outcome again;
    if (run_after_history(engine, call, trial, &again, &why)) {
        if (!certain && again.identical)
            text_append(&again.note, "; ", "it matches only after the earlier calls of its program");
        outcome_free(outcome);
        *outcome = again;
        return;
    }
    outcome_free(outcome);
    outcome->verdict = VERDICT_ERROR;
    failure_set(&outcome->reason, "%s variables of its program, set by %s",
                certain ? "it depends on" : "it does not match alone, and may depend on", why.text);
}

/* A kernel that writes out of bounds may bring down a later one. The crash stands, but that is worth knowing.
 */
static void try_alone(struct engine *engine, const struct call *call, const struct trial *trial,
                      struct outcome *outcome)
{
    struct outcome alone;
    run_once(engine, call, trial, false, &alone);
    if (alone.verdict == VERDICT_RAN)
        text_append(&outcome->note, "; ",
                    "it does not crash in a new process, so the crash comes and goes, or an earlier call "
                    "damaged memory");
    outcome_free(&alone);
}

void engine_run(struct engine *engine, const struct call *call, const struct trial *trial,
                struct outcome *outcome)
{
    static const struct trial plain;
    trial = trial ? trial : &plain;
    *outcome = (struct outcome){.verdict = VERDICT_ERROR};
    if (*call->reason) {
        failure_set(&outcome->reason, "the call is partial: %s", call->reason);
    } else if (!call->inputs && call->state == CALL_REJECTED) {
        failure_set(&outcome->reason, "the driver refused it (%s), and its inputs were not recorded",
                    status_name(call->outputs->status));
    } else if (!call->inputs) {
        failure_set(&outcome->reason, "it never became ready, so it has no inputs");
    } else if (call->launch->globals && !follows_on(engine, call, trial)) {
        run_with_globals(engine, call, trial, outcome);
    } else {
        bool used = engine->launches && !call->launch->previous_call && !engine->options.wrapper;
        run_once(engine, call, trial, false, outcome);
        if (outcome->verdict == VERDICT_CRASHED && used && !outcome->in_build)
            try_alone(engine, call, trial, outcome);
    }
}

void engine_build(struct engine *engine, uint64_t build, const struct trial *trial, struct outcome *outcome)
{
    static const struct trial plain;
    struct failure ignored;
    Work__Request request = WORK__REQUEST__INIT;
    request.build = build;
    request.rebuild = true;
    exchange(engine, &request, trial ? trial : &plain, 0, outcome);
    if (engine->worker && state_of(engine, build)->last_call)
        state_of(engine, build)->last_call = UINT64_MAX;
    const Cap__BuildResult *recorded =
        reader_definition(engine->fleet->reader, RECORD_BUILD_RESULT, build, &ignored);
    bool built = outcome->verdict == VERDICT_RAN;
    if (!recorded || (!built && !outcome->log))
        return;
    outcome->verdict = built == !recorded->status ? VERDICT_MATCH : VERDICT_DIFFERS;
    if (built && recorded->status)
        failure_set(&outcome->reason, "it builds, but failed when recorded (%s)",
                    status_name(recorded->status));
    else if (!built)
        failure_set(&outcome->reason, recorded->status ? "it fails, as it did when recorded"
                                                       : "it fails, but built when recorded");
}

void outcome_free(struct outcome *outcome)
{
    free(outcome->note);
    free(outcome->log);
    free(outcome->printed);
    free(outcome->complaints);
    record_free(outcome->reply);
    *outcome = (struct outcome){.verdict = VERDICT_ERROR};
}
