/* `replay` and `diff`: the same work, on one device or on several. */
#include "cli/replay_outputs.h"

#include "analysis/recordings.h"
#include "base/clock.h"
#include "viewer/page.h"

#include <unistd.h>

struct job {
    struct request request;
    struct replay_wishes wishes;
    struct opened capture;
};

static bool has_variable(const Cap__Device *device, const char *variable)
{
    for (size_t i = 0; i < device->n_variables; i++)
        if (!strcmp(device->variables[i], variable))
            return true;
    return false;
}

static void announce(const struct target *target, const Cap__Device *recorded, bool same)
{
    const Cap__Device *device = target->description;
    if (same || !recorded)
        complain("replaying on %s (%s)%s", device_nickname(device), device->name,
                 same ? ", the recorded device" : "");
    else
        complain("replaying on %s (%s, driver %s), since the recorded device is not here (%s, driver %s)",
                 device_nickname(device), device->name, device->driver_version, recorded->name,
                 recorded->driver_version);
    for (size_t i = 0; same && recorded && i < recorded->n_variables; i++)
        if (!has_variable(device, recorded->variables[i]) && !strstr(recorded->variables[i], "CACHE"))
            complain("it was recorded with %s, which is not so now", recorded->variables[i]);
}

/* A file that was edited and not taken from its folder must not go unnoticed behind a match. */
static void announce_files(const struct revision *revision, char *const *sources)
{
    char *list = revision_list_files(revision);
    if (list && strcmp(list, *sources) != 0)
        complain("building with %s; the rest is as recorded", list);
    free(list);
}

static void add_seat(struct seat **seats, size_t *count, struct target *target, char *name)
{
    for (size_t i = 0; i < *count; i++)
        if ((*seats)[i].target == target) {
            free(name);
            return;
        }
    APPEND(*seats, *count, (struct seat){target, name});
}

static bool take_seats(struct job *job, struct fleet *fleet, struct seat **seats, size_t *count,
                       struct failure *why)
{
    const struct replay_wishes *wishes = &job->wishes;
    for (size_t i = 0; i < wishes->device_count; i++) {
        bool all = !strcmp(wishes->devices[i], "all");
        struct target *target = all ? nullptr : fleet_select(fleet, wishes->devices[i], why);
        if (all ? !fleet_ask_all(fleet, why) : !target)
            return false;
        for (size_t t = 0; all && t < fleet->count; t++)
            add_seat(seats, count, fleet->targets[t], fleet_selector(fleet, fleet->targets[t]));
        if (target)
            add_seat(seats, count, target,
                     fleet->count ? fleet_selector(fleet, target)
                                  : COPY(device_nickname(target->description)));
    }
    if (*count)
        return true;
    struct target *target = wishes->oclgrind ? fleet_oclgrind(fleet, why) : nullptr;
    add_seat(seats, count, target, COPY(wishes->oclgrind ? "oclgrind" : "none"));
    /* With no device at all, that is said once and not for each call. */
    const Cap__Device *first =
        reader_definition(fleet->reader, RECORD_DEVICE, reader_next(fleet->reader, RECORD_DEVICE, 0), why);
    return wishes->oclgrind ? target != nullptr : fleet_default(fleet, first, &(bool){false}, why) != nullptr;
}

