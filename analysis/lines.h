/* Finds the text of a line that a compiler names, in a recorded program's source or headers. */
#ifndef ANALYSIS_LINES_H
#define ANALYSIS_LINES_H

#include "format/reader.h"

struct source_line {
    uint64_t build;  /* that has it; 0 if it was not found */
    int header;      /* its index in that build, or -1 for the source */
    uint32_t actual; /* its number there, which #line may have hidden from the compiler */
    char *file;      /* the name to show; null for the program's own source */
    char *text;      /* trimmed; null if it was not found */
};

/* `file` is null for the program's own source. `hint`, which may be null, is what the line is thought to be,
 * and decides between the parts of a linked program. */
struct source_line line_find(struct reader *reader, uint64_t build, const char *file, uint32_t line,
                             const char *hint);
void source_line_free(struct source_line *line);

#endif
