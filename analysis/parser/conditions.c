#include "analysis/parser/conditions.h"

#include "base/directives.h"
#include "base/must.h"

/* From an #if to its #endif; or all of a header, which depends on what an #include of it does. */
struct chain {
    struct place start, inclusion;
    size_t end;
    char *tests; /* of all its branches; or the macros that give the header's name */
    bool has_else;
    char *guard; /* the macro, if all that the #if asks is that one be undefined */
    causes causes;
};

struct definition {
    struct macro *macro;
    struct place place;
};

static void define(struct conditions *all, const char *rest, struct place place)
{
    APPEND(all->definitions, all->definition_count,
           (struct definition){macros_define(all->macros, rest), place});
}

static void note_test(struct chain *chain, const char *keyword, const char *rest)
{
    text_append(&chain->tests, ";", "%s%s", text_ends(keyword, "def") ? "defined " : "", rest);
}

static char *guard_of(const char *keyword, const char *rest)
{
    const char *query = strstr(rest, "defined");
    if (*rest == '!' && query && !strpbrk(rest, "&|"))
        rest = query + strlen("defined") + strspn(query + strlen("defined"), " \t(");
    else if (strcmp(keyword, "ifndef") != 0)
        return nullptr;
    return must(strndup(rest, text_name_length(rest)));
}

/* Whether a #define gives the macro that its chain tests, and no value of interest. */
static bool sets_guard(const struct chain *chain, const char *rest)
{
    const char *body = rest + text_name_length(rest);
    body += strspn(body, " \t");
    return chain->guard && text_name_length(rest) == strlen(chain->guard) &&
           text_starts(rest, chain->guard) && (*body == '\n' || !strcmp(body, "1\n"));
}

/* Each header whose file name the directive has; or every one, if macros make up the name. */
static void note_inclusion(struct conditions *all, const char *rest, struct place place)
{
    const struct text *first = all->texts.items + 1, *end = all->texts.items + all->texts.count;
    bool literal = *rest == '"' || *rest == '<', named = literal;
    for (const struct text *text = first; text < end; text++)
        named |= strstr(rest, basename(text->path)) != nullptr;
    for (const struct text *text = first; text < end; text++)
        if (!named || strstr(rest, basename(text->path)))
            APPEND(all->chains, all->chain_count,
                   (struct chain){.start = {text, 0},
                                  .inclusion = place,
                                  .end = text->size,
                                  .tests = literal ? nullptr : COPY(rest),
                                  .has_else = true});
}

static void scan_directives(struct conditions *all, const struct text *text)
{
    struct open_chain {
        size_t index;
        bool guards;
    } *open = nullptr;
    size_t depth = 0;
    struct directive directive;
    for (size_t position = 0; directive_next(text->bytes, text->size, &position, &directive);) {
        const char *keyword = directive.keyword;
        char *rest = text_plain(text, directive.offset, position);
        struct place here = {text, directive.offset};
        struct chain *inner = depth ? &all->chains[open[depth - 1].index] : nullptr;
        if (text_has_word("define undef", keyword) ||
            (!strcmp(keyword, "pragma") && text_starts(rest, PACKING))) {
            define(all, rest, here);
            if (inner && *keyword == 'd')
                open[depth - 1].guards |= sets_guard(inner, rest);
        } else if (text_starts(keyword, "include")) {
            note_inclusion(all, directive.rest, here);
        } else if (text_starts(keyword, "if")) {
            APPEND(open, depth, (struct open_chain){all->chain_count, false});
            APPEND(all->chains, all->chain_count,
                   (struct chain){.start = here, .end = text->size, .guard = guard_of(keyword, rest)});
            note_test(&all->chains[all->chain_count - 1], keyword, rest);
        } else if (inner && text_starts(keyword, "el")) {
            inner->has_else = true;
            note_test(inner, keyword, rest);
        } else if (inner && !strcmp(keyword, "endif")) {
            inner->end = directive.offset;
            if (open[--depth].guards && !inner->has_else)
                macros_note_guard(all->macros, inner->guard);
        }
        free(rest);
    }
    free(open);
}

/* Takes each line that may expand to _Pragma("pack...") for a #pragma pack. */
static void note_packing(struct conditions *all, struct place place, size_t end)
{
    char *plain = text_plain(place.text, place.offset, end), *rest = plain;
    for (char *line; (line = strsep(&rest, "\n"));) {
        macros_use(all->macros, line);
        if (!macros_met(all->macros, "_Pragma") || !macros_met(all->macros, PACKING))
            continue;
        char *pragma = FORMAT(PACKING " %s", line);
        define(all, pragma, place);
        free(pragma);
    }
    free(plain);
}

static void scan_pragma_operators(struct conditions *all, const struct text *text)
{
    struct directive directive;
    size_t start = 0;
    for (size_t position = 0; directive_next(text->bytes, text->size, &position, &directive);
         start = position)
        note_packing(all, (struct place){text, start}, directive.offset);
    note_packing(all, (struct place){text, start}, text->size);
}

static bool overlaps(const struct chain *chain, struct place start, size_t end)
{
    return chain->start.text == start.text && chain->start.offset <= end && start.offset <= chain->end;
}

causes conditions_between(const struct conditions *all, struct place start, size_t end, struct place built)
{
    causes found = 0;
    for (size_t i = 0; i < all->varying_count; i++) {
        const struct chain *chain = all->varying[i];
        if (overlaps(chain, start, end) && (chain->has_else || !overlaps(chain, built, built.offset)))
            found |= chain->causes;
    }
    return found;
}

static causes causes_at(const struct conditions *all, struct place place)
{
    return conditions_between(all, place, place.offset, (struct place){});
}

/* Returns whether some chain or macro gained a cause, which may give another one. */
static bool spread(struct conditions *all)
{
    bool gained = false;
    for (size_t i = 0; i < all->chain_count; i++) {
        struct chain *chain = &all->chains[i];
        causes found = !chain->inclusion.text
                           ? macros_test(all->macros, chain->tests)
                           : causes_at(all, chain->inclusion) |
                                 (chain->tests ? macros_use(all->macros, chain->tests) : 0);
        if (found && !chain->causes)
            APPEND(all->varying, all->varying_count, chain);
        gained |= found != chain->causes;
        chain->causes = found;
    }
    for (size_t i = 0; i < all->definition_count; i++)
        gained |= macro_add_causes(all->definitions[i].macro, causes_at(all, all->definitions[i].place));
    return gained;
}

void conditions_find(struct conditions *all, const Type__Request *request)
{
    *all = (struct conditions){.texts = texts_read(request), .macros = macros_create(request)};
    bool has_operator = false, has_packing = false;
    for (const struct text *text = all->texts.items; text < all->texts.items + all->texts.count; text++) {
        scan_directives(all, text);
        has_operator |= strstr(text->bytes, "_Pragma") != nullptr;
        has_packing |= strstr(text->bytes, PACKING) != nullptr;
    }
    for (size_t i = 0; has_operator && has_packing && i < all->texts.count; i++)
        scan_pragma_operators(all, &all->texts.items[i]);
    while (spread(all))
        continue;
}
