/* Faults in a kernel, in its author's terms. */
#ifndef ANALYSIS_FINDINGS_H
#define ANALYSIS_FINDINGS_H

#include "analysis/lines.h"
#include "analysis/oclgrind_log.h"
#include "analysis/typing.h"

struct finding {
    const char *kind; /* static: "invalid-write", "data-race" and so on */
    char *message;
    char *argument; /* its name, or null */
    int64_t offset; /* from the argument's start, in bytes */
    uint64_t count;
    uint32_t line, other_line; /* as the compiler counts; 0 if unknown. A race has two */
    struct source_line source, other_source;
    char *identity;   /* findings with the same are merged; may be null */
    uint64_t item[3]; /* the work-item that the message names */
};

struct findings {
    struct finding *items;
    size_t count;
    bool cut_short; /* the counts are lower bounds */
};

/* The launch that was checked. */
struct scene {
    struct reader *reader;
    const struct call *call;
    const struct typed_call *typed;
    const uint64_t *addresses; /* of its regions */
};

/* Adds an entry of Oclgrind's, merged by kind, source line and argument. */
void findings_add_entry(struct findings *findings, const struct scene *scene, const struct log_entry *entry);

/* "totals[250]", "p[3].mass" or "byte 5 of flags", for a byte at `offset` from an argument's start. */
char *findings_name_byte(const struct typed_call *typed, size_t argument, int64_t offset);

/* "the buffer holds 250 ints". */
char *findings_name_capacity(const struct call *call, const struct typed_call *typed, size_t argument);

/* The argument in a region that is nearest to a byte at `*offset` in it, which becomes relative to that
 * argument; or -1. Among aliases, one that `text` names is preferred. */
int findings_nearest_argument(const struct call *call, const struct typed_call *typed, size_t region,
                              int64_t *offset, const char *text);

void findings_free(struct findings *findings);

#endif
