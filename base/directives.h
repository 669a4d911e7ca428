/* Finds the preprocessor directives in a source text, without evaluating any. */
#ifndef BASE_DIRECTIVES_H
#define BASE_DIRECTIVES_H

#include <stddef.h>

enum { DIRECTIVE_LIMIT = 2048 };

struct directive {
    char keyword[16];
    char rest[DIRECTIVE_LIMIT]; /* trimmed, with continued lines joined and comments gone; cut at the limit */
    size_t offset, length;      /* of `rest` in the text */
};

/* Finds the next directive from `*position`, which starts at 0. The text has a NUL after its `size` bytes. */
bool directive_next(const char *text, size_t size, size_t *position, struct directive *directive);

/* Copies a stretch of such a text with continued lines joined and comments gone. `plain` has room for `size`
 * bytes, a last newline and a NUL. */
void directives_plain_text(const char *text, size_t size, char *plain);

/* How far it is to the first of `stops` that is in no comment or parentheses; at most `size`. */
size_t directives_span(const char *text, size_t size, const char *stops);

#endif
