#include "replay/session.h"

#include "analysis/overlaps.h"
#include "base/describe.h"
#include "replay/agreement.h"
#include "replay/repeats.h"

struct home {
    uint64_t device; /* recorded */
    struct engine *engine;
    bool shared; /* its engine is an earlier home's */
};

struct progress {
    const struct session *session;
    struct result_sink sink;
    struct engine **engines; /* of the seats that have targets */
    struct home *homes;
    size_t home_count;
    struct result *results;
    struct outcome *outcomes;
};

static struct engine *home_engine(struct progress *progress, uint64_t device, struct failure *why)
{
    const struct session *session = progress->session;
    for (size_t i = 0; i < progress->home_count; i++)
        if (progress->homes[i].device == device)
            return progress->homes[i].engine;
    bool same = false;
    const Cap__Device *recorded = reader_definition(session->fleet->reader, RECORD_DEVICE, device, why);
    struct target *target = fleet_default(session->fleet, recorded, &same, why);
    if (!target)
        return nullptr;
    struct home home = {.device = device};
    for (size_t i = 0; i < progress->home_count; i++)
        if (engine_target(progress->homes[i].engine) == target)
            home = (struct home){device, progress->homes[i].engine, true};
    if (!home.shared) {
        session->announce(target, recorded, same);
        home.engine = engine_create(session->fleet, target, session->options);
    }
    APPEND(progress->homes, progress->home_count, home);
    return home.engine;
}

static struct engine *engine_of(struct progress *progress, size_t seat, uint64_t device)
{
    struct failure why;
    struct result *result = &progress->results[seat];
    struct engine *engine =
        progress->engines[seat] ? progress->engines[seat] : home_engine(progress, device, &why);
    if (!engine) {
        result_conclude(result, VERDICT_ERROR, "%s", why.text);
        return nullptr;
    }
    result->description = engine_target(engine)->description;
    if (!progress->engines[seat])
        result->device = device_nickname(result->description);
    return engine;
}

static char *take(char **text)
{
    char *taken = *text;
    *text = nullptr;
    return taken;
}

static void take_outcome(struct result *result, struct outcome *outcome)
{
    result_conclude(result, outcome->verdict, *outcome->reason.text ? "%s" : nullptr, outcome->reason.text);
    if (outcome->note)
        text_append(&result->note, "; ", "%s", outcome->note);
    result->log = take(&outcome->log);
    result->printed = take(&outcome->printed);
}

static const struct trial *trial_of(const struct session *session)
{
    return session->revision ? &session->revision->trial : nullptr;
}

static void begin(struct progress *progress, uint64_t number, bool is_build)
{
    for (size_t i = 0; i < progress->session->seat_count; i++)
        progress->results[i] = (struct result){.number = number,
                                               .is_build = is_build,
                                               .kernel = "",
                                               .device = progress->session->seats[i].name,
                                               .edited = progress->session->revision};
}

static void deliver(struct progress *progress)
{
    progress->sink.receive(progress->sink.context, progress->results, progress->session->seat_count);
    for (size_t i = 0; i < progress->session->seat_count; i++) {
        result_free(&progress->results[i]);
        outcome_free(&progress->outcomes[i]);
    }
}

static void run_build(struct progress *progress, uint64_t number)
{
    struct failure ignored;
    const Cap__Build *build =
        reader_definition(progress->session->fleet->reader, RECORD_BUILD, number, &ignored);
    begin(progress, number, true);
    for (size_t i = 0; i < progress->session->seat_count; i++) {
        struct engine *engine = engine_of(progress, i, build && build->n_devices ? *build->devices : 0);
        if (engine) {
            engine_build(engine, number, trial_of(progress->session), &progress->outcomes[i]);
            take_outcome(&progress->results[i], &progress->outcomes[i]);
        }
    }
    deliver(progress);
}

