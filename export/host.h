/* The part of a host program that is particular to its calls. The C and the Python template offer the same
 * functions, so one writer serves both. */
#ifndef EXPORT_HOST_H
#define EXPORT_HOST_H

#include "base/must.h"
#include "export/literals.h"
#include "export/plan.h"
#include "format/table.h"

/* Bytes that the program reads, each once however many calls have them. */
struct datum {
    struct blob_prefix key;
    uint64_t blob;
    char *name;
    UT_hash_handle hh;
};

struct host {
    struct export_job *job;
    enum language language;
    const char *folder; /* gets the sources and headers */
    struct plan plan;
    struct datum *data;
    char *features;   /* the parts of the template that are needed */
    char *first_file; /* of the first program */
    struct text_stream summary, settings, calls, steps;
};

/* Free it either way. */
bool host_write(struct host *host, struct export_job *job, enum language language, const char *folder);
void host_free(struct host *host);

/* Writes the text that a template asks for by name; false if it is none of the four streams. */
bool host_insert(const struct host *host, FILE *out, const char *name);

/* For the writers of builds and of calls. */

void host_need(struct host *host, const char *feature);

/* The name under which the program finds a blob: that of the same bytes, or else `name`. Null on failure. */
const char *host_datum(struct host *host, uint64_t blob, uint64_t size, const char *name);

/* One statement in a function. With a `type`, it declares a variable. `remark` may be null. */
[[gnu::format(printf, 5, 6)]]
void host_statement(const struct host *host, FILE *out, const char *type, const char *remark,
                    const char *format, ...);

/* A transient list literal of items that commas separate; in C, of that type. Null items give null. */
const char *host_list(const struct host *host, const char *type, const char *items, bool terminated);

bool host_write_build(struct host *host, const struct planned_build *planned);
bool host_write_call(struct host *host, uint64_t number);

#endif
