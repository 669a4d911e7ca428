/* What is reported of one call, or one build, on one device or against another recording. */
#ifndef ANALYSIS_RESULT_H
#define ANALYSIS_RESULT_H

#include "analysis/compare.h"
#include "analysis/findings.h"
#include "analysis/verdict.h"

/* Device times of several runs, in nanoseconds. */
struct timing {
    uint64_t runs; /* 0 if there are none */
    uint64_t minimum, median, maximum;
    uint64_t spread; /* between the quartiles */
};

struct repeats {
    uint64_t runs, matches;
    uint64_t distinct;            /* results among the runs; 0 for a lone run */
    struct timing time, original; /* the latter of the call as recorded, if it was edited */
};

struct result {
    uint64_t number; /* of the call, or of the build */
    bool is_build;
    const char *kernel;      /* "" if unknown */
    const char *device;      /* its selector; or the other capture's name */
    const struct call *call; /* null for a build, or a call that could not be read */

    const Cap__Device *description; /* of the device that ran it; may be null */
    bool edited;
    struct repeats repeats;

    enum verdict verdict;
    enum exit_status status;
    char *reason, *note, *log, *printed; /* each may be null */

    /* Set if anything was compared. */
    const struct typed_call *typed; /* null if the bytes were the same, and no types were needed */
    const char *reference;          /* what gave the expected values: "recorded", a device or a capture */
    struct version expected, actual;
    struct comparison comparison;
    bool odd_one_out;
    char *peers; /* how it stands with the other devices, or null */

    bool checked; /* so that `findings` means something even if empty */
    struct findings findings;
    char *coverage;
    const char *steering; /* a macro by which Oclgrind may have built other lines; or null */

    /* Between two captures. */
    uint64_t other_number;
    bool inputs_differ; /* the comparison is then of the inputs */
};

/* Sets the verdict, the status that follows from it, and the reason if `format` is not null. */
[[gnu::format(printf, 3, 4)]]
void result_conclude(struct result *result, enum verdict verdict, const char *format, ...);

/* Types are found only when some bytes differ, since that takes a parse. */
struct lazy_types {
    struct typing *typing;
    const struct call *call;
    struct typed_call typed;    /* starts zeroed; the owner frees it */
    struct lazy_types *partner; /* the call of another capture that it is compared with, or null */
};
const struct typed_call *lazy_types_get(struct lazy_types *types);

/* Compares two versions and concludes with match, differs or error. */
void result_compare(struct result *result, struct lazy_types *types, struct version expected,
                    struct version actual, const struct tolerance *tolerance);

/* Whether it differs, and by no more than rounding could. */
bool result_is_rounding(const struct result *result);

/* Whether the recorded call ended with all its memory as it began, so that a kernel that does nothing would
 * match it. */
bool recording_is_idle(const struct reader *reader, const struct call *call);

void result_free(struct result *result);

/* Receives all the results of one call together; they are valid only meanwhile. */
struct result_sink {
    void (*receive)(void *context, const struct result *results, size_t count);
    void *context;
};

#endif
