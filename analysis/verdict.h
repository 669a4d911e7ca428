/* What became of a replayed call. */
#ifndef ANALYSIS_VERDICT_H
#define ANALYSIS_VERDICT_H

#include "base/must.h"

enum verdict {
    VERDICT_MATCH,
    VERDICT_DIFFERS,
    VERDICT_CRASHED,
    VERDICT_TIMEOUT,
    VERDICT_RAN,
    VERDICT_UNSUPPORTED,
    VERDICT_ERROR,
    VERDICTS
};

static inline const char *verdict_name(enum verdict verdict)
{
    static const char *const names[VERDICTS] = {"match", "differs",     "crashed", "timeout",
                                                "ran",   "unsupported", "error"};
    return names[verdict];
}

static inline enum exit_status verdict_status(enum verdict verdict)
{
    if (verdict == VERDICT_MATCH || verdict == VERDICT_RAN)
        return EXIT_WELL;
    return verdict == VERDICT_UNSUPPORTED || verdict == VERDICT_ERROR ? EXIT_TROUBLE : EXIT_FOUND;
}

/* Something found outranks trouble, which outranks all being well. */
static inline enum exit_status status_combine(enum exit_status a, enum exit_status b)
{
    return a == EXIT_WELL || b == EXIT_FOUND ? b : a;
}

#endif
