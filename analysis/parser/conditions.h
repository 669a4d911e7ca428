/* Finds the macros that steer a source's #if lines and that a driver's compiler may define as it likes. */
#ifndef ANALYSIS_PARSER_CONDITIONS_H
#define ANALYSIS_PARSER_CONDITIONS_H

#include "analysis/types.pb-c.h"

#include <clang-c/Index.h>

struct open_macro {
    const char *name;
    bool valued; /* its value may count, and not only whether it is defined */
};

/* Never freed: the parser ends after one answer. */
struct open_macro *conditions_open_macros(CXTranslationUnit unit, const Type__Request *request,
                                          size_t *count);

#endif
