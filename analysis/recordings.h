/* Compares two recordings of one program, with no device. */
#ifndef ANALYSIS_RECORDINGS_H
#define ANALYSIS_RECORDINGS_H

#include "analysis/choice.h"
#include "analysis/result.h"

struct recordings {
    const struct choice *choices[2]; /* all calls are paired; the first's selection picks those to compare */
    const char *names[2];
    struct typing *typings[2];
    struct tolerance tolerance;
    uint64_t shard, shards; /* only each `shards`-th result is given, from `shard`, counted from 0 */
};

/* Gives one result for each pair of calls, and one for each call that has no partner. */
void recordings_compare(const struct recordings *recordings, struct result_sink sink);

#endif
