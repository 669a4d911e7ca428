/* `clcap show`: one call, or one build, in full. Each returns false if part of it could not be read. */
#ifndef VIEWER_SHOW_H
#define VIEWER_SHOW_H

#include "analysis/typing.h"

/* With `lines`, the call site is as site_lines gives it. */
bool show_call(struct reader *reader, const struct call *call, const struct typed_call *typed, bool lines,
               struct failure *why);
bool show_call_as_json(struct reader *reader, const struct call *call, const struct typed_call *typed,
                       bool lines, struct failure *why);

bool show_build(struct reader *reader, uint64_t number, struct failure *why);

/* The source behind a build; with `headers`, each of those too. Exact if standard output is no terminal. */
bool show_source(struct reader *reader, uint64_t number, bool headers, struct failure *why);

/* One line of `show`: a title and its text. */
[[gnu::format(printf, 2, 3)]]
void show_fact(const char *title, const char *format, ...);
bool show_device(struct reader *reader, uint64_t number, struct failure *why);

/* What an argument is, without its contents: "buffer of 256 int (1.02 kB)", "3", "null". Transient. */
const char *argument_summary(const struct call *call, const struct typed_call *typed, size_t index);

/* "kernel void add(global const int *a, int k)". Transient. */
const char *signature_text(const struct call *call, const struct typed_call *typed);

/* " --type a=float4" for each type that the user gave, to repeat in a command on this call. Transient. */
const char *type_options(const struct call *call, const struct typed_call *typed);

/* The host's call stack, innermost first, each frame as "symbol in module+0x1234". The
 * caller frees each and the list. */
char **site_frames(struct reader *reader, uint64_t site, size_t *count);

/* The same, but as "function at file:line" where addr2line can tell. This reads the files that the capture
 * names, so it is for the user to ask for. */
char **site_lines(struct reader *reader, uint64_t site, size_t *count);

#endif
