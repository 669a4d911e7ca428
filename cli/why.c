/* `why`: whose fault a bad call is. */
#include "cli/page_file.h"

#include "replay/session.h"
#include "viewer/json.h"
#include "viewer/page.h"
#include "why/inquiry.h"

#include <inttypes.h>

enum { DEFAULT_BUDGET = 60, KEY_WHY_BUDGET = KEY_OWN, KEY_WHY_HTML, KEY_WHY_HTML_BUDGET };

struct wishes {
    const char *device, *html;
    uint64_t budget, html_budget;
    bool force;
};

static bool take_option(void *context, int key, char *value, struct failure *why)
{
    struct wishes *wishes = context;
    wishes->force |= key == 'f';
    if (key == 'd')
        wishes->device = value;
    if (key == KEY_WHY_HTML)
        wishes->html = value;
    if (key == KEY_WHY_HTML_BUDGET)
        return page_parse_budget(value, &wishes->html_budget, why);
    return key != KEY_WHY_BUDGET || parse_duration(value, &wishes->budget, why);
}

static enum exit_status present(const struct answer *answer, bool json, struct page *page)
{
    enum exit_status status = cause_status(answer->cause);
    char *text = answer_text(answer);
    progress_end();
    if (json)
        json_print(answer_json(answer));
    else
        printf("%s %" PRIu64 "%s%s: %s%s%s: %s", answer->is_build ? "build" : "call", answer->number,
               *answer->kernel ? " " : "", safe(answer->kernel),
               color(status == EXIT_WELL    ? GREEN
                     : status == EXIT_FOUND ? RED
                                            : YELLOW),
               cause_name(answer->cause), color(PLAIN), text);
    fflush(stdout);
    if (page)
        page_add_explanation(page, &(struct explanation){answer->number, answer->is_build,
                                                         cause_name(answer->cause), text, &answer->findings});
    free(text);
    return status;
}

/* Each call or build gets the whole budget. */
static enum exit_status explain_chosen(struct lab *lab, const struct choice *choice, bool json,
                                       struct page *page)
{
    enum exit_status status = EXIT_WELL;
    for (int calls = 0; calls < 2; calls++)
        for (uint64_t number = 0;
             (number = (calls ? choice_next_call : choice_next_build)(choice, number));) {
            struct answer answer;
            progress_begin("experiments");
            if (calls)
                inquire_call(lab, number, DEPTH_FULL, &answer);
            else
                inquire_build(lab, number, &answer);
            status = status_combine(status, present(&answer, json, page));
            answer_free(&answer);
            lab->deadline = clock_now() + lab->budget;
        }
    return status;
}

static enum exit_status explain_suspect(struct lab *lab, bool json, struct page *page, uint64_t *number)
{
    struct answer answer;
    progress_begin("experiments");
    if (!inquire_capture(lab, &answer)) {
        complain("%s: the capture has no calls, and no build that failed", lab->path);
        return EXIT_TROUBLE;
    }
    enum exit_status status = present(&answer, json, page);
    *number = answer.is_build ? 0 : answer.number;
    answer_free(&answer);
    return status;
}

static void add_results(void *page, const struct result *results, size_t count)
{
    /* This replay has a short limit, which a slow kernel can pass. The answer tells of a real hang. */
    if (count && results->verdict != VERDICT_TIMEOUT)
        page_add_results(page, results, count);
}

static void announce_nothing(const struct target *, const Cap__Device *, bool)
{
}

/* The page shows the explained calls as a replay between guard bands finds them. */
static void replay_for_page(struct lab *lab, const struct choice *choice, struct page *page)
{
    struct seat seat = {lab->chosen, lab->chosen ? device_nickname(lab->chosen->description) : "none"};
    struct session session = {.fleet = &lab->fleet,
                              .choice = choice,
                              .typing = lab->typing,
                              .seats = &seat,
                              .seat_count = 1,
                              .options = {.timeout = lab->budget / 8 + 1},
                              .shards = 1,
                              .guard = true,
                              .announce = announce_nothing};
    progress_begin("replaying for the page");
    session_run(&session, (struct result_sink){add_results, page});
}