static int run_on_devices(struct job *job, bool name_devices)
{
    enum { DEFAULT_BUDGET = 60, DEFAULT_TIMED_RUNS = 10 };
    const struct replay_wishes *wishes = &job->wishes;
    struct fleet fleet;
    struct failure why;
    struct seat *seats = nullptr;
    struct revision revision = {};
    /* A wrapped worker writes to our own streams, and JSON must have standard output to itself. */
    char *wrapper =
        wishes->wrapper ? FORMAT("%s%s", job->request.json ? "exec >&2; " : "", wishes->wrapper) : nullptr;
    if (wrapper || wishes->debug)
        progress_forbid();
    progress_begin("preparing");
    fleet_open(&fleet, job->capture.reader);
    struct session session = {.fleet = &fleet,
                              .choice = &job->capture.choice,
                              .typing = job->capture.typing,
                              .options = {.timeout = wishes->timeout, .wrapper = wrapper},
                              .tolerance = wishes->tolerance,
                              .shard = wishes->shard,
                              .shards = wishes->shards,
                              .guard = wishes->guard,
                              .timed = wishes->timed,
                              .runs = wishes->runs || !wishes->timed ? wishes->runs : DEFAULT_TIMED_RUNS,
                              .revision = revision_wanted(&wishes->edits) ? &revision : nullptr,
                              .announce = announce};
    session.check = (struct check_plan){.budget = wishes->budget    ? wishes->budget
                                                  : wishes->timeout ? wishes->timeout
                                                                    : DEFAULT_BUDGET * SECOND,
                                        .groups = wishes->groups,
                                        .group_count = wishes->group_count,
                                        .tolerance = &wishes->tolerance,
                                        .debug = wishes->debug};
    int status = EXIT_TROUBLE;
    if ((session.revision &&
         !revision_open(&revision, &wishes->edits, &fleet, session.choice, session.typing, &why)) ||
        !take_seats(job, &fleet, &seats, &session.seat_count, &why) ||
        (wishes->oclgrind && !(session.checker = checker_create(&fleet, &why)))) {
        complain("%s", why.text);
    } else {
        struct outputs outputs;
        session.seats = seats;
        if (wishes->edits.source_count)
            announce_files(&revision, wishes->edits.sources);
        if (outputs_open(&outputs, wishes, &job->capture, &session, job->request.json,
                         name_devices || session.seat_count > 1))
            session_run(&session, outputs_sink(&outputs));
        status = outputs_close(&outputs);
    }
    revision_close(&revision);
    checker_free(session.checker);
    for (size_t i = 0; i < session.seat_count; i++)
        free((char *)seats[i].name);
    free(seats);
    fleet_close(&fleet);
    free(wrapper);
    return status;
}

static int compare_captures(struct job *job)
{
    const struct request *request = &job->request;
    const char *calls = request->operand_count > 2 ? request->operands[2] : nullptr;
    struct opened other;
    struct outputs outputs = {};
    /* Numbers choose calls of the first; their partners may have any number in the second. */
    if (capture_open(&other, request->operands[1]) && capture_choose(&job->capture, calls, request) &&
        capture_narrow(&other, nullptr) &&
        outputs_open(&outputs, &job->wishes, &job->capture, nullptr, request->json, false)) {
        const char *first = job->capture.path, *second = other.path;
        bool distinct = strcmp(basename(first), basename(second)) != 0;
        other.typing = typing_open(other.reader, request->types, request->type_count);
        struct recordings recordings = {
            {&job->capture.choice, &other.choice},
            {distinct ? basename(first) : first, distinct ? basename(second) : second},
            {job->capture.typing, other.typing},
            job->wishes.tolerance,
            job->wishes.shard,
            job->wishes.shards};
        if (outputs.page)
            page_name_other(outputs.page, second);
        recordings_compare(&recordings, outputs_sink(&outputs));
    }
    return capture_close(&other, outputs_close(&outputs));
}

static bool start(struct job *job, const struct syntax *syntax, int count, char **words)
{
    job->wishes.shards = 1;
    return request_parse(&job->request, syntax, &job->wishes, count, words) &&
           capture_open(&job->capture, *job->request.operands);
}

static bool choose(struct job *job)
{
    return capture_choose(&job->capture, job->request.operand_count > 1 ? job->request.operands[1] : nullptr,
                          &job->request);
}

static int finish(struct job *job, int status)
{
    status = capture_close(&job->capture, status);
    replay_wishes_free(&job->wishes);
    request_free(&job->request);
    return status;
}

