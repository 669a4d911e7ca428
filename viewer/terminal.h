/* Writing for people. Text from a capture goes through `safe`, so that it cannot steer the terminal. */
#ifndef VIEWER_TERMINAL_H
#define VIEWER_TERMINAL_H

#include "format/block.h"
#include "viewer/progress.h"

#include <stdio.h>

/* The strings returned here last through the next few dozen calls, which is enough for one printf. */

/* Valid UTF-8 on one line: control characters and stray bytes become \xNN. */
const char *safe(const char *text);

/* The same with newlines and tabs kept. */
const char *safe_lines(const char *text);

/* Valid UTF-8, with U+FFFD for stray bytes and nothing else changed: for JSON and HTML. */
const char *valid_utf8(const char *text);

/* One word for a shell. */
const char *shell_word(const char *text);

const char *human_size(uint64_t bytes);
const char *human_time(uint64_t nanoseconds);

/* "1,048,576". */
const char *human_count(uint64_t count);

/* "1 call", "1,024 calls". */
const char *counted(uint64_t count, const char *noun);

/* "64x64", or `otherwise` if there are none. */
const char *human_sizes(const uint64_t *sizes, size_t count, const char *otherwise);

/* Takes over a string from malloc, and frees it as the others are. */
const char *transient(char *text);

/* Whether it is a terminal that takes escape codes. */
bool terminal_is_capable(int descriptor);

enum color { PLAIN, BOLD, DIM, RED, GREEN, YELLOW };

/* An escape code if standard output is a terminal that wants colour, else "". */
const char *color(enum color which);

/* Each line of `text`, indented; after `most` lines, says how many more there are. */
void print_indented(FILE *out, int indent, const char *text, size_t most);

/* "clcap: ..." on standard error, made safe as a whole. */
[[gnu::format(printf, 1, 2)]]
void complain(const char *format, ...);

#endif
