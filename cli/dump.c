#include "cli/command.h"

#include "viewer/dump.h"
#include "viewer/show.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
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
    bool force, ranged;
    uint64_t first, end;
    uint64_t shape[MOST_DIMENSIONS]; /* 0 for the one to be worked out */
    size_t dimensions;
};

static bool read_index(const char **text, uint64_t *value)
{
    char *end = NULL;
    *text += strspn(*text, " ");
    if (!isdigit((unsigned char)**text))
        return false;
    *value = strtoull(*text, &end, 10);
    *text = end + strspn(end, " ");
    return true;
}

static bool take_range(struct wishes *wishes, const char *text, struct failure *why)
{
    const char *at = text;
    wishes->ranged = true;
    wishes->first = 0;
    wishes->end = UINT64_MAX;
    bool has_first = read_index(&at, &wishes->first);
    char mark = *at;
    at += mark == ':' || mark == '-';
    bool has_end = (mark == ':' || mark == '-') && read_index(&at, &wishes->end);
    if (!mark && has_first)
        wishes->end = wishes->first + 1;
    else if (mark == '-' && has_end)
        wishes->end++;
    if (*at || (mark != ':' && !has_first))
        return FAIL(why, "'%s' is not a range of elements such as 100:200 (200 left out), 100-199, 100: or 7",
                    text);
    return wishes->first < wishes->end || FAIL(why, "'%s' holds no element", text);
}

static bool take_shape(struct wishes *wishes, const char *text, struct failure *why)
{
    const char *at = text + (*text == '(');
    size_t open = 0;
    bool valid = true, width_first = strpbrk(text, "xX");
    for (wishes->dimensions = 0; valid && *at && *at != ')'; at += *at && *at != ')') {
        uint64_t *size = &wishes->shape[wishes->dimensions % MOST_DIMENSIONS];
        at += strspn(at, " ");
        if (text_starts(at, "-1")) {
            *size = 0;
            at += strlen("-1");
        } else {
            valid = read_index(&at, size) && *size;
        }
        open += !*size;
        valid = valid && open < 2 && wishes->dimensions++ < MOST_DIMENSIONS &&
                strchr(width_first ? "xX" : ",)", *at);
    }
    for (size_t i = 0; valid && width_first && i < wishes->dimensions / 2; i++) {
        uint64_t kept = wishes->shape[i];
        wishes->shape[i] = wishes->shape[wishes->dimensions - 1 - i];
        wishes->shape[wishes->dimensions - 1 - i] = kept;
    }
    return (valid && wishes->dimensions) || FAIL(why,
                                                 "'%s' is not a shape such as 640x480 (width first) or "
                                                 "480,640 (as in NumPy); one size may be -1",
                                                 text);
}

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
        return take_range(wishes, value, why);
    case KEY_SHAPE:
        return take_shape(wishes, value, why);
    case 'o':
        wishes->output = strcmp(value, "-") ? value : NULL;
        return true;
    default:
        return wishes->force = true;
    }
}

static bool apply_shape(struct dump *dump, const struct wishes *wishes, struct failure *why)
{
    uint64_t known = 1;
    bool open = false, overflowed = false;
    dump->dimensions = wishes->dimensions;
    for (size_t i = 0; i < wishes->dimensions; i++) {
        open |= !wishes->shape[i];
        overflowed |= __builtin_mul_overflow(known, wishes->shape[i] ? wishes->shape[i] : 1, &known);
    }
    for (size_t i = 0; !overflowed && i < wishes->dimensions; i++)
        dump->shape[i] = wishes->shape[i] ? wishes->shape[i] : dump->count / known;
    if (overflowed || (open ? dump->count % known : dump->count != known))
        return FAIL(why, "--shape does not fit the %s elements of %s; --range takes some of them",
                    human_count(dump->count), dump->type->name);
    return true;
}

/* A picture of a buffer is as wide as the launch, or else square. */
static bool guess_shape(struct dump *dump, const Cap__Call *launch, struct failure *why)
{
    uint64_t side = (uint64_t)llround(sqrt((double)dump->count));
    uint64_t width =
        launch->n_global_size > 1 && *launch->global_size && dump->count % *launch->global_size == 0
            ? *launch->global_size
        : side * side == dump->count ? side
                                     : 0;
    if (!width)
        return FAIL(why, "the width of the picture is unknown: give it as --shape WIDTHx-1");
    dump->shape[0] = dump->count / width;
    dump->shape[1] = width;
    dump->dimensions = 2;
    return true;
}

