#include "why/answer.h"

#include "viewer/details.h"
#include "viewer/json.h"
#include "viewer/terminal.h"

#include <stdarg.h>

void lines_add(struct lines *lines, const char *format, ...)
{
    va_list rest;
    va_start(rest, format);
    char *line = must_format_list(format, rest);
    va_end(rest);
    APPEND(lines->items, lines->count, line);
}

void answer_conclude(struct answer *answer, enum cause cause, const char *format, ...)
{
    free(answer->summary);
    answer->cause = cause;
    va_list rest;
    va_start(rest, format);
    answer->summary = must_format_list(format, rest);
    va_end(rest);
}

void answer_suggest(struct answer *answer, const char *format, ...)
{
    free(answer->next);
    va_list rest;
    va_start(rest, format);
    answer->next = must_format_list(format, rest);
    va_end(rest);
}

const char *cause_name(enum cause cause)
{
    static const char *const names[] = {"none", "rounding", "undecided", "kernel",
                                        "host", "options",  "driver"};
    return names[cause];
}

enum exit_status cause_status(enum cause cause)
{
    return cause < CAUSE_UNDECIDED ? EXIT_WELL : cause == CAUSE_UNDECIDED ? EXIT_TROUBLE : EXIT_FOUND;
}

static void print_list(FILE *out, const char *title, const struct lines *lines)
{
    for (size_t i = 0; i < lines->count; i++)
        fprintf(out, "%s%s%s", i ? "; " : title, safe(lines->items[i]), i + 1 == lines->count ? "\n" : "");
}

char *answer_text(const struct answer *answer)
{
    struct text_stream stream;
    FILE *out = text_begin(&stream);
    fprintf(out, "%s\n", safe(answer->summary));
    if (answer->chosen)
        fprintf(out, "  %s\n", safe(answer->chosen));
    print_findings(out, 2, &answer->findings);
    for (size_t i = 0; i < answer->evidence.count; i++)
        fprintf(out, "  %s\n", safe(answer->evidence.items[i]));
    /* Beside a fault that was seen outright, what else was tried is only noise. */
    if (answer->cause != CAUSE_KERNEL && answer->cause != CAUSE_HOST) {
        print_list(out, "  ruled out: ", &answer->ruled_out);
        for (size_t i = 0; i < answer->unchecked.count; i++)
            fprintf(out, "  not checked: %s\n", safe(answer->unchecked.items[i]));
    }
    if (answer->next)
        fprintf(out, "  next: %s\n", safe(answer->next));
    return text_end(&stream);
}

static void add_lines(json_object *row, const char *key, const struct lines *lines)
{
    json_object *list = json_add(row, key, json_new_list());
    for (size_t i = 0; i < lines->count; i++)
        json_add_text(list, nullptr, lines->items[i]);
}

json_object *answer_json(const struct answer *answer)
{
    json_object *row = json_new();
    json_add(row, "call", answer->is_build ? nullptr : must(json_object_new_uint64(answer->number)));
    if (answer->is_build)
        json_add_count(row, "build", answer->number);
    json_add_text(row, "kernel", answer->kernel);
    json_add_text(row, "cause", cause_name(answer->cause));
    json_add_text(row, "summary", answer->summary);
    json_add_text(row, "chosen", answer->chosen);
    json_add(row, "findings", json_of_findings(&answer->findings));
    add_lines(row, "evidence", &answer->evidence);
    add_lines(row, "ruled_out", &answer->ruled_out);
    add_lines(row, "not_checked", &answer->unchecked);
    json_add_text(row, "next", answer->next);
    return row;
}

void lines_free(struct lines *lines)
{
    for (size_t i = 0; i < lines->count; i++)
        free(lines->items[i]);
    free(lines->items);
}

void answer_free(struct answer *answer)
{
    free(answer->summary);
    free(answer->chosen);
    free(answer->next);
    findings_free(&answer->findings);
    lines_free(&answer->evidence);
    lines_free(&answer->ruled_out);
    lines_free(&answer->unchecked);
    *answer = (struct answer){};
}
