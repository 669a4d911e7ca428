#include "viewer/listing.h"

#include "base/names.h"
#include "viewer/json.h"
#include "viewer/terminal.h"

#include <inttypes.h>

const char *build_state(const Cap__BuildResult *result)
{
    return !result ? "unfinished" : result->status ? "failed" : "ok";
}

const char *build_kind(const Cap__Build *build)
{
    static const char *const forms[] = {"source", "SPIR-V", "binary", "link", "opaque"};
    const char *form = (unsigned)build->form < COUNT(forms) ? forms[build->form] : "unknown";
    return build->step == CAP__BUILD__STEP__COMPILE ? transient(FORMAT("compiled %s", form)) : form;
}

static void print_build(uint64_t number, const Cap__Build *build, const Cap__BuildResult *result, bool json)
{
    uint64_t duration = result && result->time > build->time ? result->time - build->time : 0;
    if (!json) {
        enum { LONGEST_OPTIONS = 60 };
        printf("%6" PRIu64 "  %-15s  %-10s  %7zu  %8s  %s%s\n", number, build_kind(build),
               build_state(result), build->n_headers, duration ? human_time(duration) : "-",
               safe(transient(must(strndup(build->options, LONGEST_OPTIONS)))),
               strlen(build->options) > LONGEST_OPTIONS ? " ..." : "");
        return;
    }
    json_object *row = json_new();
    json_add_count(row, "build", number);
    json_add_text(row, "kind", build_kind(build));
    json_add_text(row, "state", build_state(result));
    json_add_text(row, "error", result && result->status ? status_name(result->status) : nullptr);
    json_add_text(row, "options", build->options);
    json_object *headers = json_add(row, "headers", json_new_list());
    for (size_t i = 0; i < build->n_headers; i++)
        json_add_text(headers, nullptr, build->headers[i]->path);
    json_add_count(row, "duration_ns", duration);
    json_print(row);
}

enum exit_status list_builds(struct reader *reader, const struct choice *choice, bool json)
{
    enum exit_status status = EXIT_WELL;
    if (!json)
        printf("%s%6s  %-15s  %-10s  %7s  %8s  %s%s\n", color(BOLD), "BUILD", "KIND", "STATE", "HEADERS",
               "TIME", "OPTIONS", color(PLAIN));
    for (uint64_t number = 0;
         (number = choice ? choice_next_build(choice, number) : reader_next(reader, RECORD_BUILD, number));) {
        struct failure why;
        Cap__Build *build = reader_load(reader, RECORD_BUILD, number, &why);
        Cap__BuildResult *result = build ? reader_load(reader, RECORD_BUILD_RESULT, number, &why) : nullptr;
        if (build && (result || !reader_find(reader, RECORD_BUILD_RESULT, number))) {
            print_build(number, build, result, json);
        } else {
            complain("build %" PRIu64 ": %s", number, why.text);
            status = EXIT_TROUBLE;
        }
        record_free(build);
        record_free(result);
    }
    return status;
}