static bool lay_out(struct dump *dump, const struct wishes *wishes, const struct call *call,
                    const Cap__Argument *argument, struct failure *why)
{
    const Cap__Image *image =
        argument->kind == CAP__ARGUMENT__KIND__IMAGE && argument->image->pixel_size == dump->type->size
            ? argument->image
            : NULL;
    uint64_t size = argument_has_memory(argument) ? argument->size : argument->value.len,
             total = size / dump->type->size;
    if (image && image->row_pitch > image->width * image->pixel_size) {
        dump->row_pitch = image->row_pitch;
        dump->row_elements = image->width;
        total = image->width * image->rows * image->slices;
    }
    if (wishes->ranged && (wishes->first >= total || (wishes->end != UINT64_MAX && wishes->end > total)))
        return FAIL(why, "--range goes past the end: %s has %s elements of %s", dump->name,
                    human_count(total), dump->type->name);
    dump->first = wishes->first;
    dump->count = dump->shape[0] =
        (wishes->ranged && wishes->end < total ? wishes->end : total) - wishes->first;
    dump->dimensions = 1;
    dump->tail = wishes->ranged || image ? 0 : size % dump->type->size;
    if (dump->tail && wishes->format->write != dump_raw)
        complain("the last %s fill no element of %s, and are left out", counted(dump->tail, "byte"),
                 dump->type->name);
    if (wishes->dimensions)
        return apply_shape(dump, wishes, why);
    if (image && !wishes->ranged) {
        uint64_t shape[] = {image->slices, image->rows, image->width};
        dump->dimensions = image->slices > 1 ? 3 : image->rows > 1 ? 2 : 1;
        memcpy(dump->shape, shape + 3 - dump->dimensions, dump->dimensions * sizeof *shape);
        return true;
    }
    return wishes->format->write != dump_png || guess_shape(dump, call->launch, why);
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
    if (!wishes->output)
        return wishes->format->write(dump, why);
    *why->text = '\0';
    if (!output_open(&output, wishes->output, wishes->force, false))
        return false;
    dump->out = output.file;
    return output_close(&output, wishes->format->write(dump, why));
}

/* Raw bytes by index need no types, and so no parse. */
static bool dump_argument(struct opened *capture, const struct wishes *wishes, const struct call *call,
                          const char *name, struct failure *why)
{
    struct typed_call typed = {0};
    struct contents contents = {0};
    size_t index = 0;
    if (wishes->format->write == dump_raw && !wishes->ranged && !wishes->dimensions &&
        isdigit((unsigned char)*name))
        typing_apply_quickly(call, &typed);
    else
        typing_apply(capture->typing, call, &typed);
    bool done = typed_call_find(&typed, call, name, &index, why);
    const Cap__Argument *argument = done ? call->launch->arguments[index] : NULL;
    if (argument && !argument_has_memory(argument) && argument->kind != CAP__ARGUMENT__KIND__VALUE) {
        done = FAIL(why, "%s has no contents: it is %s", argument_label(&typed, index),
                    argument_summary(call, &typed, index));
    } else if (argument) {
        char *label = COPY(argument_label(&typed, index));
        struct dump dump = {
            .name = label, .type = typed.arguments[index].type, .value = argument->value.data};
        if (argument_has_memory(argument)) {
            dump.contents = &contents;
            dump.offset = argument->offset;
        }
        if (typed.arguments[index].origin == TYPE_UNKNOWN && wishes->format->write != dump_raw)
            complain("%s is taken as bytes, since %s; give its type with --type %s=TYPE", label,
                     typed.signature ? "the source gives it no type" : typed.why_not.text, label);
        done = lay_out(&dump, wishes, call, argument, why) &&
               (!dump.contents || open_contents(&contents, capture->reader, wishes, call, argument, why)) &&
               write_out(&dump, wishes, why);
        free(label);
    }
    contents_close(&contents);
    typed_call_free(&typed);
    return done;
}

static int command_dump(int count, char **words)
{
    static const struct argp_option options[] = {
        {"before", KEY_BEFORE, NULL, 0, "The contents that the kernel was given", 0},
        {"after", KEY_AFTER, NULL, 0, "The contents that it left (the default, if it ended)", 0},
        {"format", KEY_FORMAT, "FORMAT", 0,
         "text, csv, npy, raw or png (default: by the name of OUT, else text)", 0},
        {"range", KEY_RANGE, "FIRST:END", 0, "Only these elements: 100:200 or 100-199, 100:, 7", 0},
        {"shape", KEY_SHAPE, "SHAPE", 0, "640x480 (width first) or 480,640 (as in NumPy); one size may be -1",
         0},
        {"output", 'o', "OUT", 0, "Write to OUT instead of standard output", 0},
        {"force", 'f', NULL, 0, "Replace OUT even if it is a capture", 0},
        OPTION_TYPE,
        {0}};
    static const struct syntax syntax = {
        options,
        "FILE CALL ARG",
        "Write out the contents of one argument of one call.\vARG is an index, from 0, or a name.",
        3,
        3,
        take,
        false};
    struct request request;
    struct opened capture = {0};
    struct wishes wishes = {0};
    struct call call = {0};
    struct failure why = {""};
    bool ready = request_parse(&request, &syntax, &wishes, count, words) &&
                 capture_open(&capture, *request.operands) &&
                 capture_choose(&capture, request.operands[1], &request);
    for (size_t i = 0; !wishes.format && wishes.output && i < COUNT(FORMATS); i++)
        if (text_ends(wishes.output, FORMATS[i].suffix))
            wishes.format = &FORMATS[i];
    wishes.format = wishes.format ? wishes.format : FORMATS;
    bool done = ready && choice_load_one(&call, capture.reader, request.operands[1], &why) &&
                dump_argument(&capture, &wishes, &call, request.operands[2], &why);
    if (!done && *why.text)
        complain("%s", why.text);
    bool partial = done && *call.reason;
    call_free(&call);
    int status = capture_close(&capture, done && !partial ? EXIT_WELL : EXIT_TROUBLE);
    request_free(&request);
    return status;
}

COMMAND(dump, 40, "Write out one argument as text, CSV, .npy, raw bytes or PNG");
