/* A driver's compiler has macros of its own, which no query reveals. A source that tests one is parsed each
 * way, and a type that comes out differently is not known. */
#ifndef ANALYSIS_PARSER_DOUBTS_H
#define ANALYSIS_PARSER_DOUBTS_H

#include "analysis/types.pb-c.h"

#include <clang-c/Index.h>

/* Parses the request again, with further arguments. */
typedef void reparser(const Type__Request *request, char *const *more, size_t count, Type__Reply *reply);

/* Takes the type from each parameter of `reply`, which `unit` gave, that depends on such a macro. */
void doubts_raise(CXTranslationUnit unit, const Type__Request *request, reparser *reparse,
                  Type__Reply *reply);

#endif
