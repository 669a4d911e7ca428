/* `replay` and `diff`: the same work, on one device or on several. */
#include "cli/replay_options.h"

#include "analysis/recordings.h"
#include "base/clock.h"
#include "replay/session.h"
#include "viewer/report.h"

#include <unistd.h>

struct job {
    struct request request;
    struct replay_wishes wishes;
    struct opened capture;
    struct output junit;
};

static struct report *start_report(struct job *job, bool name_devices)
{
    const struct choice *choice = &job->capture.choice;
    struct report_options options = {job->capture.path,
                                     job->request.json,
                                     job->wishes.all,
                                     name_devices,
                                     0,
                                     kernel_column_width(choice->reader),
                                     NULL};
    if (job->wishes.junit && !output_open(&job->junit, job->wishes.junit, job->wishes.force, false))
        return NULL;
    options.junit = job->junit.file;
    if (!choice->selection.count)
        options.expected = reader_count(choice->reader, RECORD_CALL);
    for (uint64_t number = 0; choice->selection.count && (number = choice_next_call(choice, number));)
        options.expected++;
    options.expected /= job->wishes.shards;
    return report_open(options);
}

static int finish_report(struct job *job, struct report *report)
{
    enum exit_status status = report_close(report);
    return job->junit.file && !output_close(&job->junit, true) ? status_combine(status, EXIT_TROUBLE)
                                                               : status;
}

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
        struct target *target = all ? NULL : fleet_select(fleet, wishes->devices[i], why);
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
    struct target *target = wishes->oclgrind ? fleet_oclgrind(fleet, why) : NULL;
    add_seat(seats, count, target, COPY(wishes->oclgrind ? "oclgrind" : "none"));
    /* With no device at all, that is said once and not for each call. */
    const Cap__Device *first =
        reader_definition(fleet->reader, RECORD_DEVICE, reader_next(fleet->reader, RECORD_DEVICE, 0), why);
    return wishes->oclgrind ? target != NULL : fleet_default(fleet, first, &(bool){false}, why) != NULL;
}

static int run_on_devices(struct job *job, bool name_devices)
{
    enum { DEFAULT_BUDGET = 60 };
    const struct replay_wishes *wishes = &job->wishes;
    struct fleet fleet;
    struct failure why;
    struct seat *seats = NULL;
    fleet_open(&fleet, job->capture.reader);
    struct session session = {.fleet = &fleet,
                              .choice = &job->capture.choice,
                              .typing = job->capture.typing,
                              .options = {.timeout = wishes->timeout},
                              .tolerance = wishes->tolerance,
                              .shard = wishes->shard,
                              .shards = wishes->shards,
                              .guard = wishes->guard,
                              .announce = announce};
    session.check = (struct check_plan){.budget = wishes->budget    ? wishes->budget
                                                  : wishes->timeout ? wishes->timeout
                                                                    : DEFAULT_BUDGET * SECOND,
                                        .groups = wishes->groups,
                                        .group_count = wishes->group_count,
                                        .tolerance = &wishes->tolerance,
                                        .debug = wishes->debug};
    struct report *report = NULL;
    if (!take_seats(job, &fleet, &seats, &session.seat_count, &why) ||
        (wishes->oclgrind && !(session.checker = checker_create(&fleet, &why))))
        complain("%s", why.text);
    else
        report = start_report(job, name_devices || session.seat_count > 1);
    session.seats = seats;
    if (report)
        session_run(&session, report_sink(report));
    int status = report ? finish_report(job, report) : EXIT_TROUBLE;
    checker_free(session.checker);
    for (size_t i = 0; i < session.seat_count; i++)
        free((char *)seats[i].name);
    free(seats);
    fleet_close(&fleet);
    return status;
}

static int compare_captures(struct job *job)
{
    const struct request *request = &job->request;
    const char *calls = request->operand_count > 2 ? request->operands[2] : NULL;
    struct opened other;
    struct report *report = NULL;
    /* Numbers choose calls of the first; their partners may have any number in the second. */
    if (capture_open(&other, request->operands[1]) && capture_choose(&job->capture, calls, request) &&
        capture_choose(&other, NULL, &(struct request){0}))
        report = start_report(job, false);
    if (report) {
        const char *first = job->capture.path, *second = other.path;
        bool distinct = strcmp(basename(first), basename(second)) != 0;
        struct recordings recordings = {
            {&job->capture.choice, &other.choice},
            {distinct ? basename(first) : first, distinct ? basename(second) : second},
            job->capture.typing,
            job->wishes.tolerance,
            job->wishes.shard,
            job->wishes.shards};
        recordings_compare(&recordings, report_sink(report));
    }
    return capture_close(&other, report ? finish_report(job, report) : EXIT_TROUBLE);
}

static bool start(struct job *job, const struct syntax *syntax, int count, char **words)
{
    job->wishes.shards = 1;
    return request_parse(&job->request, syntax, &job->wishes, count, words) &&
           capture_open(&job->capture, *job->request.operands);
}

static bool choose(struct job *job)
{
    return capture_choose(&job->capture, job->request.operand_count > 1 ? job->request.operands[1] : NULL,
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
    if (wishes->debug && (choice_next_call(choice, choice_next_call(choice, 0)) || job->request.json))
        return "--debug needs one call, and cannot go with --json";
    return NULL;
}

static int command_replay(int count, char **words)
{
    static const struct syntax syntax = {
        REPLAY_OPTIONS,
        "FILE [CALLS]",
        "Rerun each call alone from its recorded inputs, and compare with its recorded outputs. This runs "
        "the capture's kernels, which on a CPU device is running its code.\v" HELP_CALLS " " HELP_DEVICE
        "\n\nThe status is 0 if all is well, 1 for a difference, finding, crash or time-out, and 2 if "
        "something could not be replayed.",
        1,
        2,
        replay_take_option,
        false};
    struct job job = {0};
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
    struct job job = {0};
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
    return finish(&job, two_captures   ? compare_captures(&job)
                        : choose(&job) ? run_on_devices(&job, true)
                                       : EXIT_TROUBLE);
}

COMMAND(replay, 70, "Rerun calls from their inputs and compare with the recording");

COMMAND(diff, 80, "Compare devices, or two captures");
