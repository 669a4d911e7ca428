#include "cli/replay_options.h"

#include "cli/page_file.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

enum {
    KEY_JUNIT = KEY_AFTER_TOLERANCE,
    KEY_HTML,
    KEY_HTML_BUDGET,
    KEY_SAVE,
    KEY_SHARD,
    KEY_ALL,
    KEY_OCLGRIND,
    KEY_BUDGET,
    KEY_GROUP,
    KEY_DEBUG,
    KEY_GUARD,
    KEY_SOURCE,
    KEY_OPTIONS,
    KEY_GLOBAL,
    KEY_LOCAL,
    KEY_ARGUMENT,
    KEY_TIME,
    KEY_REPEAT,
    KEY_WRAP
};

// clang-format off
#define SHARED_OPTIONS \
    {"timeout", 't', "SECONDS", 0, \
     "Give each kernel this long (default: a minute or more, by its recorded time)", 0}, \
    {"wrap", KEY_WRAP, "COMMAND", 0, \
     "Run the process that holds the driver under this, such as 'gdb --args' or 'valgrind'", 0}, \
    OPTIONS_TOLERANCE, \
    {nullptr, 0, nullptr, 0, "Editing (the capture itself is not changed):", 4}, \
    {"source", KEY_SOURCE, "PATH", 0, \
     "Use this source or header, or those in this folder; may be repeated", 0}, \
    {"options", KEY_OPTIONS, "TEXT", 0, \
     "Build with these options; recorded -D, -I and -cl-std stay unless given again", 0}, \
    {"global", KEY_GLOBAL, "X,Y,Z", 0, "Use this global size", 0}, \
    {"local", KEY_LOCAL, "X,Y,Z", 0, "Use this local size; 'auto' leaves it to the driver", 0}, \
    {"arg", KEY_ARGUMENT, "NAME=VALUE", 0, \
     "Set an argument: n=3, v=(1,2,3), p.gain=0.5f, a[7]=1, a=@FILE (.npy or raw); may be repeated", 0}, \
    {nullptr, 0, nullptr, 0, "Timing:", 5}, \
    {"time", KEY_TIME, nullptr, 0, "Report the device's time, and for an edit the ratio to the original", 0}, \
    {"repeat", KEY_REPEAT, "N", 0, \
     "Run each call N times from its inputs, and report results that vary (default with --time: 10)", 0}, \
    {nullptr, 0, nullptr, 0, "Reporting:", 6}, \
    {"all", KEY_ALL, nullptr, 0, "Show every call and every detail, however many there are", 0}, \
    OPTION_JSON, \
    {"junit", KEY_JUNIT, "FILE", 0, "Also write the results as JUnit XML", 0}, \
    {"html", KEY_HTML, "FILE", 0, "Also write the results as a page for a browser", 0}, \
    OPTION_HTML_BUDGET(KEY_HTML_BUDGET), \
    {"save", KEY_SAVE, "FILE", 0, "Also write the replay as a capture; one for each device", 0}, \
    {"shard", KEY_SHARD, "I/N", 0, "Take only part I, from 1, of N equal parts of the calls", 0}, \
    {"force", 'f', nullptr, 0, "Let an output replace any file, even a capture", 0}
// clang-format on

const struct argp_option REPLAY_OPTIONS[] = {
    {"device", 'd', "SEL", 0, "Replay on this device (default: the recorded one, else the first)", 0},
    SHARED_OPTIONS,
    {nullptr, 0, nullptr, 0, "Checking:", 3},
    {"guard", KEY_GUARD, nullptr, 0,
     "Catch writes out of bounds with guard bands, at full speed on any device", 0},
    {"oclgrind", KEY_OCLGRIND, nullptr, 0,
     "Check bounds, races, barriers and uninitialised values under Oclgrind", 0},
    {"budget", KEY_BUDGET, "SECONDS", 0,
     "Spend at most this on each call (default 60); a larger one is sampled", 0},
    {"group", KEY_GROUP, "X,Y,Z", 0, "Check only this work-group; may be repeated", 0},
    {"debug", KEY_DEBUG, nullptr, 0, "Open Oclgrind's interactive debugger on the call", 0},
    {}};

const struct argp_option DIFF_OPTIONS[] = {
    {"device", 'd', "SEL", 0, "A device to compare; may be repeated, and 'all' is every one", 0},
    SHARED_OPTIONS,
    {}};

static bool take_error(const char *text, bool relative, double *limit, struct failure *why)
{
    char *end = nullptr;
    *limit = parse_real(text, &end);
    if (relative && *end == '%')
        *limit /= 100;
    bool plain = !*end || (!end[1] && strchr(relative ? "fF%" : "fF", *end));
    return (end != text && plain && isfinite(*limit) && *limit >= 0) ||
           FAIL(why, "'%s' is not a number of 0 or more, such as 1e-5 or 0.001%s", text,
                relative ? " or 0.1%" : "");
}

static bool take_shard(struct replay_wishes *wishes, const char *text, struct failure *why)
{
    char *copy = COPY(text), *slash = strchr(copy, '/');
    if (slash)
        *slash = '\0';
    bool valid = slash && parse_count(copy, &wishes->shard, why) &&
                 parse_count(slash + 1, &wishes->shards, why) && wishes->shard-- <= wishes->shards &&
                 wishes->shards <= UINT32_MAX;
    free(copy);
    return valid || FAIL(why, "'%s' is not a part such as 2/8; parts are numbered from 1", text);
}

