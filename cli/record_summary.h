/* What `clcap record` says when the program has ended. */
#ifndef CLI_RECORD_SUMMARY_H
#define CLI_RECORD_SUMMARY_H

#include <stdint.h>

struct recording {
    char **command;
    char *wanted; /* the file's name as the user gave it, or as it was chosen */
    uint64_t run;
    int report; /* where the processes have said what they did */
    int status; /* the program's, from wait */
};

/* Also removes the files of processes that only looked around, and gives the wanted name to a lone other one.
 */
void summarize_recording(const struct recording *recording);

#endif
