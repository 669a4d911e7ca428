#include "cli/command.h"

#include "cli/output.h"
#include "viewer/dump_cut.h"
#include "viewer/show.h"

#include <ctype.h>
#include <inttypes.h>
#include <unistd.h>

enum { KEY_BEFORE = KEY_OWN, KEY_AFTER, KEY_FORMAT, KEY_RANGE, KEY_SHAPE };

static const struct format {
    const char *name, *suffix;
    bool (*write)(const struct dump *dump, struct failure *why);
    bool binary;
} FORMATS[] = {{"text", ".txt", dump_text, false}, {"csv", ".csv", dump_csv, false},
               {"npy", ".npy", dump_npy, true},    {"raw", ".raw", dump_raw, true},
               {"png", ".png", dump_png, true},    {"bin", ".bin", dump_raw, true}};

struct wishes {
    int moment; /* KEY_BEFORE, KEY_AFTER or 0 */
    const struct format *format;
    const char *output;
    bool force;
    struct cut cut;
};

static bool take(void *context, int key, char *value, struct failure *why)
{
    struct wishes *wishes = context;
    switch (key) {
    case KEY_BEFORE:
    case KEY_AFTER:
        if (wishes->moment && wishes->moment != key)
            return FAIL(why, "only one of --before and --after can be given");
        wishes->moment = key;
        return true;
    case KEY_FORMAT:
        for (wishes->format = FORMATS; wishes->format < FORMATS + COUNT(FORMATS); wishes->format++)
            if (!strcasecmp(value, wishes->format->name))
                return true;
        return FAIL(why, "'%s' is none of text, csv, npy, raw and png", value);
    case KEY_RANGE:
        return cut_parse_range(&wishes->cut, value, why);
    case KEY_SHAPE:
        return cut_parse_shape(&wishes->cut, value, why);
    case 'o':
        wishes->output = strcmp(value, "-") ? value : nullptr;
        return true;
    default:
        return wishes->force = true;
    }
}

static bool open_contents(struct contents *contents, const struct reader *reader, const struct wishes *wishes,
                          const struct call *call, const Cap__Argument *argument, struct failure *why)
{
    const struct call_region *region = &call->regions[argument->region];
    bool after = wishes->moment ? wishes->moment == KEY_AFTER : region->after != 0;
    if (!(after ? region->after : region->before))
        return FAIL(why, "call %" PRIu64 " is %s, and has no %s%s", call->number,
                    call_state_name(call->state), after ? "outputs" : "inputs",
                    after && region->before ? "; --before gives its inputs" : "");
    if (!wishes->moment && !after)
        complain("call %" PRIu64 " is %s, so these are its inputs", call->number,
                 call_state_name(call->state));
    if (*call->reason)
        complain("call %" PRIu64 " is partial: %s", call->number, call->reason);
    return contents_open(contents, reader, after ? region->after : region->before, why);
}

static bool write_out(struct dump *dump, const struct wishes *wishes, struct failure *why)
{
    struct output output;
    dump->out = stdout;
    if (!wishes->output && wishes->format->binary && isatty(STDOUT_FILENO))
        return FAIL(why, "%s is not for a terminal: use -o FILE, or a pipe", wishes->format->name);
    if (!wishes->output && isatty(STDOUT_FILENO))
        progress_forbid();
    if (!wishes->output)
        return wishes->format->write(dump, why);
    *why->text = '\0';
    if (!output_open(&output, wishes->output, wishes->force, false))
        return false;
    dump->out = output.file;
    return output_close(&output, wishes->format->write(dump, why));
}

