#include "analysis/lines.h"

#include "analysis/parse.h"
#include "analysis/sources.h"
#include "base/must.h"
#include "format/contents.h"

#include <ctype.h>

/* Follows `#line 12 "name"` and `# 12 "name"`. */
static bool follow_directive(const char *text, const char *wanted, uint32_t *number, bool *in_wanted)
{
    text += strspn(text, " \t");
    if (*text++ != '#')
        return false;
    text += strspn(text, " \t");
    text += text_starts(text, "line") ? strlen("line") : 0;
    text += strspn(text, " \t");
    if (!isdigit((unsigned char)*text))
        return false;
    char *end = nullptr;
    *number = (uint32_t)strtoul(text, &end, 10);
    const char *name = end + strspn(end, " \t");
    if (*name++ == '"') {
        char *own = must(strndup(name, strcspn(name, "\"")));
        *in_wanted = wanted && text_ends(wanted, own);
        free(own);
    }
    return true;
}

/* As strsep, for lines that end in LF, CR LF or CR. */
static char *next_line(char **rest)
{
    char *line = *rest, *end = line ? strpbrk(line, "\r\n") : nullptr;
    *rest = end ? end + 1 + (end[0] == '\r' && end[1] == '\n') : nullptr;
    if (end)
        *end = '\0';
    return line;
}

/* `named` says whether the text as a whole goes by the wanted name. */
static bool search_text(const struct reader *reader, uint64_t blob, bool named, const char *file,
                        uint32_t line, struct source_line *found)
{
    struct failure ignored;
    char *whole = contents_load(reader, blob, nullptr, &ignored), *rest = whole;
    if (whole && text_starts(whole, "\xef\xbb\xbf"))
        rest += strlen("\xef\xbb\xbf");
    uint32_t number = 1, actual = 1;
    for (char *text; !found->text && (text = next_line(&rest)); actual++) {
        if (follow_directive(text, file, &number, &named) || number++ != line || !named)
            continue;
        text += strspn(text, " \t");
        size_t length = strlen(text);
        while (length && isspace((unsigned char)text[length - 1]))
            length--;
        found->text = must(strndup(text, length));
        found->actual = actual;
    }
    free(whole);
    return found->text != nullptr;
}

static bool is_header(const Cap__Build *build, const Cap__Header *header, const char *file)
{
    if (header->embedded)
        return text_ends(file, header->path);
    char *own = path_resolve("/", header->path), *named = path_resolve(build->directory, file);
    /* An absolute name is inside the folder where the replay laid the headers out. */
    bool same = *file == '/' ? text_ends(named, own) : !strcmp(own, named);
    free(own);
    free(named);
    return same;
}

static struct source_line search_build(struct reader *reader, uint64_t number, const char *file,
                                       uint32_t line)
{
    struct failure ignored;
    const Cap__Build *build = reader_definition(reader, RECORD_BUILD, number, &ignored);
    struct source_line found = {.header = -1};
    for (size_t i = 0; file && !found.text && i < build->n_headers; i++) {
        const Cap__Header *header = build->headers[i];
        if (is_header(build, header, file) && search_text(reader, header->text, true, file, line, &found)) {
            found.header = (int)i;
            found.file = header->embedded ? COPY(header->path) : path_resolve("/", header->path);
        }
    }
    if (!found.text)
        search_text(reader, build->code, !file, file, line, &found);
    found.build = found.text ? number : 0;
    return found;
}

struct source_line line_find(struct reader *reader, uint64_t build, const char *file, uint32_t line,
                             const char *hint)
{
    size_t count = 0;
    uint64_t *builds = source_builds(reader, build, &count);
    struct source_line best = {.header = -1};
    for (size_t i = 0; i < count; i++) {
        struct source_line found = search_build(reader, builds[i], file, line);
        bool better = found.text && (!best.text || (hint && *found.text && text_starts(hint, found.text)));
        source_line_free(better ? &best : &found);
        best = better ? found : best;
    }
    free(builds);
    if (file && !best.file)
        best.file = COPY(file);
    return best;
}

void source_line_free(struct source_line *line)
{
    free(line->file);
    free(line->text);
    *line = (struct source_line){.header = -1};
}
