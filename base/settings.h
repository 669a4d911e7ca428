/* The options of a recording. One table gives `clcap record` its flags and the library its variables. */
#ifndef BASE_SETTINGS_H
#define BASE_SETTINGS_H

#include "base/selection.h"

/* Set by the launcher, or by the first preloaded library, for all the processes of one recording. */
#define VARIABLE_RUN "CLCAP_RUN"
#define VARIABLE_REPORT "CLCAP_REPORT"
#define VARIABLE_SYSTEM_LOADER "CLCAP_SYSTEM_LOADER"

/* The launcher's report is a file in memory. Its first byte is set when the launcher gets the signal to
 * start. The library appends these, each with a NUL after it. */
#define REPORT_CALLED "called"
#define REPORT_LEFT_OUT "left out"
#define REPORT_FAILED "failed"
#define REPORT_FILE "file "

/* How a launch's memory is reached: see docs/architecture.md. */
enum route { ROUTE_BEST, ROUTE_GATED, ROUTE_BLOCKING };

struct settings {
    char *output;
    bool force, sync, fresh_builds;
    struct selection calls;
    uint64_t per_kernel, last, max_size;
    uint64_t delay; /* nanoseconds */
    int signal;
    enum route route;
    bool always_gate; /* even a launch that is ready at once, and ends at once */
};

struct setting {
    const char *option, *variable;
    const char *value; /* what the help calls it; null for a switch */
    char letter;
    bool limits; /* what is recorded, and so is noted in the capture */
    bool (*parse)(struct settings *settings, const char *text, struct failure *why);
    const char *help;
};

enum { SETTING_COUNT = 11 };
extern const struct setting SETTINGS[SETTING_COUNT];

/* Reads the CLCAP_* variables. An empty one counts as unset. */
bool settings_read(struct settings *settings, struct failure *why);
void settings_free(struct settings *settings);

#endif
