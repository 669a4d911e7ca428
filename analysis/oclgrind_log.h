/* Reads what Oclgrind writes about a launch. Its exit status and its events tell nothing; only this does. */
#ifndef ANALYSIS_OCLGRIND_LOG_H
#define ANALYSIS_OCLGRIND_LOG_H

#include <stddef.h>
#include <stdint.h>

/* A work-item at a place in the source. */
struct actor {
    const char *file, *quoted; /* the line that Oclgrind quotes, which is right only in the main source */
    uint32_t line;
    bool has_item, reads;
    uint64_t item[3];
};

struct log_entry {
    const char *kind; /* as in --json; null for a failure of the simulator */
    const char *headline, *detail;
    char space[16]; /* "global", "local" and so on, or "" if it gives no address */
    uint64_t address;
    bool copies_threes;     /* it is about an asynchronous copy of 3-component vectors */
    struct actor actors[2]; /* a race has both */
};

struct oclgrind_log {
    struct log_entry *entries;
    size_t count;
    bool cut_short; /* Oclgrind stopped reporting */
};

/* Cuts `text` into lines, to which the entries point. Free `entries`. */
struct oclgrind_log oclgrind_log_parse(char *text);

/* Whether a struct with unset bytes was copied out of private memory. Oclgrind names the copy's source. */
bool log_entry_is_struct_copy(const struct log_entry *entry);

#endif
