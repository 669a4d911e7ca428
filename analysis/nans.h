/* Finds where a call brings in a NaN or an infinity. */
#ifndef ANALYSIS_NANS_H
#define ANALYSIS_NANS_H

#include "analysis/compare.h"

struct nan_births {
    struct comparison changes; /* from the inputs to the outputs, of the arguments that gained some */
    char *inherited_from;      /* an argument that had some before the call, or null */
    bool untyped;              /* an argument of unknown type changed, and may hide some */
};

/* The call is complete. */
bool nans_find(struct nan_births *births, const struct reader *reader, const struct call *call,
               const struct typed_call *typed, struct failure *why);
void nan_births_free(struct nan_births *births);

#endif
