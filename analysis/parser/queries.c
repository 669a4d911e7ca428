#include "analysis/parser/queries.h"

#include "base/must.h"

char *query_text(const char *keyword, const char *rest)
{
    return !strcmp(keyword, "else")    ? COPY("1")
           : text_ends(keyword, "def") ? FORMAT("%sdefined %s", text_ends(keyword, "ndef") ? "!" : "", rest)
                                       : COPY(rest);
}

/* Moves past `word`, if it is next, and the blanks after it. */
static bool take(const char **at, const char *word)
{
    bool found = text_starts(*at, word);
    *at += found ? strlen(word) : 0;
    *at += strspn(*at, " \t\n");
    return found;
}

/* Of `defined NAME` or its negation, returns the name for the caller to free; else null. */
static char *take_term(const char **at, bool *negated)
{
    *negated = take(at, "!");
    if (text_name_length(*at) != strlen("defined") || !take(at, "defined"))
        return nullptr;
    bool opened = take(at, "(");
    char *name = must(strndup(*at, text_name_length(*at)));
    if (take(at, name) && (!opened || take(at, ")")))
        return name;
    free(name);
    return nullptr;
}

char *query_guard(const char *query)
{
    bool negated = false;
    char *name = take_term(&query, &negated);
    if (negated && !*query)
        return name;
    free(name);
    return nullptr;
}

enum answer query_answer(struct macros *macros, const char *query)
{
    enum answer whole = take(&query, "1") ? ALWAYS : NEVER;
    for (bool negated, more = whole == NEVER && !take(&query, "0"); more; more = take(&query, "||")) {
        char *name = take_term(&query, &negated);
        if (!name)
            return MAYBE;
        enum answer term = macros_defined(macros, name);
        term = term == MAYBE || !negated ? term : term == NEVER ? ALWAYS : NEVER;
        whole = term > whole ? term : whole;
        free(name);
    }
    return *query ? MAYBE : whole;
}
