#include "viewer/page/catalog.h"

#include "viewer/details.h"
#include "viewer/terminal.h"

static void add_place(json_object *places, const struct source_line *line)
{
    if (!line->build)
        return;
    json_object *place = json_add(places, nullptr, json_new());
    json_add_count(place, "build", line->build);
    json_add(place, "header", must(json_object_new_int(line->header)));
    json_add_count(place, "line", line->actual);
}

void catalog_place_findings(json_object *list, const struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        json_object *places = json_add(json_object_array_get_idx(list, i), "places", json_new_list());
        add_place(places, &finding->source);
        if (finding->other_line != finding->line)
            add_place(places, &finding->other_source);
    }
}

/* What --json has, with the terminal's words and the places of the findings. */
static json_object *describe_result(const struct result *result)
{
    json_object *json = json_of_result(result);
    catalog_place_findings(json_object_object_get(json, "findings"), &result->findings);
    struct result rest = *result;
    struct text_stream stream;
    rest.findings.count = 0;
    print_details(text_begin(&stream), 0, &rest);
    json_add_text(json, "text", transient(text_end(&stream)));
    json_add_text(json, "remark", result_remark(result));
    return json;
}

uint64_t catalog_results(struct catalog *catalog, const struct result *results, size_t count,
                         uint64_t earlier)
{
    json_object *json = json_new(), *list = json_add(json, "results", json_new_list());
    for (size_t i = 0; i < count; i++)
        json_add(list, nullptr, describe_result(&results[i]));
    json_add_count(json, "earlier", earlier);
    return store_record(catalog->store, json);
}