static bool take_group(struct replay_wishes *wishes, const char *text, struct failure *why)
{
    struct group group = {};
    char *at = (char *)text;
    for (size_t i = 0; i < COUNT(group.at) && isdigit((unsigned char)*(at += strspn(at, " "))); i++) {
        group.at[i] = strtoull(at, &at, 10);
        if (!*at) {
            APPEND(wishes->groups, wishes->group_count, group);
            return true;
        }
        at += *at == ',';
    }
    return FAIL(why, "'%s' is not a work-group such as 12 or 3,0,1", text);
}

bool tolerance_take_option(struct tolerance *tolerance, int key, const char *value, struct failure *why)
{
    tolerance->given |= key == KEY_ULP || key == KEY_ABS || key == KEY_REL;
    switch (key) {
    case KEY_ULP:
        return !strcmp(value, "0") || parse_count(value, &tolerance->ulp, why) ||
               FAIL(why, "'%s' is not a whole number of 0 or more, such as 4", value);
    case KEY_ABS:
        return take_error(value, false, &tolerance->absolute, why);
    case KEY_REL:
        return take_error(value, true, &tolerance->relative, why);
    default:
        return true;
    }
}

/* "64", "64,64" or "64x64"; with `may_be_absent` also "auto". */
static bool take_range(struct range *range, const char *text, bool may_be_absent, struct failure *why)
{
    *range = (struct range){.given = true};
    if (may_be_absent &&
        (!strcasecmp(text, "auto") || !strcasecmp(text, "none") || !strcasecmp(text, "null")))
        return true;
    char *at = (char *)text + strspn(text, " ([{");
    for (errno = 0; range->count < COUNT(range->sizes) && isdigit((unsigned char)*at);) {
        uint64_t size = range->sizes[range->count++] = strtoull(at, &at, text_starts(at, "0x") ? 16 : 10);
        /* "1,024" is one number to its writer, and must not pass for two. */
        if (!size || errno || (at[0] == ',' && at[1] == '0' && at[2] != 'x'))
            break;
        if (!at[strspn(at, " ,)]}")])
            return true;
        at += strspn(at, " ,xX*");
    }
    return FAIL(why, "'%s' is not one to three sizes above 0, such as 1024, 16,16 or 16x16%s", text,
                may_be_absent ? "; 'auto' leaves it to the driver" : "");
}

static bool take_edit(struct revision_wishes *edits, int key, char *value, struct failure *why)
{
    switch (key) {
    case KEY_SOURCE:
        APPEND(edits->sources, edits->source_count, value);
        return true;
    case KEY_OPTIONS:
        if (edits->options)
            return FAIL(why, "give it once, with all the options in one pair of quotes");
        edits->options = value;
        return true;
    case KEY_GLOBAL:
        return take_range(&edits->global, value, false, why);
    case KEY_LOCAL:
        return take_range(&edits->local, value, true, why);
    case KEY_ARGUMENT:
        APPEND(edits->arguments, edits->argument_count, value);
        return strchr(value, '=') || FAIL(why, "'%s' should be NAME=VALUE or NAME=@FILE", value);
    default:
        return true;
    }
}

bool replay_take_option(void *context, int key, char *value, struct failure *why)
{
    struct replay_wishes *wishes = context;
    wishes->timed |= key == KEY_TIME;
    wishes->oclgrind |= key == KEY_OCLGRIND || key == KEY_GROUP || key == KEY_DEBUG;
    wishes->debug |= key == KEY_DEBUG;
    wishes->guard |= key == KEY_GUARD;
    wishes->all |= key == KEY_ALL;
    wishes->force |= key == 'f';
    switch (key) {
    case 'd':
        APPEND(wishes->devices, wishes->device_count, value);
        return true;
    case 't':
        return parse_duration(value, &wishes->timeout, why);
    case KEY_BUDGET:
        return parse_duration(value, &wishes->budget, why);
    case KEY_REPEAT:
        return parse_count(value, &wishes->runs, why);
    case KEY_WRAP:
        wishes->wrapper = value;
        return value[strspn(value, " ")] || FAIL(why, "it needs a command, such as 'gdb --args'");
    case KEY_HTML:
        wishes->html = value;
        return true;
    case KEY_HTML_BUDGET:
        return page_parse_budget(value, &wishes->html_budget, why);
    case KEY_SAVE:
        wishes->save = value;
        return true;
    case KEY_JUNIT:
        wishes->junit = value;
        return true;
    case KEY_SHARD:
        return take_shard(wishes, value, why);
    case KEY_GROUP:
        return take_group(wishes, value, why);
    default:
        return tolerance_take_option(&wishes->tolerance, key, value, why) &&
               take_edit(&wishes->edits, key, value, why);
    }
}

void replay_wishes_free(struct replay_wishes *wishes)
{
    free(wishes->devices);
    free(wishes->groups);
    free(wishes->edits.sources);
    free(wishes->edits.arguments);
}
