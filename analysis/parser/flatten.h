/* From libclang's types to clcap's. Nothing is freed: the parser answers once and ends. */
#ifndef ANALYSIS_PARSER_FLATTEN_H
#define ANALYSIS_PARSER_FLATTEN_H

#include "analysis/types.pb-c.h"

#include <clang-c/Index.h>

/* Null for a type with no bytes of its own: void, an image, a sampler, or one that is incomplete. */
Type__Type *flatten_type(CXType type);

char *take_string(CXString string);

/* Rewrites a type's spelling in place as people write it; with `bare`, without its qualifiers. */
char *tidy_spelling(char *spelling, bool bare);

#endif
