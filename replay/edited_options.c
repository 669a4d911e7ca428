#include "replay/edited_options.h"

#include "analysis/options.h"
#include "base/must.h"

/* The name of the macro that word `index` defines or undefines, for the caller to free; or null. */
static char *macro_at(const struct words *words, size_t index)
{
    size_t skip = 0;
    const struct word *word = words_value(words, &index, "-D", &skip);
    word = word ? word : words_value(words, &index, "-U", &skip);
    return word ? must(strndup(word->plain + skip, strcspn(word->plain + skip, "=("))) : nullptr;
}

static bool is_overridden(const struct words *recorded, size_t index, const struct words *given)
{
    char *name = macro_at(recorded, index);
    bool found = false;
    for (size_t i = 0; !found && i < given->count; i++) {
        char *other = macro_at(given, i);
        found = name ? other && !strcmp(name, other)
                     : text_starts(recorded->items[index].plain, "-cl-std=") &&
                           text_starts(given->items[i].plain, "-cl-std=");
        free(other);
    }
    free(name);
    return found;
}

char *options_merge(const char *recorded_text, const char *given_text)
{
    struct words recorded, given;
    char *merged = COPY("");
    if (!words_split(&recorded, recorded_text) || !words_split(&given, given_text))
        must_die();
    for (size_t i = 0, first = 0; i < recorded.count; first = ++i) {
        bool stays =
            option_classify(&recorded, &i) <= OPTION_LANGUAGE && !is_overridden(&recorded, first, &given);
        for (; stays && first <= i; first++)
            text_append(&merged, " ", "%s", recorded.items[first].raw);
    }
    if (*given_text)
        text_append(&merged, " ", "%s", given_text);
    words_free(&recorded);
    words_free(&given);
    return merged;
}

bool options_check(const char *options, struct failure *why)
{
    char *unknown = nullptr;
    free(options_without(options, 1U << OPTION_UNSAFE, &unknown));
    bool known = !unknown || FAIL(why, "--options: '%s' is not a build option that clcap passes on", unknown);
    free(unknown);
    return known;
}
