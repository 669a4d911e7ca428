#include "analysis/parser/conditions.h"

#include "analysis/parser/queries.h"
#include "base/directives.h"
#include "base/must.h"

/* From an #if to its #endif; or all of a header, which depends on what an #include of it does. */
struct chain {
    struct place start, inclusion;
    size_t end;
    char *tests; /* of all its branches; or the macros that give the header's name */
    bool has_else;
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

/* Whether a #define gives that macro, and no value of interest. */
static bool sets_guard(const char *guard, const char *rest)
{
    const char *body = rest + text_name_length(rest);
    body += strspn(body, " \t");
    return guard && text_name_length(rest) == strlen(guard) && text_starts(rest, guard) &&
           (*body == '\n' || !strcmp(body, "1\n"));
}

static bool names_header(const char *rest, const struct text *header)
{
    const char *name = basename(header->path);
    for (const char *at = rest; (at = strstr(at, name)); at++)
        if (at == rest || !text_name_length(at - 1))
            return true;
    return false;
}

/* Each header whose file name the directive has; or every one, if macros make up the name. */
static void note_inclusion(struct conditions *all, const char *rest, struct place place)
{
    const struct text *first = all->texts.items + 1, *end = all->texts.items + all->texts.count;
    bool literal = *rest == '"' || *rest == '<', named = literal;
    for (const struct text *text = first; text < end; text++)
        named |= names_header(rest, text);
    for (const struct text *text = first; text < end; text++)
        if (!named || names_header(rest, text))
            APPEND(all->chains, all->chain_count,
                   (struct chain){.start = {text, 0},
                                  .inclusion = place,
                                  .end = text->size,
                                  .tests = literal ? nullptr : COPY(rest),
                                  .has_else = true});
}

/* A chain whose #endif is yet to come. */
struct open_chain {
    size_t index;
    char *guard;
    bool guarded;
    bool dead, settled; /* no OpenCL compiler takes this branch; or any later one */
};

static void enter_branch(struct conditions *all, struct open_chain *open, const char *keyword,
                         const char *rest)
{
    char *query = query_text(keyword, rest);
    enum answer answer = open->settled ? NEVER : query_answer(all->macros, query);
    text_append(&all->chains[open->index].tests, ";", "%s", answer == MAYBE ? query : "");
    all->chains[open->index].has_else |= text_starts(keyword, "el");
    open->dead = answer == NEVER;
    open->settled |= answer == ALWAYS;
    free(open->guard);
    open->guard = text_starts(keyword, "if") ? query_guard(query) : nullptr;
    free(query);
}

static void scan_directives(struct conditions *all, const struct text *text)
{
    struct open_chain *open = nullptr;
    size_t depth = 0;
    struct directive directive;
    for (size_t position = 0; directive_next(text->bytes, text->size, &position, &directive);) {
        const char *keyword = directive.keyword;
        char *rest = text_plain(text, directive.offset, position);
        struct place here = {text, directive.offset};
        struct open_chain *inner = depth ? &open[depth - 1] : nullptr;
        bool dead = inner && inner->dead;
        if (text_starts(keyword, "if")) {
            APPEND(open, depth, (struct open_chain){.index = all->chain_count, .settled = dead});
            APPEND(all->chains, all->chain_count, (struct chain){.start = here, .end = text->size});
            enter_branch(all, &open[depth - 1], keyword, rest);
        } else if (inner && text_starts(keyword, "el")) {
            enter_branch(all, inner, keyword, rest);
        } else if (inner && !strcmp(keyword, "endif")) {
            all->chains[inner->index].end = directive.offset;
            if (inner->guard && inner->guarded)
                macros_note_guard(all->macros, inner->guard);
            free(open[--depth].guard);
        } else if (!dead && text_starts(keyword, "include")) {
            note_inclusion(all, directive.rest, here);
        } else if (!dead && (text_has_word("define undef", keyword) ||
                             (!strcmp(keyword, "pragma") && text_starts(rest, PACKING)))) {
            define(all, rest, here);
            if (inner && *keyword == 'd')
                inner->guarded |= sets_guard(inner->guard, rest);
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

const struct text *conditions_next_header(const struct conditions *all, struct place start, size_t end,
                                          size_t *position)
{
    while (*position < all->chain_count) {
        const struct chain *chain = &all->chains[(*position)++];
        if (chain->inclusion.text == start.text && chain->inclusion.offset >= start.offset &&
            chain->inclusion.offset <= end)
            return chain->start.text;
    }
    return nullptr;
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