static const char *find_conflict(const struct job *job)
{
    const struct replay_wishes *wishes = &job->wishes;
    const struct choice *choice = &job->capture.choice;
    if (wishes->oclgrind && wishes->device_count &&
        (wishes->device_count > 1 || strcasecmp(*wishes->devices, "oclgrind") != 0))
        return "--oclgrind runs on the simulator, and cannot go with --device";
    if (wishes->budget && !wishes->oclgrind)
        return "--budget is for --oclgrind; the time limit of a plain replay is --timeout";
    if (wishes->oclgrind && (wishes->timed || wishes->runs))
        return "--time and --repeat are for a real device, and cannot go with --oclgrind";
    if (wishes->wrapper && wishes->timeout)
        return "--wrap runs with no time limit, and cannot go with --timeout";
    if (wishes->debug && (choice_next_call(choice, choice_next_call(choice, 0)) || job->request.json))
        return "--debug needs one call, and cannot go with --json";
    return nullptr;
}

static int command_replay(int count, char **words)
{
    static const struct syntax syntax = {
        REPLAY_OPTIONS,
        "FILE [CALLS]",
        "Rerun each call alone from its recorded inputs, and compare with its recorded outputs. " HELP_DANGER
        "\v" HELP_CALLS " " HELP_DEVICE
        "\n\nThe status is 0 if all is well, 1 for a difference, finding, crash or time-out, and 2 if "
        "something could not be replayed.",
        1,
        2,
        replay_take_option,
        false};
    struct job job = {};
    if (!start(&job, &syntax, count, words) || !choose(&job))
        return finish(&job, EXIT_TROUBLE);
    const char *conflict = find_conflict(&job);
    if (conflict)
        complain("%s", conflict);
    return finish(&job, conflict ? EXIT_TROUBLE : run_on_devices(&job, false));
}

static int command_diff(int count, char **words)
{
    static const struct syntax syntax = {
        DIFF_OPTIONS,
        "FILE [CALLS] --device SEL...\nFILE OTHER_FILE [CALLS]",
        "Replay each call on each device, and compare them with the recording and with each other; or "
        "compare two captures of one program, with no device.\v" HELP_CALLS " " HELP_DEVICE
        "\n\nThe status is 0 if all match, 1 for a difference, crash or time-out, and 2 if something could "
        "not be compared.",
        1,
        3,
        replay_take_option,
        false};
    struct job job = {};
    if (!start(&job, &syntax, count, words))
        return finish(&job, EXIT_TROUBLE);
    size_t operands = job.request.operand_count;
    const char *second = operands > 1 ? job.request.operands[1] : "";
    bool two_captures = operands > 2 || text_ends(second, ".clcap") || strchr(second, '/') ||
                        (!job.wishes.device_count && !access(second, F_OK));
    if (two_captures == (job.wishes.device_count != 0)) {
        complain(two_captures ? "two captures are compared with no device: leave out --device"
                              : "diff needs a second capture, or devices: --device SEL (see 'clcap "
                                "devices'), or --device all");
        return finish(&job, EXIT_TROUBLE);
    }
    const struct replay_wishes *wishes = &job.wishes;
    const char *conflict =
        !two_captures ? find_conflict(&job)
        : revision_wanted(&wishes->edits) || wishes->timed || wishes->runs || wishes->wrapper || wishes->save
            ? "two captures are compared as they are; edits, --time, --repeat, --wrap and --save need a "
              "replay"
            : nullptr;
    if (conflict) {
        complain("%s", conflict);
        return finish(&job, EXIT_TROUBLE);
    }
    return finish(&job, two_captures   ? compare_captures(&job)
                        : choose(&job) ? run_on_devices(&job, true)
                                       : EXIT_TROUBLE);
}

COMMAND(replay, 70, "Rerun calls from their inputs and compare with the recording");

COMMAND(diff, 80, "Compare devices, or two captures");
