/* The source and every saved header of a build, whether or not a parse includes it. */
#ifndef ANALYSIS_PARSER_TEXTS_H
#define ANALYSIS_PARSER_TEXTS_H

#include "analysis/types.pb-c.h"

struct text {
    char *path; /* absolute */
    char *bytes;
    size_t size;
};

/* Never freed: the parser ends after one answer. */
struct texts {
    const char *directory;
    struct text *items; /* the source is the first */
    size_t count;
    struct name **names; /* counted when first asked for */
};

struct texts texts_read(const Type__Request *request);

/* By a name as the compiler reaches it; null for one of clang's own headers. */
const struct text *texts_find(const struct texts *texts, const char *name);

/* How often a name is written in them all, outside comments. */
size_t texts_count_name(const struct texts *texts, const char *name);

/* The bytes from `start` to `end`, with continued lines joined and comments gone. For the caller to free. */
char *text_plain(const struct text *text, size_t start, size_t end);

#endif
