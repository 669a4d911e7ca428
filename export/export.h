/* Turns calls into reproducers that need no clcap. Nothing from the capture is run. */
#ifndef EXPORT_EXPORT_H
#define EXPORT_EXPORT_H

#include "analysis/choice.h"
#include "analysis/tally.h"
#include "analysis/typing.h"

#include <stdio.h>

struct export_job {
    const struct choice *choice;
    struct typing *typing;
    struct tolerance tolerance;
    bool keep_binaries; /* even where their source is known */
    char *notes;        /* lines on what had to be done differently, or null; the caller frees them */
    char *command;      /* that runs a .sim, from its folder; likewise */
    struct failure why;
};

/* Each `folder` exists and is empty. Errors of `out` are the caller's to find. */
bool export_c(struct export_job *job, const char *folder);
bool export_python(struct export_job *job, FILE *out);

/* Writes the file `name`, and the source beside it. */
bool export_sim(struct export_job *job, const char *folder, const char *name);

/* `descriptor` is an empty file, open for reading and writing. */
bool export_capture(struct export_job *job, int descriptor, bool scrub);

#endif
