#include "viewer/page/catalog.h"

#include "viewer/listing.h"
#include "viewer/page/width.h"
#include "viewer/show.h"
#include "viewer/terminal.h"

enum { MOST_NAMED_VALUES = 256 };

bool region_changed(const struct reader *reader, const struct call_region *region)
{
    bool identical = true;
    struct failure ignored;
    return versions_identical(&(struct call){.region_count = 1}, (struct version){reader, &region->before},
                              (struct version){reader, &region->after}, &identical, &ignored) &&
           !identical;
}

static uint64_t type_record(struct catalog *catalog, const Type__Type *type)
{
    struct hash key = KEY_WITH_NUMBERS(key_with_text(NO_KEY, "type"), (uintptr_t)type);
    uint64_t record = 0, named = 0;
    if (memo_find(catalog->known, key, &record))
        return record;
    json_object *json = json_new(), *fields = json_add(json, "fields", json_new_list());
    json_add_text(json, "name", type->name);
    json_add_count(json, "size", type->size);
    for (size_t f = 0; f < type->n_fields; f++) {
        const Type__Field *field = type->fields[f];
        json_object *row = json_add(fields, nullptr, json_new()),
                    *names = json_add(row, "names", json_new_list());
        json_add_text(row, "scalar",
                      field->scalar == TYPE__SCALAR__ADDRESS ? "address" : scalar_name(field->scalar));
        json_add_count(row, "offset", field->offset);
        json_add_count(row, "count", field->count);
        json_add_text(row, "channels",
                      field->form == TYPE__FIELD__FORM__CHANNELS ? field->channels : nullptr);
        for (uint64_t i = 0; i < field->count && named < MOST_NAMED_VALUES; i++, named++)
            json_add_text(names, nullptr, transient(field_path(field, i)));
    }
    return memo_add(&catalog->known, key, store_record(catalog->store, json));
}

static json_object *describe_extent(struct catalog *catalog, const struct call *call,
                                    const struct typed_call *typed, const struct extent *extent)
{
    const Cap__Region *shape = call->regions[extent->region].shape;
    const Cap__Image *image = extent->image;
    json_object *json = json_new();
    json_add_text(json, "label", transient(extent_label(extent, call, typed)));
    if (extent->argument >= 0)
        json_add_count(json, "argument", extent->argument);
    json_add_count(json, "region", extent->region);
    json_add_count(json, "offset", extent->offset);
    json_add_count(json, "size", extent->size);
    json_add_count(json, "allocation", shape->allocation);
    json_add_count(json, "start", shape->offset + extent->offset);
    json_add_count(json, "type", type_record(catalog, extent->type));
    if (extent_has_pixels(extent))
        json_add_sizes(json, "image", (uint64_t[]){image->width, image->rows, image->slices}, 3);
    return json;
}

static void describe_argument(json_object *json, const struct call *call, const struct typed_call *typed,
                              size_t index, const struct extent *extents, size_t count)
{
    const Cap__Argument *argument = call->launch->arguments[index];
    json_add_text(json, "name", argument_label(typed, index));
    json_add_text(json, "declared", typed->arguments[index].declared);
    if (argument->kind != CAP__ARGUMENT__KIND__VALUE)
        json_add_text(json, "summary", argument_summary(call, typed, index));
    for (size_t i = 0; argument_has_memory(argument) && i < count; i++)
        if (extents[i].region == argument->region && extents[i].offset == argument->offset &&
            extents[i].size == argument->size &&
            !strcmp(extents[i].type->name, typed->arguments[index].type->name)) {
            json_add_count(json, "extent", i);
            break;
        }
}

static struct hash key_with_message(struct hash key, const void *message)
{
    uint8_t room[256];
    ProtobufCBufferSimple buffer = PROTOBUF_C_BUFFER_SIMPLE_INIT(room);
    protobuf_c_message_pack_to_buffer(message, &buffer.base);
    key = key_with(key, buffer.data, buffer.len);
    PROTOBUF_C_BUFFER_SIMPLE_CLEAR(&buffer);
    return key;
}

