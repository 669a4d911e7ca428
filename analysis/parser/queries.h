/* Reads the #if lines that only ask whether macros are defined. */
#ifndef ANALYSIS_PARSER_QUERIES_H
#define ANALYSIS_PARSER_QUERIES_H

#include "analysis/parser/macros.h"

/* What an #if, #elif or #else asks, as an expression. For the caller to free. */
char *query_text(const char *keyword, const char *rest);

/* The macro, if all that it asks is that one be undefined; else null. For the caller to free. */
char *query_guard(const char *query);

/* As every OpenCL compiler answers it, which settles the branches for a host or for another language. */
enum answer query_answer(struct macros *macros, const char *query);

#endif
