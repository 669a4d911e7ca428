/* Prints results as they come, as text or JSON, and sums them up. */
#ifndef VIEWER_REPORT_H
#define VIEWER_REPORT_H

#include "analysis/result.h"

struct report_options {
    const char *capture; /* its path, for the commands that the summary suggests */
    bool json;
    bool all;          /* a row for each call that matches, however many there are */
    bool name_devices; /* in each row */
    uint64_t expected; /* about how many calls are coming */
    int kernel_width;
    FILE *junit; /* or null; not closed */
};

struct report;

struct report *report_open(struct report_options options);
struct result_sink report_sink(struct report *report);

/* Prints the summary, frees the report, and returns the command's exit status. */
enum exit_status report_close(struct report *report);

/* The width of the longest kernel name in a capture, within reason. */
int kernel_column_width(struct reader *reader);

#endif
