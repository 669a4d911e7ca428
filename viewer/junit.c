#include "viewer/junit.h"

#include "viewer/details.h"
#include "viewer/terminal.h"

#include <inttypes.h>

struct junit {
    const char *suite;
    struct text_stream cases;
    uint64_t counts[3]; /* by exit status */
};

static void print_escaped(FILE *out, const char *text)
{
    for (text = safe_lines(text); *text; text++)
        fprintf(out, strchr("<>&\"", *text) ? "&#%d;" : "%c", *text);
}

struct junit *junit_create(const char *suite)
{
    struct junit *junit = NEW(struct junit);
    junit->suite = suite;
    text_begin(&junit->cases);
    return junit;
}

void junit_add(struct junit *junit, const struct result *result)
{
    FILE *out = junit->cases.file;
    junit->counts[result->status]++;
    fputs("  <testcase classname=\"", out);
    print_escaped(out, result->device);
    fprintf(out, "\" name=\"%s %" PRIu64 "%s",
            result->is_build ? "build"
            : result->number ? "call"
                             : "extra call",
            result->number ? result->number : result->other_number, *result->kernel ? " " : "");
    print_escaped(out, result->kernel);
    const char *tag = result->status == EXIT_WELL    ? "system-out"
                      : result->status == EXIT_FOUND ? "failure"
                                                     : "error";
    struct text_stream stream;
    print_details(text_begin(&stream), 0, result);
    char *details = text_end(&stream);
    if (result->status == EXIT_WELL && !*details) {
        fputs("\"/>\n", out);
        free(details);
        return;
    }
    fprintf(out, "\">\n    <%s", tag);
    if (result->status != EXIT_WELL) {
        const char *remark = result_remark(result);
        fprintf(out, " type=\"%s\" message=\"",
                result->findings.count ? result->findings.items->kind : verdict_name(result->verdict));
        print_escaped(
            out, transient(FORMAT("%s%s%s", verdict_name(result->verdict), *remark ? ": " : "", remark)));
        fputc('"', out);
    }
    fputc('>', out);
    print_escaped(out, details);
    fprintf(out, "</%s>\n  </testcase>\n", tag);
    free(details);
}

void junit_finish(struct junit *junit, FILE *out)
{
    const uint64_t *counts = junit->counts;
    char *cases = text_end(&junit->cases);
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"", out);
    print_escaped(out, junit->suite);
    fprintf(out,
            "\" tests=\"%" PRIu64 "\" failures=\"%" PRIu64 "\" errors=\"%" PRIu64
            "\">\n%s</testsuite>\n</testsuites>\n",
            counts[0] + counts[1] + counts[2], counts[EXIT_FOUND], counts[EXIT_TROUBLE], cases);
    free(cases);
    free(junit);
}
