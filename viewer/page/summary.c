#include "viewer/page/summary.h"

#include "viewer/listing.h"
#include "viewer/terminal.h"

#include <inttypes.h>

static void add_process(json_object *root, struct reader *reader)
{
    struct failure ignored;
    const Cap__Process *process = reader_definition(reader, RECORD_PROCESS, 1, &ignored);
    const Cap__Stop *stop = reader_definition(reader, RECORD_STOP, 1, &ignored);
    char *command = nullptr;
    for (size_t i = 0; process && i < process->n_command; i++)
        text_append(&command, " ", "%s", shell_word(process->command[i]));
    json_add_text(root, "program", command ? command : "");
    free(command);
    json_add_count(root, "started", process ? process->started : 0);
    json_object *settings = json_add(root, "settings", json_new_list());
    for (size_t i = 0; process && i < process->n_settings; i++)
        json_add_text(settings, nullptr, process->settings[i]);
    json_add_text(root, "stopped", stop ? stop->reason : nullptr);
    json_add_count(root, "damaged", reader_condition(reader)->damaged_bytes);
}

static void add_devices(json_object *list, struct reader *reader)
{
    for (uint64_t number = 0; (number = reader_next(reader, RECORD_DEVICE, number));) {
        struct failure why;
        const Cap__Device *device = reader_definition(reader, RECORD_DEVICE, number, &why);
        json_object *row = json_add(list, nullptr, json_new());
        json_add_count(row, "number", number);
        json_add_text(row, "name",
                      device ? transient(FORMAT("%s (%s, driver %s)", device->name, device->platform_name,
                                                device->driver_version))
                             : why.text);
    }
}

static void add_builds(json_object *list, struct catalog *catalog)
{
    for (uint64_t number = 0; (number = reader_next(catalog->reader, RECORD_BUILD, number));) {
        struct failure ignored;
        const Cap__BuildResult *result =
            reader_definition(catalog->reader, RECORD_BUILD_RESULT, number, &ignored);
        json_object *row = json_add(list, nullptr, json_new());
        json_add_count(row, "number", number);
        json_add_text(row, "state", build_state(result));
        json_add_count(row, "record",
                       store_size(catalog->store) < catalog->limit ? catalog_build(catalog, number) : 0);
    }
}

static const char *path_word(const char *path)
{
    return shell_word(transient(FORMAT("%s%s", *path == '-' ? "./" : "", path)));
}

void summary_add(json_object *root, const char *path, const char *other_path, struct catalog *catalog)
{
    json_add_text(root, "version", CLCAP_VERSION);
    json_add_text(root, "name", basename(path));
    json_add_text(root, "word", path_word(path));
    json_add_text(root, "otherWord", other_path ? path_word(other_path) : nullptr);
    json_add_count(root, "chunk", CHUNK_SIZE);
    add_process(root, catalog->reader);
    add_devices(json_add(root, "devices", json_new_list()), catalog->reader);
    add_builds(json_add(root, "builds", json_new_list()), catalog);
}

static void append_limit(char **text, const char *option, double limit)
{
    if (limit > 0)
        text_append(text, "", " %s %s", option,
                    value_text(value_from_real(TYPE__SCALAR__DOUBLE, limit), false).text);
}

void summary_add_options(json_object *root, const struct typing *typing, const struct tolerance *tolerance)
{
    char *types = COPY(""), *limits = COPY("");
    for (size_t i = 0; typing_override(typing, i); i++)
        text_append(&types, "", " --type %s", shell_word(typing_override(typing, i)));
    append_limit(&limits, "--abs", tolerance->absolute);
    append_limit(&limits, "--rel", tolerance->relative);
    if (tolerance->ulp || (tolerance->given && !*limits))
        text_append(&limits, "", " --ulp %" PRIu64, tolerance->ulp);
    json_add_text(root, "types", transient(types));
    json_add_text(root, "tolerance", transient(limits));
}
