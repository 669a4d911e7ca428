/* The tables of `clcap list`. Each returns 2 if a record could not be read, else 0. */
#ifndef VIEWER_LISTING_H
#define VIEWER_LISTING_H

#include "analysis/choice.h"
#include "analysis/typing.h"
#include "analysis/verdict.h"

enum exit_status list_calls(const struct choice *choice, bool json);

/* Those that the choice names, or all if it is null. */
enum exit_status list_builds(struct reader *reader, const struct choice *choice, bool json);

/* The commands and launches, in the order of their enqueues. */
enum exit_status list_history(struct reader *reader, bool json);

/* The calls whose outputs have a NaN or an infinity where their inputs had none; 1 if there are any. */
enum exit_status list_nans(const struct choice *choice, struct typing *typing, bool json);

/* "ok", "failed" or "unfinished". */
const char *build_state(const Cap__BuildResult *result);

/* "source", "SPIR-V", "compiled source", "link" and so on. */
const char *build_kind(const Cap__Build *build);

/* What is to be said of a call beside its state, or "". Transient. */
const char *call_remark(const struct call *call);

#endif