static enum agreement compare_seats(struct progress *progress, struct lazy_types *types, size_t a, size_t b)
{
    const struct session *session = progress->session;
    struct result between = {};
    struct reader *reader = session->fleet->reader;
    result_compare(&between, types, (struct version){reader, progress->outcomes[a].outputs},
                   (struct version){reader, progress->outcomes[b].outputs}, &session->tolerance);
    enum agreement agreement = agreement_of(&between);
    result_free(&between);
    return agreement;
}

/* The odd one out disagrees with all the others, which are at least two and agree among themselves. The
 * recording counts as one of them, unless its device is there to speak for itself. */
static void compare_devices(struct progress *progress, struct lazy_types *types, bool recording_counts)
{
    static const char *const phrases[] = {"the same as", "within rounding of", "unlike"};
    size_t count = progress->session->seat_count, voters = recording_counts, quarrels = 0;
    size_t *against = NEW_ARRAY(size_t, count);
    for (size_t a = 0; a < count; a++) {
        struct result *own = &progress->results[a];
        if (!progress->outcomes[a].outputs)
            continue;
        voters++;
        if (recording_counts && agreement_of(own) == DISAGREE)
            against[a]++, quarrels++;
        for (size_t b = a + 1; b < count; b++) {
            struct result *other = &progress->results[b];
            if (!progress->outcomes[b].outputs)
                continue;
            enum agreement agreement = compare_seats(progress, types, a, b);
            if (agreement == DISAGREE)
                against[a]++, against[b]++, quarrels++;
            if (own->verdict == VERDICT_DIFFERS && other->verdict == VERDICT_DIFFERS) {
                text_append(&own->peers, ", ", "%s %s", phrases[agreement], other->device);
                text_append(&other->peers, ", ", "%s %s", phrases[agreement], own->device);
            }
        }
    }
    for (size_t a = 0; a < count; a++)
        progress->results[a].odd_one_out = voters >= 3 && against[a] == voters - 1 && quarrels == voters - 1;
    free(against);
}

static bool is_recorded_device(const struct progress *progress, const struct call *call,
                               const struct engine *engine)
{
    struct failure ignored;
    const Cap__Device *recorded =
        reader_definition(progress->session->fleet->reader, RECORD_DEVICE, call->launch->device, &ignored);
    return device_is_same(recorded, engine_target(engine)->description);
}

/* A call with no recorded outputs is compared with the first device that ran it. */
static void run_on_seats(struct progress *progress, struct lazy_types *types, const uint64_t *recorded,
                         const struct call *original)
{
    const struct session *session = progress->session;
    const struct call *call = types->call;
    struct reader *reader = session->fleet->reader;
    struct version expected = {reader, call->state == CALL_COMPLETE ? recorded : nullptr};
    const char *reference = "recorded";
    bool recording_counts = expected.blobs != nullptr, all_match = true;
    for (size_t i = 0; i < session->seat_count; i++) {
        struct result *result = &progress->results[i];
        struct outcome *outcome = &progress->outcomes[i];
        struct engine *engine = engine_of(progress, i, call->launch->device);
        if (!engine)
            continue;
        struct repeat_plan plan = {.runs = session->runs ? session->runs : 1,
                                   .timed = session->timed,
                                   .guard = session->guard,
                                   .trial = trial_of(session),
                                   .original =
                                       session->timed && call->state == CALL_COMPLETE ? original : nullptr,
                                   .expected = expected,
                                   .tolerance = &session->tolerance};
        repeats_run(engine, reader, types, &plan, outcome, result);
        take_outcome(result, outcome);
        if (!outcome->outputs)
            continue;
        if (expected.blobs) {
            result->reference = reference;
            result_compare(result, types, expected, (struct version){reader, outcome->outputs},
                           &session->tolerance);
            all_match &= result->verdict == VERDICT_MATCH;
            recording_counts &= !is_recorded_device(progress, call, engine);
        } else {
            expected.blobs = outcome->outputs;
            result->actual = expected;
            reference = result->device;
        }
        repeats_conclude(&plan, result);
        overlaps_note(result, types);
        if (original && result->verdict == VERDICT_MATCH && recording_is_idle(reader, original))
            text_append(
                &result->note, "; ",
                "the recorded call changed no memory, so a kernel that writes nothing would match too; "
                "clear its output with --arg NAME=0, or choose an earlier call");
    }
    for (size_t i = 0; i < session->seat_count; i++)
        if (progress->results[i].findings.count)
            progress->results[i].status = EXIT_FOUND;
    if (!all_match && session->seat_count > 1)
        compare_devices(progress, types, recording_counts);
}

