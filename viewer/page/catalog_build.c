#include "viewer/page/catalog.h"

#include "analysis/parse.h"
#include "base/names.h"
#include "viewer/listing.h"

/* Where it is left out or cannot be read, the object says so in place of naming a piece. */
static void add_text(struct catalog *catalog, json_object *to, uint64_t blob)
{
    struct failure why = {"it did not fit in this page"};
    struct blob_prefix key;
    uint64_t piece = 0, mark = store_mark(catalog->store);
    if (!contents_peek(catalog->reader, blob, &key, &why) ||
        !store_has_piece(catalog->store, key.hash, &piece)) {
        size_t size = 0;
        char *text = store_size(catalog->store) < catalog->limit
                         ? contents_load(catalog->reader, blob, &size, &why)
                         : nullptr;
        piece = text ? store_piece(catalog->store, text, size, 1) : 0;
        /* The hash of a blob of several chunks is not that of its bytes. */
        if (text && size > CHUNK_SIZE)
            store_know_piece(catalog->store, key.hash, piece);
        bool kept = text && store_size(catalog->store) <= catalog->limit;
        free(text);
        if (!kept) {
            store_rewind(catalog->store, mark);
            json_add_text(to, "missing", why.text);
            return;
        }
    }
    json_add_count(to, "piece", piece);
}

static void add_files(struct catalog *catalog, json_object *files, uint64_t number)
{
    struct failure ignored;
    const Cap__Build *build = reader_definition(catalog->reader, RECORD_BUILD, number, &ignored);
    for (size_t i = 0; build && i <= build->n_headers; i++) {
        json_object *file = json_add(files, nullptr, json_new());
        json_add_count(file, "build", number);
        json_add(file, "header", must(json_object_new_int((int)i - 1)));
        json_add_text(file, "name", i ? build->headers[i - 1]->path : "");
        add_text(catalog, file, i ? build->headers[i - 1]->text : build->code);
    }
}

static void add_step(struct catalog *catalog, json_object *steps, uint64_t number)
{
    struct failure why;
    const Cap__Build *build = reader_definition(catalog->reader, RECORD_BUILD, number, &why);
    const Cap__BuildResult *result =
        build ? reader_definition(catalog->reader, RECORD_BUILD_RESULT, number, &why) : nullptr;
    bool damaged = !build || (!result && reader_find(catalog->reader, RECORD_BUILD_RESULT, number));
    json_object *step = json_add(steps, nullptr, json_new());
    json_add_count(step, "number", number);
    json_add_text(step, "kind", build ? build_kind(build) : "unknown");
    json_add_text(step, "state", damaged ? "damaged" : build_state(result));
    json_add_text(step, "error",
                  damaged                    ? why.text
                  : result && result->status ? status_name(result->status)
                                             : nullptr);
    json_add_text(step, "options", build ? build->options : "");
    if (result && result->log)
        add_text(catalog, json_add(step, "log", json_new()), result->log);
}

uint64_t catalog_build(struct catalog *catalog, uint64_t number)
{
    struct hash key = KEY_WITH_NUMBERS(key_with_text(NO_KEY, "build"), number);
    uint64_t record = 0;
    if (memo_find(catalog->known, key, &record))
        return record;
    size_t count = 0;
    uint64_t *sources = source_builds(catalog->reader, number, &count);
    json_object *json = json_new(), *steps = json_add(json, "steps", json_new_list()),
                *files = json_add(json, "files", json_new_list());
    add_step(catalog, steps, number);
    for (size_t i = 0; i < count; i++) {
        if (sources[i] != number)
            add_step(catalog, steps, sources[i]);
        add_files(catalog, files, sources[i]);
    }
    free(sources);
    return memo_add(&catalog->known, key, store_record(catalog->store, json));
}
