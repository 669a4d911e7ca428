#include "cli/command.h"

#include "viewer/listing.h"

enum { KEY_NAN = KEY_OWN, KEY_BUILDS, KEY_HISTORY };

static bool take(void *context, int key, char *, struct failure *why)
{
    int *table = context, before = *table;
    *table = key;
    return !before || before == key || FAIL(why, "only one of --nan, --builds and --history can be given");
}

static int list(struct opened *capture, int table, const struct request *request)
{
    const char *calls = request->operand_count > 1 ? request->operands[1] : nullptr;
    if (calls && (table == KEY_HISTORY || table == KEY_BUILDS)) {
        complain("--builds and --history list the whole capture, and take no CALLS");
        return EXIT_TROUBLE;
    }
    if (table == KEY_HISTORY)
        return list_history(capture->reader, request->json);
    if (table == KEY_BUILDS)
        return list_builds(capture->reader, nullptr, request->json);
    if (!capture_choose(capture, calls, request))
        return EXIT_TROUBLE;
    if (table == KEY_NAN)
        return list_nans(&capture->choice, capture->typing, request->json);
    enum exit_status status = choice_next_build(&capture->choice, 0)
                                  ? list_builds(capture->reader, &capture->choice, request->json)
                                  : EXIT_WELL;
    return choice_next_call(&capture->choice, 0)
               ? status_combine(status, list_calls(&capture->choice, request->json))
               : status;
}

static int command_list(int count, char **words)
{
    static const struct argp_option options[] = {
        {"nan", KEY_NAN, nullptr, 0,
         "Only the calls that bring in a NaN or an infinity; status 1 if there are any", 0},
        {"builds", KEY_BUILDS, nullptr, 0, "The builds instead of the calls", 0},
        {"history", KEY_HISTORY, nullptr, 0, "All commands: creations, transfers, maps, waits and launches",
         0},
        OPTION_TYPE,
        OPTION_JSON,
        {}};
    static const struct syntax syntax = {
        options, "FILE [CALLS]", "List the calls in a capture.\v" HELP_CALLS, 1, 2, take, false};
    struct request request;
    struct opened capture = {};
    int table = 0;
    bool ready =
        request_parse(&request, &syntax, &table, count, words) && capture_open(&capture, *request.operands);
    int status = capture_close(&capture, ready ? list(&capture, table, &request) : EXIT_TROUBLE);
    request_free(&request);
    return status;
}

COMMAND(list, 20, "List a capture's calls");
