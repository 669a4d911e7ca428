/* The file that a page is written to, and its size. */
#ifndef CLI_PAGE_FILE_H
#define CLI_PAGE_FILE_H

#include "cli/command.h"
#include "cli/output.h"

/* As output_open. Without `force` it replaces only what is empty or named as HTML, so that a slip such as
 * "--html kernel.cl" loses nothing. */
bool page_file_open(struct output *output, const char *path, bool force);

#define OPTION_HTML_BUDGET(key) {"html-budget", key, "SIZE", 0, "Keep that page within this size (20MB)", 0}

bool page_parse_budget(const char *text, uint64_t *budget, struct failure *why);

#endif
