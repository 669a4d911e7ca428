#include "viewer/terminal.h"

#include "base/must.h"

#include <inttypes.h>
#include <locale.h>
#include <stdarg.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

const char *transient(char *text)
{
    static char *ring[64];
    static size_t next;
    free(ring[next %= COUNT(ring)]);
    return ring[next++] = text;
}

/* The marks that reorder text could make a line read as something else. */
static bool is_harmless(wchar_t character)
{
    return iswprint(character) && !(character >= 0x202a && character <= 0x202e) &&
           !(character >= 0x2066 && character <= 0x2069);
}

/* With `kept` null, only what is not UTF-8 is replaced. */
static const char *clean(const char *text, const char *kept)
{
    static locale_t utf8;
    const char *at = text;
    while (*at >= ' ' && *at <= '~')
        at++;
    if (!*at)
        return text;
    locale_t before = uselocale(utf8 ? utf8 : (utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)));
    struct text_stream stream;
    FILE *out = text_begin(&stream);
    for (const char *end = text + strlen(text); text < end;) {
        wchar_t character = 0;
        size_t length = mbrtowc(&character, text, end - text, &(mbstate_t){});
        bool valid = length <= 4 && character <= 0x10ffff;
        if (kept && *kept && text[0] == '\r' && text[1] == '\n')
            text++;
        else if (valid && (!kept || is_harmless(character) || strchr(kept, *text)))
            text += fwrite(text, 1, length, out);
        else
            fprintf(out, kept ? "\\x%02x" : "\xef\xbf\xbd", (unsigned char)*text++);
    }
    uselocale(before);
    return transient(text_end(&stream));
}

const char *safe(const char *text)
{
    return clean(text, "");
}

const char *safe_lines(const char *text)
{
    return clean(text, "\n\t");
}

const char *valid_utf8(const char *text)
{
    return clean(text, nullptr);
}

const char *shell_word(const char *text)
{
    const char *plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-=./:,@%";
    if (*text && !text[strspn(text, plain)])
        return text;
    struct text_stream stream;
    FILE *out = text_begin(&stream);
    fputc('\'', out);
    for (const char *at = safe(text); *at; at++)
        fprintf(out, *at == '\'' ? "'\\''" : "%c", *at);
    fputc('\'', out);
    return transient(text_end(&stream));
}

static const char *scaled(double value, const char *const *units, size_t count)
{
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < count; unit++)
        value /= 1000;
    return transient(FORMAT("%.*f %s",
                            !unit || value >= 99.95 ? 0
                            : value >= 9.995        ? 1
                                                    : 2,
                            value, units[unit]));
}

const char *human_size(uint64_t bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    return scaled((double)bytes, units, COUNT(units));
}

const char *human_time(uint64_t nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    return scaled((double)nanoseconds, units, COUNT(units));
}

const char *human_count(uint64_t count)
{
    return transient(count < 1000 ? FORMAT("%" PRIu64, count)
                                  : FORMAT("%s,%03" PRIu64, human_count(count / 1000), count % 1000));
}

const char *counted(uint64_t count, const char *noun)
{
    return transient(FORMAT("%s %s%s", human_count(count), noun, count == 1 ? "" : "s"));
}

const char *human_sizes(const uint64_t *sizes, size_t count, const char *otherwise)
{
    static const char *const formats[] = {"%" PRIu64, "%" PRIu64 "x%" PRIu64,
                                          "%" PRIu64 "x%" PRIu64 "x%" PRIu64};
    return count && count <= 3 ? transient(FORMAT(formats[count - 1], sizes[0], count > 1 ? sizes[1] : 0,
                                                  count > 2 ? sizes[2] : 0))
                               : otherwise;
}

bool terminal_is_capable(int descriptor)
{
    const char *terminal = getenv("TERM");
    return isatty(descriptor) && !(terminal && !strcmp(terminal, "dumb"));
}

const char *color(enum color which)
{
    static const char *const codes[] = {"\033[0m",    "\033[1m",  "\033[2m",
                                        "\033[1;31m", "\033[32m", "\033[33m"};
    static int wanted = -1;
    if (wanted < 0) {
        const char *refusal = getenv("NO_COLOR");
        wanted = terminal_is_capable(STDOUT_FILENO) && !(refusal && *refusal);
    }
    return wanted ? codes[which] : "";
}

void print_indented(FILE *out, int indent, const char *text, size_t most)
{
    size_t lines = 0;
    for (text = safe_lines(text); *text; lines++) {
        size_t length = strcspn(text, "\n");
        if (lines < most)
            fprintf(out, "%*s%.*s\n", length ? indent : 0, "", (int)length, text);
        text += length + (text[length] != '\0');
    }
    if (lines > most)
        fprintf(out, "%*s... and %s\n", indent, "", counted(lines - most, "more line"));
}

void complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = must_format_list(format, arguments);
    va_end(arguments);
    char *line = FORMAT("clcap: %s\n", safe(text));
    progress_print_above(line);
    free(line);
    free(text);
}
