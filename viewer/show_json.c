#include "viewer/show.h"

#include "viewer/json.h"
#include "viewer/show_memory.h"
#include "viewer/terminal.h"

static void add_statistics(json_object *to, const char *key, const struct statistics *statistics)
{
    json_object *item = json_add(to, key, json_new());
    if (statistics->has_range) {
        json_add_value(item, "min", statistics->lowest);
        json_add_value(item, "max", statistics->highest);
    }
    json_add_count(item, "nans", statistics->nans);
    json_add_count(item, "infinities", statistics->infinities);
}

static bool add_argument(json_object *list, const struct reader *reader, const struct call *call,
                         const struct typed_call *typed, size_t index, struct failure *why)
{
    static const char *const kinds[] = {"unset", "value",   "local",   "null",   "buffer",
                                        "image", "sampler", "pointer", "unknown"};
    static const char *const origins[] = {"unknown", "source", "driver", "image", "user"};
    const Cap__Argument *argument = call->launch->arguments[index];
    const struct typed_argument *own = &typed->arguments[index];
    json_object *row = json_add(list, nullptr, json_new());
    struct memory_facts facts;
    json_add_text(row, "name", argument_label(typed, index));
    json_add_text(row, "kind", kinds[argument->kind]);
    json_add_text(row, "declared", *own->declared ? own->declared : nullptr);
    json_add_text(row, "type", own->origin ? own->type->name : nullptr);
    json_add_text(row, "type_from", origins[own->origin]);
    if (own->origin == TYPE_UNKNOWN && (argument_has_memory(argument) || argument->value.len))
        json_add_text(row, "type_missing", argument_why_untyped(typed, index));
    json_add_count(row, "size", argument->value.len + argument->size);
    if (argument->kind == CAP__ARGUMENT__KIND__VALUE && argument->value.len == own->type->size)
        json_add_text(row, "value", transient(element_text(own->type, argument->value.data, UINT64_MAX)));
    json_add_text(row, "summary", argument_summary(call, typed, index));
    if (!argument_has_memory(argument))
        return true;
    if (!memory_facts_find(&facts, reader, call, typed, index, why))
        return false;
    json_add_count(row, "allocation", call->regions[argument->region].shape->allocation);
    json_add_count(row, "offset", call->regions[argument->region].shape->offset + argument->offset);
    json_add_count(row, "elements", extent_total(&facts.extent));
    for (int after = 0; after < 2 && facts.blobs[after] && facts.extent.type != type_of_bytes(); after++)
        add_statistics(row, after ? "after" : "before", &facts.statistics[after]);
    if (facts.blobs[1])
        json_add_count(row, "changed", facts.change.elements);
    return true;
}

bool show_call_as_json(struct reader *reader, const struct call *call, const struct typed_call *typed,
                       bool lines, struct failure *why)
{
    const Cap__Device *device = reader_definition(reader, RECORD_DEVICE, call->launch->device, why);
    const Cap__Build *build =
        call->kernel->build ? reader_definition(reader, RECORD_BUILD, call->kernel->build, why) : nullptr;
    if (!device || (call->kernel->build && !build))
        return false;
    json_object *row = json_of_call(call), *list = json_add(row, "arguments", json_new_list());
    bool shown = true;
    for (size_t i = 0; shown && i < call->launch->n_arguments; i++)
        shown = add_argument(list, reader, call, typed, i, why);
    json_add_text(row, "signature", signature_text(call, typed));
    json_add_text(row, "types_missing", typed->signature ? nullptr : typed->why_not.text);
    json_add_text(row, "options", build ? build->options : nullptr);
    const Cap__BuildResult *result = reader_definition(reader, RECORD_BUILD_RESULT, call->kernel->build, why);
    json_add_text(row, "log", result ? transient(contents_load(reader, result->log, nullptr, why)) : nullptr);
    json_add_text(row, "device_name", device->name);
    json_add_text(row, "platform", device->platform_name);
    json_add_text(row, "driver", device->driver_version);
    list = json_add(row, "driver_variables", json_new_list());
    for (size_t i = 0; i < device->n_variables; i++)
        json_add_text(list, nullptr, device->variables[i]);
    size_t count = 0;
    char **frames = (lines ? site_lines : site_frames)(reader, call->launch->site, &count);
    list = json_add(row, "site", json_new_list());
    for (size_t i = 0; i < count; i++)
        json_add_text(list, nullptr, transient(frames[i]));
    free(frames);
    if (shown)
        json_print(row);
    else
        json_object_put(row);
    return shown;
}
