#include "cli/command.h"

#include "viewer/listing.h"
#include "viewer/show.h"

enum { KEY_SOURCE = KEY_OWN, KEY_HEADERS, KEY_LINES };

struct wishes {
    bool source, headers, lines;
};

static bool take(void *context, int key, char *, struct failure *)
{
    struct wishes *wishes = context;
    wishes->source |= key != KEY_LINES;
    wishes->lines |= key == KEY_LINES;
    wishes->headers |= key == KEY_HEADERS;
    return true;
}

static bool show(struct opened *capture, const struct wishes *wishes, const struct request *request,
                 struct failure *why)
{
    struct reader *reader = capture->reader;
    uint64_t build = choice_next_build(&capture->choice, 0);
    if (wishes->source && request->json)
        return FAIL(why, "--source prints text, and cannot go with --json");
    if (build && (choice_next_build(&capture->choice, build) || choice_next_call(&capture->choice, 0)))
        return FAIL(why, "'%s' names several things, and this needs one", request->operands[1]);
    if (build && request->json)
        return !list_builds(reader, &capture->choice, true) || FAIL(why, "the build could not be read");
    if (build)
        return wishes->source ? show_source(reader, build, wishes->headers, why)
                              : show_build(reader, build, why);
    struct call call;
    struct typed_call typed = {};
    if (!choice_load_one(&call, &capture->choice, request->operands[1], why))
        return false;
    if (!wishes->source)
        typing_apply(capture->typing, &call, &typed);
    bool shown = wishes->source ? show_source(reader, call.kernel->build, wishes->headers, why)
                                : (request->json ? show_call_as_json : show_call)(reader, &call, &typed,
                                                                                  wishes->lines, why);
    typed_call_free(&typed);
    call_free(&call);
    return shown;
}

static int command_show(int count, char **words)
{
    static const struct argp_option options[] = {
        {"source", KEY_SOURCE, nullptr, 0, "Print the program's source instead", 0},
        {"headers", KEY_HEADERS, nullptr, 0, "Print the source and each header that it includes", 0},
        {"lines", KEY_LINES, nullptr, 0,
         "Give the call site as file and line; this runs addr2line on the files that the capture names", 0},
        OPTION_TYPE,
        OPTION_JSON,
        {}};
    static const struct syntax syntax = {
        options,
        "FILE CALL",
        "Show one call: its signature, its arguments and what it changed, and how it was launched.\v"
        "CALL is a number, 'last', the name of a kernel that ran once, or a build (build:2).",
        2,
        2,
        take,
        false};
    struct request request;
    struct opened capture = {};
    struct wishes wishes = {};
    struct failure why;
    bool ready = request_parse(&request, &syntax, &wishes, count, words) &&
                 capture_open(&capture, *request.operands) &&
                 capture_choose(&capture, request.operands[1], &request);
    bool shown = ready && show(&capture, &wishes, &request, &why);
    if (ready && !shown)
        complain("%s: %s", capture.path, why.text);
    int status = capture_close(&capture, shown ? EXIT_WELL : EXIT_TROUBLE);
    request_free(&request);
    return status;
}

COMMAND(show, 30, "Show one call: its signature, arguments and what it changed");
