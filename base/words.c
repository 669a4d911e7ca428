#include "base/words.h"

#include "base/text.h"
#include "format/array.h"

#include <ctype.h>

static const char *word_end(const char *at)
{
    for (bool quoted = false; *at && (quoted || !isspace((unsigned char)*at)); at++)
        if (*at == '\\' && (at[1] == '"' || at[1] == ' '))
            at++;
        else if (*at == '"')
            quoted = !quoted;
    return at;
}

static char *unquote(const char *raw)
{
    char *plain = strdup(raw), *out = plain;
    for (; plain && *raw; raw++)
        if (*raw == '\\' && (raw[1] == '"' || raw[1] == ' '))
            *out++ = *++raw;
        else if (*raw != '"')
            *out++ = *raw;
    if (plain)
        *out = '\0';
    return plain;
}

bool words_split(struct words *words, const char *options)
{
    *words = (struct words){};
    for (const char *end; *(options += strspn(options, " \t\r\n\v\f")); options = end) {
        end = word_end(options);
        struct word word = {strndup(options, end - options), nullptr};
        if (!word.raw || !(word.plain = unquote(word.raw)) || !ARRAY_ADD(words->items, words->count, word)) {
            free(word.raw);
            free(word.plain);
            return false;
        }
    }
    return true;
}

void words_free(struct words *words)
{
    for (size_t i = 0; i < words->count; i++) {
        free(words->items[i].raw);
        free(words->items[i].plain);
    }
    free(words->items);
    *words = (struct words){};
}

const struct word *words_value(const struct words *words, size_t *index, const char *option, size_t *skip)
{
    const struct word *word = &words->items[*index];
    if (!text_starts(word->plain, option))
        return nullptr;
    *skip = strlen(option);
    if (word->plain[*skip])
        return word;
    *skip = 0;
    return *index + 1 < words->count ? &words->items[++*index] : nullptr;
}

const char *words_include_folder(const struct words *words, size_t *index)
{
    static const char *const options[] = {"-I", "-isystem", "-iquote", "-idirafter"};
    size_t skip = 0;
    for (size_t i = 0; i < COUNT(options); i++) {
        const struct word *word = words_value(words, index, options[i], &skip);
        if (word)
            return word->plain + skip;
    }
    return nullptr;
}

const char *words_forced_include(const struct words *words, size_t *index)
{
    bool found = !strcmp(words->items[*index].plain, "-include") && *index + 1 < words->count;
    return found ? words->items[++*index].plain : nullptr;
}