static bool dump_argument(const struct reader *reader, const struct wishes *wishes, const struct call *call,
                          const struct typed_call *typed, size_t index, struct failure *why)
{
    const Cap__Argument *argument = call->launch->arguments[index];
    if (!argument_has_memory(argument) && argument->kind != CAP__ARGUMENT__KIND__VALUE)
        return FAIL(why, "%s has no contents: it is %s", argument_label(typed, index),
                    argument_summary(call, typed, index));
    bool raw = wishes->format->write == dump_raw, picture = wishes->format->write == dump_png;
    char *label = COPY(argument_label(typed, index));
    struct contents contents = {};
    struct dump dump = {.name = label,
                        .type = typed->arguments[index].type,
                        .contents = argument_has_memory(argument) ? &contents : nullptr,
                        .value = argument->value.data,
                        .offset = argument_has_memory(argument) ? argument->offset : 0};
    if (typed->arguments[index].origin == TYPE_UNKNOWN && (!raw || wishes->cut.ranged))
        complain("%s is taken as bytes, since %s; give its type with --type %s=TYPE", label,
                 argument_why_untyped(typed, index), label);
    bool done = cut_apply(&wishes->cut, &dump, argument, picture ? call->launch : nullptr, why) &&
                (!dump.contents || open_contents(&contents, reader, wishes, call, argument, why)) &&
                write_out(&dump, wishes, why);
    if (done && dump.tail && !raw)
        complain("left out: the last %s, short of a whole %s", counted(dump.tail, "byte"), dump.type->name);
    contents_close(&contents);
    free(label);
    return done;
}

static int dump_call(struct opened *capture, const struct wishes *wishes, const char *which,
                     const char *argument)
{
    struct failure why;
    struct call call;
    struct typed_call typed;
    size_t index = 0;
    if (!choice_load_one(&call, &capture->choice, which, &why)) {
        complain("%s", why.text);
        return EXIT_TROUBLE;
    }
    /* Raw bytes by index need no types, and so no parse. */
    if (wishes->format->write == dump_raw && !wishes->cut.ranged && !wishes->cut.dimensions &&
        isdigit((unsigned char)*argument))
        typing_apply_quickly(&call, &typed);
    else
        typing_apply(capture->typing, &call, &typed);
    bool done = typed_call_find(&typed, &call, argument, &index, &why) &&
                dump_argument(capture->reader, wishes, &call, &typed, index, &why);
    if (!done && *why.text)
        complain("%s", why.text);
    int status = done && !*call.reason ? EXIT_WELL : EXIT_TROUBLE;
    typed_call_free(&typed);
    call_free(&call);
    return status;
}

static const struct format *format_by_name(const char *output)
{
    const char *suffix = output ? strrchr(output, '.') : nullptr;
    for (size_t i = 0; suffix && i < COUNT(FORMATS); i++)
        if (!strcasecmp(suffix, FORMATS[i].suffix))
            return &FORMATS[i];
    return FORMATS;
}

static int command_dump(int count, char **words)
{
    static const struct argp_option options[] = {
        {"before", KEY_BEFORE, nullptr, 0, "The contents that the kernel was given", 0},
        {"after", KEY_AFTER, nullptr, 0, "The contents that it left (the default, if it ended)", 0},
        {"format", KEY_FORMAT, "FORMAT", 0,
         "text, csv, npy, raw or png (default: by the name of OUT, else text)", 0},
        {"range", KEY_RANGE, "FIRST:END", 0, "Only these elements: 100:200 or 100-199, 100:, 7", 0},
        {"shape", KEY_SHAPE, "SHAPE", 0, "640x480 (width first) or 480,640 (as in NumPy); one size may be -1",
         0},
        {"output", 'o', "OUT|-", 0, "Write to OUT instead of standard output", 0},
        {"force", 'f', nullptr, 0, "Replace OUT even if it is a capture", 0},
        OPTION_TYPE,
        {}};
    static const struct syntax syntax = {
        options,
        "FILE CALL ARG",
        "Write out the contents of one argument of one call.\vARG is an index, from 0, or a name.",
        3,
        3,
        take,
        false};
    struct request request;
    struct opened capture = {};
    struct wishes wishes = {};
    bool ready = request_parse(&request, &syntax, &wishes, count, words) &&
                 capture_open(&capture, *request.operands) &&
                 capture_choose(&capture, request.operands[1], &request);
    if (!wishes.format)
        wishes.format = format_by_name(wishes.output);
    int status =
        capture_close(&capture, ready ? dump_call(&capture, &wishes, request.operands[1], request.operands[2])
                                      : EXIT_TROUBLE);
    request_free(&request);
    return status;
}

COMMAND(dump, 40, "Write out one argument as text, CSV, .npy, raw bytes or PNG");
