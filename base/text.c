#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *text_format(const char *format, ...)
{
    char *text = nullptr;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length < 0 ? nullptr : text;
}

bool text_starts(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

bool text_ends(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && !strcmp(text + length - tail, suffix);
}

size_t text_name_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

bool text_has_word(const char *list, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = list; length && (at = strstr(at, word)); at += length)
        if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}

char *text_read_file(const char *path, size_t limit, size_t *size)
{
    struct stat status;
    if (stat(path, &status))
        return nullptr;
    if (!S_ISREG(status.st_mode) || (uint64_t)status.st_size > limit) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : S_ISREG(status.st_mode) ? EFBIG : EINVAL;
        return nullptr;
    }
    FILE *file = fopen(path, "rbe");
    char *text = file ? malloc(status.st_size + 1) : nullptr;
    if (text) {
        *size = fread(text, 1, status.st_size, file);
        text[*size] = '\0';
    }
    if (text && ferror(file)) {
        free(text);
        text = nullptr;
    }
    if (file)
        fclose(file);
    return text;
}

double parse_real(const char *text, char **end)
{
    /* glibc returns its static C locale here, so this neither fails nor leaks. */
    return strtod_l(text, end, newlocale(LC_ALL_MASK, "C", nullptr));
}

bool parse_count(const char *text, uint64_t *count, struct failure *why)
{
    char *end = nullptr;
    errno = 0;
    *count = strtoull(text, &end, 10);
    return (isdigit((unsigned char)*text) && !*end && !errno && *count) ||
           FAIL(why, "'%s' is not a whole number above 0", text);
}

struct unit {
    const char *name;
    double scale;
};

static bool parse_scaled(const char *text, const struct unit *units, uint64_t *result)
{
    char *end = nullptr;
    double value = parse_real(text, &end);
    const char *unit = end + strspn(end, " ");
    while (units->name && strcasecmp(units->name, unit) != 0)
        units++;
    value *= units->scale;
    if (end == text || !(value >= 1 && value < 0x1p62))
        return false;
    *result = (uint64_t)value;
    return true;
}

bool parse_size(const char *text, uint64_t *bytes, struct failure *why)
{
    static const struct unit units[] = {{"", 1},        {"B", 1},        {"K", 1e3},  {"KB", 1e3},
                                        {"Ki", 0x1p10}, {"KiB", 0x1p10}, {"M", 1e6},  {"MB", 1e6},
                                        {"Mi", 0x1p20}, {"MiB", 0x1p20}, {"G", 1e9},  {"GB", 1e9},
                                        {"Gi", 0x1p30}, {"GiB", 0x1p30}, {"T", 1e12}, {"TB", 1e12},
                                        {"Ti", 0x1p40}, {"TiB", 0x1p40}, {nullptr, 0}};
    return parse_scaled(text, units, bytes) ||
           FAIL(why, "'%s' is not a size such as 500M, 2GiB or 1000000", text);
}

bool parse_duration(const char *text, uint64_t *nanoseconds, struct failure *why)
{
    static const struct unit units[] = {{"", 1e9},     {"s", 1e9},    {"ms", 1e6}, {"m", 60e9},
                                        {"min", 60e9}, {"h", 3600e9}, {nullptr, 0}};
    return parse_scaled(text, units, nanoseconds) ||
           FAIL(why, "'%s' is not a time above 0, such as 30, 0.5, 250ms or 10m", text);
}
