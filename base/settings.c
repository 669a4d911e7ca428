#include "base/settings.h"

#include "base/text.h"
#include "format/array.h"

#include <signal.h>

static bool parse_switch(const char *text, bool *value, struct failure *why)
{
    static const char *const words[] = {"0", "1", "no", "yes", "false", "true", "off", "on"};
    for (size_t i = 0; i < COUNT(words); i++)
        if (!strcasecmp(text, words[i])) {
            *value = i % 2;
            return true;
        }
    return FAIL(why, "'%s' is neither 1 nor 0", text);
}

static bool set_output(struct settings *settings, const char *text, struct failure *why)
{
    if (!*text)
        return FAIL(why, "the file name is empty");
    if (!strcmp(text, "-"))
        return FAIL(why, "a capture must be a regular file, and cannot go to standard output");
    free(settings->output);
    return (settings->output = strdup(text)) || FAIL_MEMORY(why);
}

static bool set_force(struct settings *settings, const char *text, struct failure *why)
{
    return parse_switch(text, &settings->force, why);
}

static bool set_sync(struct settings *settings, const char *text, struct failure *why)
{
    return parse_switch(text, &settings->sync, why);
}

static bool set_fresh_builds(struct settings *settings, const char *text, struct failure *why)
{
    return parse_switch(text, &settings->fresh_builds, why);
}

static bool set_calls(struct settings *settings, const char *text, struct failure *why)
{
    selection_free(&settings->calls);
    if (!selection_parse(&settings->calls, text, why))
        return false;
    if (selection_has(&settings->calls, TERM_LAST))
        return FAIL(why, "'last' is not known while recording: use --last N");
    return !selection_has(&settings->calls, TERM_BUILD) ||
           FAIL(why, "builds cannot be chosen: all are recorded");
}

static bool set_per_kernel(struct settings *settings, const char *text, struct failure *why)
{
    return parse_count(text, &settings->per_kernel, why);
}

static bool set_last(struct settings *settings, const char *text, struct failure *why)
{
    return parse_count(text, &settings->last, why);
}

static bool set_max_size(struct settings *settings, const char *text, struct failure *why)
{
    enum { SMALLEST = 10000 };
    return parse_size(text, &settings->max_size, why) &&
           (settings->max_size >= SMALLEST ||
            FAIL(why, "'%s' is less than 10K, too little for a capture", text));
}

static bool set_delay(struct settings *settings, const char *text, struct failure *why)
{
    settings->delay = 0;
    return !strcmp(text, "0") || parse_duration(text, &settings->delay, why);
}

static bool set_signal(struct settings *settings, const char *text, struct failure *why)
{
    static const int allowed[] = {SIGUSR1, SIGUSR2, SIGHUP, SIGQUIT, SIGURG, SIGWINCH};
    const char *name = strncasecmp(text, "SIG", 3) ? text : text + 3;
    uint64_t number = 0;
    parse_count(text, &number, why);
    for (size_t i = 0; i < COUNT(allowed); i++)
        if (!strcasecmp(name, sigabbrev_np(allowed[i])) || number == (uint64_t)allowed[i]) {
            settings->signal = allowed[i];
            return true;
        }
    return FAIL(why, "'%s' is none of USR1, USR2, HUP, QUIT, URG and WINCH", text);
}

static bool set_route(struct settings *settings, const char *text, struct failure *why)
{
    static const struct {
        const char *name;
        enum route route;
    } routes[] = {
        {"best", ROUTE_BEST}, {"eager", ROUTE_GATED}, {"gated", ROUTE_GATED}, {"blocking", ROUTE_BLOCKING}};
    for (size_t i = 0; i < COUNT(routes); i++)
        if (!strcasecmp(text, routes[i].name)) {
            settings->route = routes[i].route;
            settings->always_gate = !strcasecmp(text, "gated");
            return true;
        }
    return FAIL(why, "'%s' is none of best, eager, gated and blocking", text);
}

const struct setting SETTINGS[SETTING_COUNT] = {
    {"output", "CLCAP_OUTPUT", "FILE", 'o', false, set_output,
     "Write to FILE (default: a new name after the program's)"},
    {"force", "CLCAP_FORCE", nullptr, 'f', false, set_force, "Replace FILE if it exists"},
    {"calls", "CLCAP_CALLS", "CALLS", 'c', true, set_calls,
     "Record only these calls: 7, 3-9, 12-, kernel names or globs, with commas"},
    {"per-kernel", "CLCAP_PER_KERNEL", "N", 0, true, set_per_kernel,
     "Record only the first N calls of each kernel"},
    {"last", "CLCAP_LAST", "N", 0, true, set_last,
     "Keep only the last N complete calls, and all unfinished ones"},
    {"max-size", "CLCAP_MAX_SIZE", "SIZE", 0, true, set_max_size,
     "Stop recording before the file passes SIZE (500M, 2GiB)"},
    {"delay", "CLCAP_DELAY", "SECONDS", 0, true, set_delay, "Leave out the calls of the first SECONDS"},
    {"on-signal", "CLCAP_ON_SIGNAL", "SIGNAL", 0, true, set_signal,
     "Leave out calls until SIGNAL (such as USR1) arrives"},
    {"fresh-builds", "CLCAP_FRESH_BUILDS", nullptr, 0, false, set_fresh_builds,
     "Bypass binary caches, so that source is recorded"},
    {"sync", "CLCAP_SYNC", nullptr, 0, false, set_sync,
     "Wait for the disk before each kernel, in case the machine locks up"},
    {"route", "CLCAP_ROUTE", "ROUTE", 0, false, set_route,
     "How to reach memory: best (default), eager, gated or blocking"},
};

bool settings_read(struct settings *settings, struct failure *why)
{
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        const char *text = getenv(SETTINGS[i].variable);
        if (text && *text && !SETTINGS[i].parse(settings, text, why))
            return FAIL(why, "%s: %s", SETTINGS[i].variable, why->text);
    }
    return true;
}

void settings_free(struct settings *settings)
{
    free(settings->output);
    selection_free(&settings->calls);
    *settings = (struct settings){};
}
