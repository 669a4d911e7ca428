/* A driver's compiler has macros of its own, which no query reveals. A source that mentions one is parsed
 * both ways, and a type that comes out differently is not known. */
#ifndef ANALYSIS_PARSER_DOUBTS_H
#define ANALYSIS_PARSER_DOUBTS_H

#include "analysis/types.pb-c.h"

#include <clang-c/Index.h>

struct doubt {
    const char *macro;
    const char *opposite; /* the option that makes it other than libclang has it */
};

/* The next after `last`, or the first, that the source mentions and its options leave open; or null. */
const struct doubt *doubts_next(const struct doubt *last, CXTranslationUnit unit,
                                const Type__Request *request);

/* Takes the type from each parameter that `other` has otherwise. */
void doubts_apply(const struct doubt *doubt, Type__Reply *reply, const Type__Reply *other);

#endif
