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
    if (result->status == EXIT_WELL) {
        fputs("\"/>\n", out);
        return;
    }
    const char *tag = result->status == EXIT_FOUND ? "failure" : "error", *remark = result_remark(result);
    fprintf(out, "\">\n    <%s type=\"%s\" message=\"", tag,
            result->findings.count ? result->findings.items->kind : verdict_name(result->verdict));
    print_escaped(out, *remark ? remark : verdict_name(result->verdict));
    fputs("\">", out);
    struct text_stream details;
    print_details(text_begin(&details), 0, result);
    print_escaped(out, transient(text_end(&details)));
    fprintf(out, "</%s>\n  </testcase>\n", tag);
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
