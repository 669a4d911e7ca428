/* The files of templates/, and how they are filled in. */
#ifndef EXPORT_TEMPLATE_H
#define EXPORT_TEMPLATE_H

#include <stdio.h>

extern const char template_repro_c[], template_repro_py[], template_cmakelists_txt[];

/* Lines that begin with `mark` steer it, and are left out: "if A B" keeps the lines up to its "end" if
 * `features`, a list of words, has any of those; "insert NAME" calls `insert`, which may fail. */
bool template_expand(FILE *out, const char *template, const char *mark, const char *features,
                     bool (*insert)(void *context, FILE *out, const char *name), void *context);

#endif
