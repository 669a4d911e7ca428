#include "base/directives.h"

#include <ctype.h>
#include <string.h>

struct cursor {
    const char *at, *end;
};

static bool is_trigraph(const char *at, char last)
{
    return at[0] == '?' && at[1] == '?' && at[2] == last;
}

static void skip_continuations(struct cursor *cursor)
{
    while (cursor->at < cursor->end && (*cursor->at == '\\' || is_trigraph(cursor->at, '/'))) {
        const char *after = cursor->at + (*cursor->at == '\\' ? 1 : 3);
        after += strspn(after, " \t\v\f");
        if (*after != '\n' && *after != '\r')
            return;
        cursor->at = after + 1 + (after[0] == '\r' && after[1] == '\n');
    }
}

/* The next character, or a newline at the end. */
static char peek(struct cursor *cursor)
{
    skip_continuations(cursor);
    return cursor->at < cursor->end && *cursor->at != '\r' ? *cursor->at : (char)'\n';
}

/* Moves past `word` if it is next. */
static bool take(struct cursor *cursor, const char *word)
{
    struct cursor ahead = *cursor;
    for (; *word; word++, ahead.at++)
        if (peek(&ahead) != *word)
            return false;
    *cursor = ahead;
    return true;
}

static bool skip_comment(struct cursor *cursor)
{
    if (peek(cursor) != '/')
        return false;
    if (take(cursor, "/*")) {
        for (const char *star; (star = memchr(cursor->at, '*', cursor->end - cursor->at)); cursor->at++) {
            cursor->at = star;
            if (take(cursor, "*/"))
                return true;
        }
        cursor->at = cursor->end;
        return true;
    }
    if (!take(cursor, "//"))
        return false;
    while (peek(cursor) != '\n')
        cursor->at++;
    return true;
}

static void skip_blanks(struct cursor *cursor)
{
    for (char next; (next = peek(cursor)) != '\n';)
        if (isspace((unsigned char)next))
            cursor->at++;
        else if (!skip_comment(cursor))
            return;
}

/* As much of a line as fits in `room`, without the blanks at its end. */
struct line {
    char *text;
    size_t room, length;
    const char *end; /* of what was kept, in the source */
};

/* Moves past the end of the logical line. */
static void read_line(struct cursor *cursor, bool bracketed, struct line *line)
{
    size_t length = 0;
    char closer = '\0';
    for (char next, previous = '\0'; (next = peek(cursor)) != '\n';) {
        if (!closer && skip_comment(cursor))
            next = ' ';
        else
            cursor->at++;
        if (closer && next == closer && previous != '\\')
            closer = '\0';
        else if (!closer && (next == '"' || next == '\'' || (next == '<' && bracketed)))
            closer = (char)(next == '<' ? '>' : next);
        previous = (char)(previous == '\\' ? '\0' : next);
        if (length < line->room) {
            line->text[length++] = next;
            if (!isspace((unsigned char)next)) {
                line->length = length;
                line->end = cursor->at;
            }
        }
    }
    cursor->at += cursor->at < cursor->end;
}

bool directive_next(const char *text, size_t size, size_t *position, struct directive *directive)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    struct cursor cursor = {text + *position, text + size};
    if (!*position && !strncmp(text, byte_order_mark, strlen(byte_order_mark)))
        cursor.at += strlen(byte_order_mark);
    bool found = false;
    while (!found && cursor.at < cursor.end) {
        skip_blanks(&cursor);
        if ((found = take(&cursor, "#") || take(&cursor, "%:") || take(&cursor, "?\?="))) {
            skip_blanks(&cursor);
            size_t length = 0;
            while (length + 1 < sizeof directive->keyword &&
                   (isalpha((unsigned char)peek(&cursor)) || peek(&cursor) == '_'))
                directive->keyword[length++] = *cursor.at++;
            directive->keyword[length] = '\0';
            skip_blanks(&cursor);
            directive->offset = cursor.at - text;
        }
        struct line line = {directive->rest, found ? sizeof directive->rest - 1 : 0, 0, cursor.at};
        read_line(&cursor,
                  found && !strncmp(directive->keyword, "include", strlen("include")) && peek(&cursor) == '<',
                  &line);
        if (found) {
            directive->rest[line.length] = '\0';
            directive->length = line.end - text - directive->offset;
        }
    }
    *position = cursor.at - text;
    return found;
}

void directives_plain_text(const char *text, size_t size, char *plain)
{
    for (struct cursor cursor = {text, text + size}; cursor.at < cursor.end;) {
        struct line line = {plain, size, 0, nullptr};
        read_line(&cursor, false, &line);
        plain += line.length;
        *plain++ = '\n';
    }
    *plain = '\0';
}

size_t directives_span(const char *text, size_t size, const char *stops)
{
    struct cursor cursor = {text, text + size};
    for (size_t depth = 0; cursor.at < cursor.end;) {
        char next = peek(&cursor);
        if (!depth && strchr(stops, next))
            break;
        depth += next == '(';
        depth -= next == ')' && depth;
        if (!skip_comment(&cursor))
            cursor.at += cursor.at < cursor.end;
    }
    return cursor.at - text;
}
