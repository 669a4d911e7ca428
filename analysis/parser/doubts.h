/* A driver's compiler has macros of its own, which no query reveals. A source whose types may depend on some
 * is parsed each way, and a type that comes out differently is not known. */
#ifndef ANALYSIS_PARSER_DOUBTS_H
#define ANALYSIS_PARSER_DOUBTS_H

#include "analysis/parser/conditions.h"

/* Parses the request again, with further arguments. It gives what kernels it can, also after an error. */
typedef void reparser(const Type__Request *request, const struct conditions *conditions, char *const *more,
                      size_t count, Type__Reply *reply);

/* Takes the type from each parameter of `reply` that its `causes` can change. */
void doubts_raise(const struct conditions *conditions, const Type__Request *request, reparser *reparse,
                  Type__Reply *reply);

#endif
