/* The file that a page is written to. */
#ifndef CLI_PAGE_FILE_H
#define CLI_PAGE_FILE_H

#include "cli/command.h"
#include "cli/output.h"

/* As output_open. Without `force` it replaces only what is empty or named as HTML, so that a slip such as
 * "--html kernel.cl" loses nothing. */
bool page_file_open(struct output *output, const char *path, bool force);

#endif
