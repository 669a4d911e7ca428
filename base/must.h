/* Allocation for the tools, which end with status 2 when memory runs out. The library must not use these. */
#ifndef BASE_MUST_H
#define BASE_MUST_H

#include "base/text.h"
#include "format/array.h"

#include <stdarg.h>
#include <stdio.h>

enum exit_status { EXIT_WELL, EXIT_FOUND, EXIT_TROUBLE };

[[noreturn]]
void must_die(void);

static inline void *must(void *pointer)
{
    if (!pointer)
        must_die();
    return pointer;
}

/* Zeroed. */
#define NEW_ARRAY(type, count) ((type *)must(calloc((size_t)(count) + 1, sizeof(type))))
#define NEW(type) ((type *)must(calloc(1, sizeof(type))))
#define APPEND(items, count, ...) (ARRAY_ADD(items, count, __VA_ARGS__) ? (void)0 : must_die())
#define FORMAT(...) ((char *)must(text_format(__VA_ARGS__)))
#define COPY(text) ((char *)must(strdup(text)))

[[gnu::format(printf, 1, 0)]]
char *must_format_list(const char *format, va_list arguments);

/* Text that is built with stdio. It must not move between text_begin and text_end. */
struct text_stream {
    FILE *file;
    char *text;
    size_t size;
};

FILE *text_begin(struct text_stream *stream);

/* Returns the text, for the caller to free. */
char *text_end(struct text_stream *stream);

/* Adds to a text that came from malloc, or is null, with `separator` between. */
[[gnu::format(printf, 3, 4)]]
void text_append(char **text, const char *separator, const char *format, ...);

/* A copy of a protobuf-c message, to record_free; null for null. */
void *message_copy(const void *message);

/* Replaces a string field of a message that record_free will free. Takes over `text`. */
void message_set_text(char **field, char *text);

#endif
