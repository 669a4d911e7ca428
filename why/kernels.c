#include "why/kernels.h"

#include <ctype.h>
#include <string.h>

static bool is_word_part(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

/* The end of what starts at `at`: a word, comment, literal or directive, or else one character. */
static char *token_end(char *at)
{
    char *end = at + 1;
    if (is_word_part(*at)) {
        while (is_word_part(*end))
            end++;
    } else if (*at == '/' && *end == '*') {
        end = strstr(at + 2, "*/");
        end = end ? end + 2 : at + strlen(at);
    } else if (*at == '#' || *at == '"' || *at == '\'' || (*at == '/' && *end == '/')) {
        char last = *at == '#' || *at == '/' ? '\n' : *at;
        while (*end && *end != last)
            end += *end != '\\' || !end[1] ? 1 : end[1] == '\r' && end[2] ? 3 : 2;
        end += *end != '\0';
    }
    return end;
}

static bool token_is(const char *at, const char *end, const char *word)
{
    return (size_t)(end - at) == strlen(word) && !memcmp(at, word, end - at);
}

static bool is_define(const char *at)
{
    return *at == '#' && !strncmp(at + 1 + strspn(at + 1, " \t"), "define", strlen("define"));
}

/* How a directive changes the depth of #if. An #else that belongs outside makes it negative. */
static int nesting(const char *directive, int depth)
{
    const char *name = directive + 1 + strspn(directive + 1, " \t");
    return !strncmp(name, "if", 2)                                             ? 1
           : !strncmp(name, "endif", 5) || (!depth && !strncmp(name, "el", 2)) ? -1
                                                                               : 0;
}

struct definition {
    char *name, *end; /* `end` is null unless it is a whole definition that can go */
    size_t name_length;
};

static struct definition read_definition(char *at)
{
    struct definition definition = {};
    int braces = 0, conditions = 0;
    bool after_void = false;
    for (char *end = nullptr; *at && conditions >= 0 && (braces || *at != ';'); at = end) {
        end = token_end(at);
        if (is_define(at))
            break;
        conditions += *at == '#' ? nesting(at, conditions) : 0;
        /* A name that a macro makes, as in NAME(x)(...), may be the kept one. */
        if (definition.name && !braces && *at == ')' && end[strspn(end, " \t")] == '(')
            break;
        if (after_void && !definition.name && is_word_part(*at))
            definition = (struct definition){at, nullptr, end - at};
        after_void |= token_is(at, end, "void");
        braces += (*at == '{') - (*at == '}');
        if (*at == '}' && braces <= 0) {
            definition.end = definition.name && !braces && !conditions ? end + (*end == '\n') : nullptr;
            break;
        }
    }
    return definition;
}

static bool is_named_elsewhere(const char *text, const struct definition *definition)
{
    size_t length = definition->name_length;
    const char *end = text + strlen(text);
    for (const char *at = text; (at = memmem(at, end - at, definition->name, length)); at += length)
        if (at != definition->name && (at == text || !is_word_part(at[-1])) && !is_word_part(at[length]))
            return true;
    return false;
}

size_t source_remove_kernels(char *text, const char *kept)
{
    size_t removed = 0;
    for (char *at = text, *end = nullptr; *at; at = end) {
        end = token_end(at);
        if (!token_is(at, end, "kernel") && !token_is(at, end, "__kernel"))
            continue;
        struct definition definition = read_definition(end);
        if (definition.end && !token_is(definition.name, definition.name + definition.name_length, kept) &&
            *definition.name != '_' && !is_named_elsewhere(text, &definition)) {
            end = memmove(at, definition.end, strlen(definition.end) + 1);
            removed++;
        }
    }
    return removed;
}

bool source_divides(const char *text)
{
    for (const char *at = text, *end = nullptr; *at; at = end) {
        end = is_define(at) ? at + 1 : token_end((char *)at);
        if ((*at == '/' || *at == '%') && end == at + 1 && !isdigit((unsigned char)end[strspn(end, "= \t")]))
            return true;
    }
    return false;
}
