/* A line on a terminal's standard error, for work that takes more than half a second. A thread draws it, so
 * it also appears while the caller waits for one slow step. */
#ifndef VIEWER_PROGRESS_H
#define VIEWER_PROGRESS_H

#include <stdint.h>

/* "what..." until the end, whenever no part of the work shows more. Here and below, `what` is a constant. */
void progress_begin(const char *what);
void progress_end(void);

/* "what: 12%", until it is cleared. */
void progress_show(const char *what, uint64_t done, uint64_t total);
void progress_clear(void);

/* Before printing on standard output: hides the line until the next show, unless that output goes to a file.
 */
void progress_give_way(void);

/* Prints a line on standard error, above the progress. */
void progress_print_above(const char *line);

/* For when something else writes to the terminal. */
void progress_forbid(void);

#endif