/* Of all that a setup describes: launches in a loop mostly differ only in their values and times. */
static struct hash setup_key(const struct call *call, const struct typed_call *typed)
{
    const Cap__Call *launch = call->launch;
    struct hash key = KEY_WITH_NUMBERS(NO_KEY, launch->kernel, launch->device, launch->site,
                                       (uintptr_t)typed->signature, launch->n_arguments);
    for (size_t i = 0; i < launch->n_arguments; i++)
        key = launch->arguments[i]->kind == CAP__ARGUMENT__KIND__VALUE
                  ? key_with_text(key, "value")
                  : key_with_message(key, launch->arguments[i]);
    for (size_t i = 0; i < call->region_count; i++)
        key = key_with_message(key, call->regions[i].shape);
    return key;
}

static uint64_t setup_record(struct catalog *catalog, const struct call *call, const struct typed_call *typed,
                             const struct extent *extents, size_t count)
{
    struct hash key = setup_key(call, typed);
    uint64_t record = 0;
    if (memo_find(catalog->known, key, &record))
        return record;
    json_object *json = json_new(), *list = json_add(json, "arguments", json_new_list());
    for (size_t i = 0; i < call->launch->n_arguments; i++)
        describe_argument(json_add(list, nullptr, json_new()), call, typed, i, extents, count);
    list = json_add(json, "extents", json_new_list());
    for (size_t i = 0; i < count; i++)
        json_add(list, nullptr, describe_extent(catalog, call, typed, &extents[i]));
    json_add_text(json, "signature", signature_text(call, typed));
    json_add_text(json, "types", type_options(call, typed));
    json_add_count(json, "device", call->launch->device);
    json_add_count(json, "build", call->kernel->build ? catalog_build(catalog, call->kernel->build) : 0);
    if (typed->signature) {
        json_object *home = json_add(json, "home", json_new());
        json_add_count(home, "build", typed->source_build);
        json_add_text(home, "file", typed->signature->file);
        json_add_count(home, "line", typed->signature->first_line);
    } else if (call->launch->n_arguments) {
        json_add_text(json, "untyped", typed->why_not.text);
    }
    size_t frame_count = 0;
    char **frames = site_frames(catalog->reader, call->launch->site, &frame_count);
    list = json_add(json, "site", json_new_list());
    for (size_t i = 0; i < frame_count; i++)
        json_add_text(list, nullptr, transient(frames[i]));
    free(frames);
    return memo_add(&catalog->known, key, store_record(catalog->store, json));
}

uint64_t catalog_call(struct catalog *catalog, const struct call *call, const struct typed_call *typed)
{
    const Cap__Call *launch = call->launch;
    size_t count = 0;
    struct extent *extents = extents_of_call(call, typed, &count);
    json_object *json = json_new(), *list = json_add(json, "values", json_new_list());
    for (size_t i = 0; i < launch->n_arguments; i++)
        if (launch->arguments[i]->kind == CAP__ARGUMENT__KIND__VALUE)
            json_add_text(list, nullptr, argument_summary(call, typed, i));
    json_add_count(json, "setup", setup_record(catalog, call, typed, extents, count));
    json_add_count(json, "sequence", launch->sequence);
    json_add_count(json, "thread", launch->thread);
    json_add_text(json, "remark", call_remark(call));
    list = json_add(json, "changed", json_new_list());
    for (size_t i = 0; i < call->region_count; i++)
        if (region_changed(catalog->reader, &call->regions[i]))
            json_add_count(list, nullptr, i);
    list = json_add(json, "widths", json_new_list());
    for (size_t i = 0; i < count; i++) {
        struct width width = width_guess(call, typed, &extents[i]);
        json_object *pair = json_add(list, nullptr, json_new_list());
        json_add_count(pair, nullptr, width.elements);
        json_add_text(pair, nullptr, width.origin);
    }
    free(extents);
    return store_record(catalog->store, json);
}
