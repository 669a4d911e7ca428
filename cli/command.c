#include "cli/command.h"

#include "analysis/verdict.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>

struct parsing {
    struct request *request;
    const struct syntax *syntax;
    void *context;
};

static const struct argp_option *find_option(const struct argp_option *option, int key)
{
    for (; option && (option->name || option->doc); option++)
        if (option->key == key && option->name)
            return option;
    return nullptr;
}

/* A word such as "--json" is where a file should be because the name was forgotten. */
static bool check_path(const struct argp_option *option, const char *value, struct failure *why)
{
    if (!option->arg || *value != '-' || fnmatch("@(FILE|PATH|OUT)*", option->arg, FNM_EXTMATCH) != 0 ||
        (!value[1] && text_ends(option->arg, "|-")))
        return true;
    return FAIL(why, "this needs a file, and '%s' %s; for that name, write ./%s", value,
                value[1] ? "looks like an option" : "would be standard output or input", value);
}

static error_t take(int key, char *value, struct argp_state *state)
{
    const struct parsing *parsing = state->input;
    struct request *request = parsing->request;
    const struct argp_option *option = find_option(parsing->syntax->options, key);
    struct failure why;
    if (key == ARGP_KEY_INIT) {
        /* getopt's line says it all; without a stream, argp adds none and leaves the exit to us. */
        state->err_stream = nullptr;
    } else if (key == ARGP_KEY_ARG) {
        APPEND(request->operands, request->operand_count, value);
        while (parsing->syntax->ends_at_operand && state->next < state->argc)
            APPEND(request->operands, request->operand_count, state->argv[state->next++]);
    } else if (!option) {
        return ARGP_ERR_UNKNOWN;
    } else if (key == KEY_JSON) {
        request->json = true;
    } else if (key == KEY_TYPE) {
        APPEND(request->types, request->type_count, value);
    } else if (!check_path(option, value, &why) ||
               !parsing->syntax->take(parsing->context, key, value, &why)) {
        complain("--%s: %s", option->name, why.text);
        return EINVAL;
    }
    return 0;
}

bool request_parse(struct request *request, const struct syntax *syntax, void *context, int count,
                   char **words)
{
    static char name[32];
    snprintf(name, sizeof name, "clcap %s", *words);
    *words = name;
    *request = (struct request){};
    struct argp argp = {syntax->options, take, syntax->usage, syntax->help, nullptr, nullptr, nullptr};
    if (argp_parse(&argp, count, words, ARGP_IN_ORDER, nullptr, &(struct parsing){request, syntax, context}))
        return false;
    if (request->operand_count > syntax->most)
        complain("'%s' is one word too many; the form is: %s %.*s", request->operands[syntax->most], name,
                 (int)strcspn(syntax->usage, "\n"), syntax->usage);
    else if (request->operand_count < syntax->least)
        complain("something is missing; the form is: %s %.*s", name, (int)strcspn(syntax->usage, "\n"),
                 syntax->usage);
    return request->operand_count >= syntax->least && request->operand_count <= syntax->most;
}

void request_free(struct request *request)
{
    free(request->operands);
    free(request->types);
}

bool capture_open(struct opened *capture, const char *path)
{
    struct failure why;
    *capture = (struct opened){.path = path, .reader = reader_open(path, &why)};
    if (!capture->reader)
        complain("%s: %s", path, why.text);
    return capture->reader != nullptr;
}

bool capture_narrow(struct opened *capture, const char *calls)
{
    struct failure why;
    choice_close(&capture->choice);
    if (choice_open(&capture->choice, capture->reader, calls, &why))
        return true;
    bool has_builds =
        !reader_count(capture->reader, RECORD_CALL) && reader_count(capture->reader, RECORD_BUILD);
    complain("%s: %s%s", capture->path, why.text,
             has_builds ? ", only builds: see 'clcap list --builds'" : "");
    return false;
}

bool capture_choose(struct opened *capture, const char *calls, const struct request *request)
{
    struct failure why;
    capture->typing = typing_open(capture->reader, request->types, request->type_count);
    if (!capture_narrow(capture, calls))
        return false;
    bool typed = typing_check(capture->typing, &capture->choice, &why);
    if (!typed)
        complain("%s: %s", capture->path, why.text);
    return typed;
}

int capture_close(struct opened *capture, int status)
{
    const struct condition *condition = capture->reader ? reader_condition(capture->reader) : nullptr;
    if (condition && condition->damaged_bytes) {
        complain("%s is damaged at byte %" PRIu64
                 ": %s were skipped, and any calls in them are missing or look unfinished",
                 capture->path, condition->first_damage, counted(condition->damaged_bytes, "byte"));
        status = status_combine(status, EXIT_TROUBLE);
    }
    typing_close(capture->typing);
    choice_close(&capture->choice);
    reader_close(capture->reader);
    *capture = (struct opened){};
    return status;
}