static enum exit_status explain(struct opened *capture, const struct request *request,
                                const struct wishes *wishes, struct output *html)
{
    struct failure why;
    struct lab lab = {.reader = capture->reader,
                      .typing = capture->typing,
                      .path = capture->path,
                      .budget = wishes->budget};
    if (!lab_open(&lab, wishes->device, &why)) {
        complain("%s", why.text);
        lab_close(&lab);
        return EXIT_TROUBLE;
    }
    struct page *page = html->file
                            ? page_open(capture->path, &capture->choice, capture->typing, wishes->html_budget)
                            : nullptr;
    struct choice found = {};
    uint64_t suspect = 0;
    bool named = request->operand_count > 1;
    enum exit_status status = named ? explain_chosen(&lab, &capture->choice, request->json, page)
                                    : explain_suspect(&lab, request->json, page, &suspect);
    if (page && (named || (suspect && choice_open(&found, capture->reader,
                                                  transient(FORMAT("%" PRIu64, suspect)), &why))))
        replay_for_page(&lab, named ? &capture->choice : &found, page);
    if (page)
        page_finish(page, html->file);
    if (page && !output_close(html, true))
        status = status_combine(status, EXIT_TROUBLE);
    choice_close(&found);
    lab_close(&lab);
    return status;
}

static int command_why(int count, char **words)
{
    static const struct argp_option options[] = {
        {"budget", KEY_WHY_BUDGET, "SECONDS", 0, "Spend at most this on experiments (default 60)", 0},
        {"device", 'd', "SEL", 0, "Start from this device (default: the recorded one, else the first)", 0},
        {"html", KEY_WHY_HTML, "FILE", 0, "Also write the answer into a page, as 'clcap view' makes", 0},
        OPTION_HTML_BUDGET(KEY_WHY_HTML_BUDGET),
        {"force", 'f', nullptr, 0, "Let that page replace a capture, or a file not named as HTML", 0},
        OPTION_TYPE,
        OPTION_JSON,
        {}};
    static const struct syntax syntax = {
        options,
        "FILE [CALL]",
        "Run experiments on a bad call, and say whose fault it is: kernel, host, options, driver or "
        "rounding. With no CALL, find the first suspect. " HELP_DANGER "\v"
        "CALL is a number, 'last', a kernel name or a build (build:2). " HELP_DEVICE
        "\n\nThe status is 0 for none and rounding, 2 for undecided, and 1 for a fault.",
        1,
        2,
        take_option,
        false};
    struct request request;
    struct wishes wishes = {.budget = DEFAULT_BUDGET * SECOND};
    struct opened capture = {};
    struct output html = {};
    enum exit_status status = EXIT_TROUBLE;
    if (request_parse(&request, &syntax, &wishes, count, words) &&
        capture_open(&capture, *request.operands)) {
        /* A capture with builds alone has no calls to choose, and may still have a suspect. */
        bool named = request.operand_count > 1, has_calls = reader_count(capture.reader, RECORD_CALL);
        const char *calls =
            named ? request.operands[1]
            : has_calls || !reader_count(capture.reader, RECORD_BUILD)
                ? nullptr
                : transient(FORMAT("build:%" PRIu64, reader_last(capture.reader, RECORD_BUILD)));
        if (capture_choose(&capture, calls, &request) &&
            (!wishes.html || page_file_open(&html, wishes.html, wishes.force)))
            status = explain(&capture, &request, &wishes, &html);
    }
    if (html.file)
        output_close(&html, false);
    request_free(&request);
    return capture_close(&capture, status);
}

COMMAND(why, 90, "Run experiments on a bad call and say whose fault it is");
