#include "viewer/show.h"

#include "analysis/parse.h"
#include "base/must.h"
#include "base/names.h"
#include "format/contents.h"
#include "viewer/listing.h"
#include "viewer/terminal.h"

#include <inttypes.h>
#include <stdarg.h>
#include <unistd.h>

enum { TITLE_WIDTH = 10, MOST_LOG_LINES = 40, MOST_HEADERS = 12 };

void show_fact(const char *title, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = must_format_list(format, arguments);
    va_end(arguments);
    printf("%s%-*s%s%s\n", color(DIM), TITLE_WIDTH, title, color(PLAIN), safe(text));
    free(text);
}

bool show_device(struct reader *reader, uint64_t number, struct failure *why)
{
    const Cap__Device *device = reader_definition(reader, RECORD_DEVICE, number, why);
    if (!device)
        return false;
    show_fact("Device", "%s (%s, driver %s)", device->name, device->platform_name, device->driver_version);
    for (size_t i = 0; i < device->n_variables; i++)
        show_fact("", "%s", device->variables[i]);
    return true;
}

static bool show_one_build(struct reader *reader, uint64_t number, struct failure *why)
{
    const Cap__Build *build = reader_definition(reader, RECORD_BUILD, number, why);
    const Cap__BuildResult *result =
        build ? reader_definition(reader, RECORD_BUILD_RESULT, number, why) : nullptr;
    if (!build || (!result && reader_find(reader, RECORD_BUILD_RESULT, number)))
        return false;
    show_fact("Build", "%" PRIu64 ", %s: %s%s%s", number, build_kind(build), build_state(result),
              result && result->status ? ", " : "",
              result && result->status ? status_name(result->status) : "");
    if (*build->options)
        show_fact("Options", "%s", build->options);
    for (size_t i = 0; i < build->n_constants; i++) {
        const Cap__SpecializationConstant *constant = build->constants[i];
        uint64_t bits = 0;
        if (constant->value.len)
            memcpy(&bits, constant->value.data,
                   constant->value.len < sizeof bits ? constant->value.len : sizeof bits);
        show_fact(i ? "" : "Constants", "%u = 0x%" PRIx64, constant->id, bits);
    }
    for (size_t i = 0; i < build->n_headers && i <= MOST_HEADERS; i++)
        show_fact(i ? "" : "Headers", "%s",
                  i < MOST_HEADERS ? build->headers[i]->path
                                   : transient(FORMAT("... and %zu more", build->n_headers - i)));
    char *log = result ? contents_load(reader, result->log, nullptr, why) : COPY("");
    if (result && log && log[strspn(log, " \n")]) {
        show_fact("Log", "%s", "");
        print_indented(stdout, TITLE_WIDTH, log, result->status ? SIZE_MAX : MOST_LOG_LINES);
    }
    bool shown = log != nullptr;
    free(log);
    return shown;
}

bool show_build(struct reader *reader, uint64_t number, struct failure *why)
{
    size_t count = 0;
    uint64_t *sources = source_builds(reader, number, &count);
    bool shown = show_one_build(reader, number, why);
    for (size_t i = 0; shown && i < count; i++)
        shown = sources[i] == number || show_one_build(reader, sources[i], why);
    free(sources);
    return shown;
}

static bool show_text(const struct reader *reader, uint64_t blob, const char *title, struct failure *why)
{
    size_t size = 0;
    char *text = contents_load(reader, blob, &size, why);
    if (!text)
        return false;
    if (title)
        printf("%s// ---- %s ----%s\n", color(BOLD), safe(title), color(PLAIN));
    if (isatty(STDOUT_FILENO)) {
        const char *at = safe_lines(text);
        for (unsigned line = 1; *at; line++) {
            size_t length = strcspn(at, "\n");
            printf("%s%4u |%s %.*s\n", color(DIM), line, color(PLAIN), (int)length, at);
            at += length + (at[length] != '\0');
        }
    } else {
        /* It may yet reach a terminal, through a pager: only what could steer one is changed. */
        for (const char *at = text; at < text + size; at++) {
            unsigned char byte = *at;
            bool steers = (byte < ' ' && !strchr("\t\n\v\f\r", byte)) ||
                          (byte == 0xc2 && (unsigned char)at[1] >= 0x80 && (unsigned char)at[1] < 0xa0);
            printf(steers ? "\\x%02x" : "%c", byte);
        }
        if (title && size && text[size - 1] != '\n')
            putchar('\n');
    }
    free(text);
    return true;
}

bool show_source(struct reader *reader, uint64_t number, bool headers, struct failure *why)
{
    size_t count = 0;
    uint64_t *sources = source_builds(reader, number, &count);
    bool shown = count || FAIL(why, "the capture has no source for this program; if it came from a cache, "
                                    "record with --fresh-builds");
    for (size_t i = 0; shown && i < count; i++) {
        const Cap__Build *build = reader_definition(reader, RECORD_BUILD, sources[i], why);
        bool titled = count > 1 || (headers && build->n_headers);
        shown =
            show_text(reader, build->code,
                      titled ? transient(FORMAT("the source of build %" PRIu64, sources[i])) : nullptr, why);
        for (size_t h = 0; shown && headers && h < build->n_headers; h++)
            shown = show_text(reader, build->headers[h]->text, build->headers[h]->path, why);
    }
    free(sources);
    return shown;
}
