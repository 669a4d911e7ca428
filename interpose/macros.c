#include "interpose/macros.h"

#include "base/directives.h"
#include "base/text.h"
#include "format/array.h"
#include "format/table.h"

#include <ctype.h>

enum { MOST_STATES = 4096, MOST_PARAMETERS = 16 };

struct macro {
    char **definitions; /* each without the name: "(a, b) body" or " body" */
    size_t count;
    UT_hash_handle hh;
    char name[];
};

struct slice {
    const char *start;
    size_t length;
};

/* Text under construction. Past its limit it is marked, and thrown away. */
struct draft {
    char text[DIRECTIVE_LIMIT];
    size_t length;
    bool overflowed;
};

struct state {
    UT_hash_handle hh;
    char text[];
};

/* A name or number, a string literal, or one character. */
static size_t token_length(const char *text)
{
    const char *close = *text == '"' ? strchr(text + 1, '"') : nullptr;
    size_t length = close ? (size_t)(close + 1 - text) : text_name_length(text);
    return length ? length : 1;
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t");
}

bool macros_define(struct macros *macros, const char *definition)
{
    size_t length = text_name_length(definition);
    struct macro *macro = nullptr;
    HASH_FIND(hh, macros->table, definition, length, macro);
    if (!macro) {
        if (!(macro = calloc(1, sizeof *macro + length + 1)))
            return false;
        memcpy(macro->name, definition, length);
        HASH_ADD(hh, macros->table, name, length, macro);
        if (!TABLE_ADDED(macro)) {
            free(macro);
            return false;
        }
    }
    char *rest = strdup(definition + length);
    if (rest && ARRAY_ADD(macro->definitions, macro->count, rest))
        return true;
    free(rest);
    return false;
}

void macros_free(struct macros *macros)
{
    for (struct macro *macro = macros->table; macro; macro = macro->hh.next) {
        for (size_t i = 0; i < macro->count; i++)
            free(macro->definitions[i]);
        free(macro->definitions);
    }
    TABLE_FREE(macros->table);
}

static void append(struct draft *draft, const char *text, size_t length)
{
    if ((draft->overflowed |= draft->length + length >= sizeof draft->text))
        return;
    memcpy(draft->text + draft->length, text, length);
    draft->text[draft->length += length] = '\0';
}

/* Splits "(a, f(b, c))" at its outer commas. Returns what follows it, or null if it is malformed. */
static const char *split_list(const char *text, struct slice *items, size_t *count)
{
    *count = 0;
    const char *start = text + 1;
    for (int depth = 0; *text && *count < MOST_PARAMETERS; text += token_length(text)) {
        depth += (*text == '(') - (*text == ')');
        if (depth && !(depth == 1 && *text == ','))
            continue;
        struct slice item = {skip_spaces(start), 0};
        for (item.length = text - item.start;
             item.length && isspace((unsigned char)item.start[item.length - 1]);)
            item.length--;
        items[(*count)++] = item;
        start = text + 1;
        if (!depth)
            return start;
    }
    return nullptr;
}

struct bindings {
    struct slice names[MOST_PARAMETERS], values[MOST_PARAMETERS];
    size_t count;
};

static struct slice bound_value(const struct bindings *bindings, struct slice token)
{
    for (size_t i = 0; i < bindings->count; i++) {
        struct slice name = bindings->names[i];
        if (name.length == strlen("...") && *name.start == '.')
            name = (struct slice){"__VA_ARGS__", strlen("__VA_ARGS__")};
        if (name.length == token.length && !memcmp(name.start, token.start, token.length))
            return bindings->values[i];
    }
    return token;
}

static void substitute(struct draft *draft, const char *body, const struct bindings *bindings)
{
    for (body = skip_spaces(body); *body;) {
        const char *next = skip_spaces(body);
        if (next[0] == '#' && next[1] == '#') {
            body = skip_spaces(next + 2);
            continue;
        }
        bool quoted = *body == '#' && bindings->count && *skip_spaces(body + 1);
        if (quoted)
            body = skip_spaces(body + 1);
        struct slice token = {body, token_length(body)}, value = bound_value(bindings, token);
        append(draft, "\"", quoted);
        append(draft, value.start, value.length);
        append(draft, "\"", quoted);
        body += token.length;
    }
}

/* Expands the name at `at` in `text` by one definition. */
static bool expand_once(const char *text, const char *at, const char *definition, struct draft *draft)
{
    struct bindings bindings = {.count = 0};
    const char *after = at + text_name_length(at);
    size_t given = 0;
    if (*definition == '(' &&
        (*skip_spaces(after) != '(' ||
         !(definition = split_list(definition, bindings.names, &bindings.count)) ||
         !(after = split_list(skip_spaces(after), bindings.values, &given)) || given != bindings.count))
        return false;
    draft->length = 0;
    draft->overflowed = false;
    append(draft, text, at - text);
    substitute(draft, definition, &bindings);
    append(draft, after, strlen(after));
    return !draft->overflowed;
}

static bool add_state(struct state **states, const char *text)
{
    size_t length = strlen(text = skip_spaces(text));
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    struct state *state = nullptr;
    HASH_FIND(hh, *states, text, length, state);
    if (state || HASH_COUNT(*states) >= MOST_STATES)
        return true;
    if (!(state = calloc(1, sizeof *state + length + 1)))
        return false;
    memcpy(state->text, text, length);
    HASH_ADD(hh, *states, text, length, state);
    if (TABLE_ADDED(state))
        return true;
    free(state);
    return false;
}

static bool add_successors(const struct macros *macros, const char *text, struct state **states)
{
    struct draft draft;
    for (const char *at = text; *at; at += token_length(at)) {
        struct macro *macro = nullptr;
        size_t length = text_name_length(at);
        if (length)
            HASH_FIND(hh, macros->table, at, length, macro);
        for (size_t i = 0; macro && i < macro->count; i++)
            if (expand_once(text, at, macro->definitions[i], &draft) && !add_state(states, draft.text))
                return false;
    }
    return true;
}

bool macros_expand(const struct macros *macros, const char *text,
                   bool (*found)(void *context, const char *name), void *context)
{
    struct state *states = nullptr;
    bool whole = add_state(&states, text);
    for (const struct state *state = states; whole && state; state = state->hh.next) {
        const char *close = *state->text ? strchr(state->text + 1, *state->text == '<' ? '>' : '"') : nullptr;
        if (close && !close[1] && strchr("\"<", *state->text)) {
            char *name = strndup(state->text + 1, close - state->text - 1);
            whole = name && found(context, name);
            free(name);
        }
        whole = whole && add_successors(macros, state->text, &states);
    }
    TABLE_FREE(states);
    return whole;
}