static void check_call(struct progress *progress, struct lazy_types *types)
{
    const struct session *session = progress->session;
    struct check_plan plan = session->check;
    struct result *result = progress->results;
    char *note = take(&result->note);
    plan.trial = trial_of(session);
    plan.wrapper = session->options.wrapper;
    checker_run(session->checker, types, &plan, result);
    result->description = session->seats->target ? session->seats->target->description : nullptr;
    if (note)
        text_append(&result->note, "; ", "%s", note);
    if (session->revision)
        edited_files_quote(&session->revision->files, &result->findings);
    free(note);
}

static void run_call(struct progress *progress, uint64_t number)
{
    const struct session *session = progress->session;
    struct failure why;
    struct call original, edited = {};
    struct lazy_types types = {.typing = session->typing, .call = &original};
    char *note = nullptr;
    bool loaded = call_load(&original, session->fleet->reader, number, &why), ready = loaded;
    /* The engine says what is wrong with a call that has nothing to edit. */
    if (loaded && session->revision && original.inputs && !*original.reason &&
        (ready = revision_apply(session->revision, &types, &edited, &note, &why)))
        types.call = &edited;
    uint64_t *recorded = call_blobs(types.call, true);
    begin(progress, number, false);
    for (struct result *result = progress->results; result < progress->results + session->seat_count;
         result++) {
        result->call = ready ? types.call : nullptr;
        result->kernel = loaded ? original.kernel->name : "";
        result->note = note ? COPY(note) : nullptr;
        if (!ready)
            result_conclude(result, VERDICT_ERROR, "%s", why.text);
    }
    if (ready && session->checker)
        check_call(progress, &types);
    else if (ready)
        run_on_seats(progress, &types, recorded, session->revision ? &original : nullptr);
    deliver(progress);
    free(note);
    free(recorded);
    typed_call_free(&types.typed);
    call_free(&edited);
    call_free(&original);
}

void session_run(const struct session *session, struct result_sink sink)
{
    size_t count = session->seat_count;
    struct progress progress = {session,
                                sink,
                                NEW_ARRAY(struct engine *, count),
                                nullptr,
                                0,
                                NEW_ARRAY(struct result, count),
                                NEW_ARRAY(struct outcome, count)};
    for (size_t i = 0; i < count; i++)
        if (session->seats[i].target)
            progress.engines[i] = engine_create(session->fleet, session->seats[i].target, session->options);
    uint64_t total = 0, place = 0;
    for (uint64_t number = 0; session->shards > 1 && (number = choice_next_call(session->choice, number));)
        total++;
    for (uint64_t number = 0; (number = choice_next_build(session->choice, number));)
        if (place++ % session->shards == session->shard)
            run_build(&progress, number);
    place = 0;
    for (uint64_t number = 0; (number = choice_next_call(session->choice, number)); place++)
        if (!total || place * session->shards / total == session->shard)
            run_call(&progress, number);
    for (size_t i = 0; i < count; i++)
        engine_free(progress.engines[i]);
    for (size_t i = 0; i < progress.home_count; i++)
        if (!progress.homes[i].shared)
            engine_free(progress.homes[i].engine);
    free(progress.engines);
    free(progress.homes);
    free(progress.results);
    free(progress.outcomes);
}
