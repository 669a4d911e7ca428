/* Finds the parts of a source that may be built otherwise by another device or compiler: the #if chains that
 * test their macros, and all that uses a macro defined in one. It evaluates nothing, so it errs towards more.
 */
#ifndef ANALYSIS_PARSER_CONDITIONS_H
#define ANALYSIS_PARSER_CONDITIONS_H

#include "analysis/parser/macros.h"

#include <clang-c/Index.h>

/* Never freed: the parser ends after one answer. */
struct conditions *conditions_find(CXTranslationUnit unit, struct macros *macros);

/* What may change a declaration, or one that it refers to. `kernel` is known to exist, and may be a null
 * cursor. */
causes conditions_of(const struct conditions *conditions, CXCursor declaration, CXCursor kernel);

#endif
