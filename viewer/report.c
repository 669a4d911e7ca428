#include "viewer/report.h"

#include "viewer/details.h"
#include "viewer/json.h"
#include "viewer/junit.h"
#include "viewer/show.h"
#include "viewer/terminal.h"

#include <inttypes.h>

/* Past these counts, rows of matches and further details would bury what matters. */
enum { MOST_MATCHES_SHOWN = 40, MOST_DETAILED = 20, INDENT = 8 };

static const char ACTIVITY[] = "comparing";

struct column {
    char *device;
    uint64_t verdicts[VERDICTS], rounding, odd, with_findings, unchecked, sampled;
};

struct report {
    struct report_options options;
    struct junit *junit;
    struct column *columns;
    size_t column_count;
    uint64_t calls, builds, detailed;
    enum exit_status status;
    bool checked, between_captures;
    char *lead, *lesser_lead, *next_command;
};

int kernel_column_width(struct reader *reader)
{
    enum { WIDEST = 40, MOST_LOOKED_AT = 1000 };
    struct failure ignored;
    size_t width = strlen("KERNEL");
    for (uint64_t number = 0, seen = 0;
         seen++ < MOST_LOOKED_AT && (number = reader_next(reader, RECORD_KERNEL, number));) {
        const Cap__Kernel *kernel = reader_definition(reader, RECORD_KERNEL, number, &ignored);
        width = kernel && strlen(kernel->name) > width ? strlen(kernel->name) : width;
    }
    return width < WIDEST ? (int)width : WIDEST;
}

struct report *report_open(struct report_options options)
{
    struct report *report = NEW(struct report);
    report->options = options;
    report->junit = options.junit ? junit_create(options.capture) : nullptr;
    progress_show(ACTIVITY, 0, options.expected);
    return report;
}

static struct column *column_of(struct report *report, const char *device)
{
    for (size_t i = 0; i < report->column_count; i++)
        if (!strcmp(report->columns[i].device, device))
            return &report->columns[i];
    APPEND(report->columns, report->column_count, (struct column){.device = COPY(device)});
    return &report->columns[report->column_count - 1];
}

static void count(struct report *report, const struct result *result)
{
    struct column *column = column_of(report, result->device);
    column->verdicts[result->verdict]++;
    column->rounding += result_is_rounding(result);
    column->odd += result->odd_one_out;
    column->with_findings += result->findings.count != 0;
    column->unchecked += result->checked && result->status == EXIT_TROUBLE;
    column->sampled += result->coverage != nullptr;
    report->checked |= result->checked;
    report->between_captures |= result->other_number != 0;
    report->status = status_combine(report->status, result->status);
}

static const char *label_of(const struct result *result)
{
    if (result->is_build)
        return transient(FORMAT("build:%" PRIu64, result->number));
    if (!result->other_number || result->number == result->other_number)
        return transient(FORMAT("%" PRIu64, result->number));
    return transient(result->number ? FORMAT("%" PRIu64 "/%" PRIu64, result->number, result->other_number)
                                    : FORMAT("-/%" PRIu64, result->other_number));
}

static void consider_for_lead(struct report *report, const struct result *result)
{
    bool lesser = !result->findings.count && result_is_rounding(result);
    char **lead = lesser ? &report->lesser_lead : &report->lead;
    if (*lead || result->status != EXIT_FOUND)
        return;
    const char *what = result->findings.count                ? "with a finding"
                       : result->verdict == VERDICT_CRASHED  ? "to crash"
                       : result->verdict == VERDICT_TIMEOUT  ? "to time out"
                       : lesser || !result->comparison.count ? "to differ"
                                                             : "to differ by more than rounding";
    *lead = FORMAT("First %s: %s%s", what, result->is_build ? "" : "call ", label_of(result));
    if (*result->kernel)
        text_append(lead, " ", "(%s)", safe(result->kernel));
    if (report->options.name_devices)
        text_append(lead, " ", "on %s%s", safe(result->device),
                    result->odd_one_out ? ", the odd one out" : "");
    if (result->number && result->other_number && result->verdict == VERDICT_DIFFERS &&
        (result->inputs_differ || result->comparison.count))
        text_append(lead, ", ",
                    result->inputs_differ ? "whose inputs already differed" : "from the same inputs");
    if (!lesser && result->call && !result->edited)
        report->next_command =
            FORMAT("clcap show %s %" PRIu64 "%s", shell_word(report->options.capture), result->number,
                   result->typed ? type_options(result->call, result->typed) : "");
}

static void print_timing(const char *title, const struct timing *timing)
{
    printf("%*s%s median %s, minimum %s, spread %.1f%% over %s\n", INDENT, "", title,
           human_time(timing->median), human_time(timing->minimum),
           timing->median ? 100.0 * timing->spread / timing->median : 0, counted(timing->runs, "run"));
}

static void print_repeats(const struct result *result)
{
    const struct timing *time = &result->repeats.time, *original = &result->repeats.original;
    if (time->runs)
        print_timing(original->runs ? "edited:  " : "time:", time);
    else if (result->repeats.distinct == 1 && verdict_status(result->verdict) != EXIT_TROUBLE &&
             result->actual.blobs)
        printf("%*sthe same in all %s\n", INDENT, "", counted(result->repeats.runs, "run"));
    if (!original->runs)
        return;
    print_timing("original:", original);
    if (!time->median || !original->median)
        return;
    /* A launch's own overhead wanders by some microseconds, even when a few runs happen to agree. */
    enum { LAUNCH_NOISE = 20000 };
    bool faster = time->median < original->median;
    uint64_t gap = faster ? original->median - time->median : time->median - original->median;
    printf("%*sthe edit takes %.2f times as long (%s), and its results %s\n", INDENT, "",
           (double)time->median / original->median,
           time->runs < 2                                                     ? "in one run"
           : gap < LAUNCH_NOISE || 2 * gap <= time->spread + original->spread ? "within the noise"
           : faster                                                           ? "faster"
                                                                              : "slower",
           result->verdict == VERDICT_MATCH ? "still match" : "differ");
}

