#include "analysis/options.h"

#include "base/must.h"

#include <ctype.h>
#include <fnmatch.h>

bool option_hides_another(const char *raw)
{
    size_t quotes = 0;
    for (const char *at = raw; *at; at++) {
        quotes += *at == '"';
        if (!strchr(" \t\r\n\v\f", *at))
            continue;
        const char *word = at + 1 + strspn(at + 1, "\"'\\");
        if (*word == '@' || (*word == '-' && word[1] && strchr("-XfmoIsiBLWMdx", word[1]) &&
                             (word[2] >= 'a' || word[2] == ' ' || word[2] == '/' || word[2] == '.')))
            return true;
        if (*word == '-' && (word[1] == '-' || islower((unsigned char)word[1])) &&
            islower((unsigned char)word[2]))
            return true;
    }
    return quotes % 2;
}

enum option_class option_classify(const struct words *words, size_t *index)
{
    static const struct {
        const char *pattern;
        enum option_class class;
    } known[] = {
        {"-cl-std=+([A-Za-z0-9.+])", OPTION_LANGUAGE},
        {"-cl-@(mad-enable|no-signed-zeros|unsafe-math-optimizations|finite-math-only|fast-relaxed-math|"
         "denorms-are-zero)",
         OPTION_MATH},
        {"-cl-@(single-precision-constant|opt-disable|kernel-arg-info)", OPTION_STANDARD},
        {"-@(w|Werror|create-library|enable-link-options)", OPTION_STANDARD},
        {"-@(cl|nv|ze)-+([A-Za-z0-9-])?(=+([0-9]))", OPTION_VENDOR},
        {"-@(g|O[0-9s]|W+([a-z-])|f?(no-)bin-+([a-z])|ffp-contract=+([a-z])|f?(no-)unroll-loops|spir-std=1."
         "2)",
         OPTION_VENDOR},
    };
    size_t skip = 0;
    const struct word *macro = nullptr;
    if (words_include_folder(words, index) || words_forced_include(words, index))
        return OPTION_PATH;
    if ((macro = words_value(words, index, "-D", &skip)) || (macro = words_value(words, index, "-U", &skip)))
        return option_hides_another(macro->raw) || strchr("@-", macro->plain[skip]) ? OPTION_UNSAFE
                                                                                    : OPTION_MACRO;
    const char *word = words->items[*index].plain,
               *value = *index + 1 < words->count ? words->items[*index + 1].plain : "";
    if ((!strcmp(word, "-x") && !fnmatch("@(spir|cl|clc++)", value, FNM_EXTMATCH)) ||
        (text_starts(word, "-cl-nv-") && !fnmatch("+([0-9])", value, FNM_EXTMATCH))) {
        ++*index;
        return OPTION_VENDOR;
    }
    for (size_t i = 0; i < COUNT(known); i++)
        if (!fnmatch(known[i].pattern, word, FNM_EXTMATCH))
            return known[i].class;
    return OPTION_UNSAFE;
}

char *options_without(const char *options, unsigned classes, char **removed)
{
    struct words words;
    if (!words_split(&words, options))
        must_die();
    char *kept = COPY("");
    for (size_t i = 0, first = 0; i < words.count; first = ++i) {
        char **list = classes & 1U << option_classify(&words, &i) ? removed : &kept;
        for (; list && first <= i; first++)
            text_append(list, " ", "%s", words.items[first].raw);
    }
    words_free(&words);
    return kept;
}
