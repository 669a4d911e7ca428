/* Small jobs on strings. Functions that allocate return null when out of memory. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "format/failure.h"

#include <stddef.h>
#include <stdint.h>

[[gnu::format(printf, 1, 2)]]
char *text_format(const char *format, ...);

bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);

/* How many letters, digits and underscores it starts with. */
size_t text_name_length(const char *text);

/* Whether a list of words that spaces separate holds `word`. */
bool text_has_word(const char *list, const char *word);

/* The whole of a regular file of at most `limit` bytes, with a NUL after it. Sets errno on failure. */
char *text_read_file(const char *path, size_t limit, size_t *size);

/* A whole number above 0. */
bool parse_count(const char *text, uint64_t *count, struct failure *why);

/* Bytes: "500000", "1.5G", "200MB", "64 KiB". K, M, G and T are powers of 1000; Ki, Mi, ... of 1024. */
bool parse_size(const char *text, uint64_t *bytes, struct failure *why);

/* A time above 0: "2", "0.5", "250ms", "10m", "1h". Without a unit it is seconds. */
bool parse_duration(const char *text, uint64_t *nanoseconds, struct failure *why);

/* strtod with a decimal point, whatever locale the process has set. */
double parse_real(const char *text, char **end);

#endif
