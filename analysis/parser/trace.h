/* Follows a declaration, in one parse, to all that its type rests on. */
#ifndef ANALYSIS_PARSER_TRACE_H
#define ANALYSIS_PARSER_TRACE_H

#include "analysis/parser/conditions.h"

#include <clang-c/Index.h>

struct tracer *tracer_create(CXTranslationUnit unit, const struct conditions *conditions);
void tracer_destroy(struct tracer *tracer);

/* Finds what may change the declaration. `kernel` is known to have been built, and may be a null cursor.
 * False if it rests on a declaration with an error, whose type libclang has made up. */
bool tracer_follow(struct tracer *tracer, CXCursor declaration, CXCursor kernel, causes *found);

#endif
