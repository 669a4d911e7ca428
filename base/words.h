/* Splits build options into words, as drivers do: at white space, but not inside double quotes. */
#ifndef BASE_WORDS_H
#define BASE_WORDS_H

#include <stddef.h>

struct words {
    struct word {
        char *raw;   /* as written */
        char *plain; /* without its quotes */
    } *items;
    size_t count;
};

/* False when out of memory; free the words either way. */
bool words_split(struct words *words, const char *options);
void words_free(struct words *words);

/* If the word at `*index` is `option`, with its value attached or in the next word, returns the word that
 * holds the value, sets `*skip` to the length of what precedes it there, and moves `*index` to that word. */
const struct word *words_value(const struct words *words, size_t *index, const char *option, size_t *skip);

/* The same for -I and its kin, returning the folder. */
const char *words_include_folder(const struct words *words, size_t *index);

/* The same for -include, returning the file. */
const char *words_forced_include(const struct words *words, size_t *index);

#endif