static void print_row(struct report *report, const struct result *result, int device_width)
{
    const struct report_options *options = &report->options;
    bool quiet = result->status == EXIT_WELL && !result->printed && !result->coverage &&
                 !result->repeats.time.runs && (!result->note || result->checked) &&
                 (result->verdict == VERDICT_MATCH || result->checked);
    if (quiet && !options->all && options->expected > MOST_MATCHES_SHOWN)
        return;
    const char *remark = result_remark(result);
    enum color hue =
        result->status == EXIT_WELL                                                                 ? GREEN
        : result->status == EXIT_TROUBLE || (!result->findings.count && result_is_rounding(result)) ? YELLOW
                                                                                                    : RED;
    progress_give_way();
    printf("%6s  %-*s  ", label_of(result), options->kernel_width, safe(result->kernel));
    if (options->name_devices)
        printf("%-*s  ", device_width, safe(result->device));
    printf("%s%s%s%s%s\n", color(hue), verdict_name(result->verdict), color(PLAIN), *remark ? ": " : "",
           remark);
    print_repeats(result);
    bool bulky = result->comparison.count || result->findings.count;
    if (!bulky || options->all || report->detailed++ < MOST_DETAILED || (!report->lead && hue == RED))
        print_details(stdout, INDENT, result);
}

static void receive(void *context, const struct result *results, size_t result_count)
{
    struct report *report = context;
    size_t device_width = 0;
    for (size_t i = 0; i < result_count; i++)
        device_width = strlen(results[i].device) > device_width ? strlen(results[i].device) : device_width;
    for (const struct result *result = results; result < results + result_count; result++) {
        if (report->options.json)
            json_print(json_of_result(result));
        else
            print_row(report, result, (int)device_width);
        if (report->junit)
            junit_add(report->junit, result);
        count(report, result);
        consider_for_lead(report, result);
    }
    *(results->is_build ? &report->builds : &report->calls) += 1;
    if (report->status != EXIT_WELL)
        fflush(stdout);
    progress_show(ACTIVITY, report->calls, report->options.expected);
}

struct result_sink report_sink(struct report *report)
{
    return (struct result_sink){receive, report};
}

static void print_column(const struct report *report, const struct column *column)
{
    static const char *const plurals[VERDICTS] = {"match", "differ",      "crashed", "timed out",
                                                  "ran",   "unsupported", "errors"};
    static const char *const singulars[VERDICTS] = {"matches", "differs",     "crashed", "timed out",
                                                    "ran",     "unsupported", "error"};
    char *text = nullptr;
    if (report->checked)
        text_append(&text, ", ", column->with_findings ? "%s with findings" : "no findings",
                    human_count(column->with_findings));
    if (column->unchecked)
        text_append(&text, ", ", "%s not checked in full", human_count(column->unchecked));
    if (column->sampled)
        text_append(&text, ", ", "%s checked in some work-groups only", human_count(column->sampled));
    for (enum verdict verdict = 0; verdict < (report->checked ? VERDICT_CRASHED : VERDICTS); verdict++) {
        uint64_t count = column->verdicts[verdict];
        if (count)
            text_append(&text, ", ", "%s %s", human_count(count),
                        (count == 1 ? singulars : plurals)[verdict]);
        if (verdict == VERDICT_DIFFERS && column->rounding)
            text_append(&text, " ", "(%s by rounding)", human_count(column->rounding));
    }
    if (column->odd)
        text_append(&text, "; ", "the odd one out in %s", counted(column->odd, "call"));
    const char *calls = counted(report->calls, "call"), *builds = counted(report->builds, "build");
    printf("%s%s%s%s%s: %s\n", report->builds ? builds : "", report->builds && report->calls ? " and " : "",
           report->calls ? calls : "", report->between_captures ? " against " : " on ", safe(column->device),
           text ? text : "nothing");
    free(text);
}

static void print_summary(const struct report *report)
{
    if (report->detailed > MOST_DETAILED && !report->options.all)
        printf("(details are shown for the first %d; --all shows the rest)\n", MOST_DETAILED);
    if (report->status != EXIT_WELL || report->options.all || report->options.expected <= MOST_MATCHES_SHOWN)
        putchar('\n');
    if (report->lead)
        printf("%s%s%s\n", color(BOLD), report->lead, color(PLAIN));
    else if (report->lesser_lead)
        printf("%sNo call differs by more than rounding.%s %s\n", color(BOLD), color(PLAIN),
               report->lesser_lead);
    for (size_t i = 0; i < report->column_count; i++)
        print_column(report, &report->columns[i]);
    fflush(stdout);
    if (report->next_command)
        fprintf(stderr, "Next: %s\n", report->next_command);
}

enum exit_status report_close(struct report *report)
{
    enum exit_status status = report->status;
    progress_end();
    if (!report->calls && !report->builds)
        complain("no call falls to this shard");
    else if (!report->options.json)
        print_summary(report);
    if (report->junit)
        junit_finish(report->junit, report->options.junit);
    for (size_t i = 0; i < report->column_count; i++)
        free(report->columns[i].device);
    free(report->columns);
    free(report->lead);
    free(report->lesser_lead);
    free(report->next_command);
    free(report);
    return status;
}
