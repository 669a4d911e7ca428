#include "viewer/show.h"

#include "base/names.h"
#include "base/opencl.h"
#include "viewer/details.h"
#include "viewer/json.h"
#include "viewer/listing.h"
#include "viewer/terminal.h"

#include <inttypes.h>

enum { MOST_VALUES = 16, FIRST_ELEMENTS = 6, LONGEST_PREVIEW = 100 };

const char *signature_text(const struct call *call, const struct typed_call *typed)
{
    char *text = NULL;
    for (size_t i = 0; i < call->launch->n_arguments; i++) {
        const char *declared = *typed->arguments[i].declared ? typed->arguments[i].declared : "?";
        text_append(&text, ", ", "%s%s%s", declared, text_ends(declared, "*") ? "" : " ",
                    argument_label(typed, i));
    }
    const char *signature = transient(FORMAT("kernel void %s(%s)", call->kernel->name, text ? text : "void"));
    free(text);
    return signature;
}

static const char *constant_text(uint32_t value)
{
    return image_constant_name(value) ? image_constant_name(value) : transient(FORMAT("0x%x", value));
}

char **site_frames(struct reader *reader, uint64_t site, size_t *count)
{
    struct failure ignored;
    const Cap__Site *record = reader_definition(reader, RECORD_SITE, site, &ignored);
    char **frames = NULL;
    *count = 0;
    for (size_t i = 0; record && i < record->n_frames; i++) {
        const Cap__Frame *frame = record->frames[i];
        if (text_starts(basename(frame->module), "libc.so"))
            break;
        /* One byte back is within the call, which is what addr2line needs to name its line. */
        APPEND(frames, *count,
               FORMAT("%s%s%s+0x%" PRIx64, frame->symbol, *frame->symbol ? " in " : "", frame->module,
                      frame->address - 1));
    }
    return frames;
}

static const char *memory_summary(const struct call *call, const struct typed_call *typed, size_t index)
{
    static const char *const kinds[] = {"buffer", "image", "SVM", "host USM", "device USM", "shared USM"};
    const Cap__Argument *argument = call->launch->arguments[index];
    const Cap__Region *shape = call->regions[argument->region].shape;
    const Type__Type *type = typed->arguments[index].type;
    const Cap__Image *image = argument->kind == CAP__ARGUMENT__KIND__IMAGE ? argument->image : NULL;
    char *text =
        image ? FORMAT("%s image of %s pixels",
                       human_sizes((uint64_t[]){image->width, image->rows, image->slices},
                                   image->slices > 1 ? 3
                                   : image->rows > 1 ? 2
                                                     : 1,
                                   ""),
                       type->name)
        : typed->arguments[index].origin == TYPE_UNKNOWN
            ? FORMAT("%s of %s of unknown type", kinds[shape->kind], counted(argument->size, "byte"))
            : FORMAT("%s of %s %s", kinds[shape->kind], human_count(argument->size / type->size), type->name);
    text_append(&text, " ", "(%s%s; memory %" PRIu64, human_size(argument->size),
                argument->flags & CL_MEM_READ_ONLY    ? ", read-only"
                : argument->flags & CL_MEM_WRITE_ONLY ? ", write-only"
                                                      : "",
                shape->allocation);
    if (argument->size != shape->allocation_size)
        text_append(&text, " ", "from byte %s", human_count(shape->offset + argument->offset));
    text_append(&text, "", ")");
    for (size_t i = 0; i < call->launch->n_arguments; i++) {
        const Cap__Argument *other = call->launch->arguments[i];
        if (i != index && argument_has_memory(other) && other->region == argument->region &&
            other->offset < argument->offset + argument->size &&
            argument->offset < other->offset + other->size)
            text_append(&text, ", ", "%s %s",
                        other->offset == argument->offset && other->size == argument->size ? "the same as"
                                                                                           : "overlaps",
                        argument_label(typed, i));
    }
    return transient(text);
}

static const char *value_summary(const Cap__Argument *argument, const struct typed_argument *typed)
{
    char *text = NULL;
    size_t count = argument->value.len / typed->type->size;
    for (size_t i = 0; i < count && i < MOST_VALUES; i++)
        text_append(
            &text, " ", "%s",
            transient(element_text(typed->type, argument->value.data + i * typed->type->size, MOST_VALUES)));
    if (count != 1 || typed->origin == TYPE_UNKNOWN)
        text_append(&text, " ", "%s(%s%s)", count > MOST_VALUES ? "... " : "",
                    counted(argument->value.len, "byte"),
                    typed->origin == TYPE_UNKNOWN ? " of unknown type" : "");
    else if (!strstr(typed->declared, typed->type->name))
        text_append(&text, " ", "(%s)", typed->type->name);
    return transient(text);
}

const char *argument_summary(const struct call *call, const struct typed_call *typed, size_t index)
{
    const Cap__Argument *argument = call->launch->arguments[index];
    const struct typed_argument *own = &typed->arguments[index];
    switch (argument->kind) {
    case CAP__ARGUMENT__KIND__VALUE:
        return value_summary(argument, own);
    case CAP__ARGUMENT__KIND__LOCAL:
        return transient(own->origin == TYPE_UNKNOWN
                             ? FORMAT("local memory of %s", counted(argument->size, "byte"))
                             : FORMAT("local memory of %s %s (%s)",
                                      human_count(argument->size / own->type->size), own->type->name,
                                      human_size(argument->size)));
    case CAP__ARGUMENT__KIND__NULL:
        return "NULL";
    case CAP__ARGUMENT__KIND__SAMPLER:
        return transient(
            FORMAT("sampler: %s coordinates, %s, %s", argument->sampler->normalized ? "normalized" : "pixel",
                   constant_text(argument->sampler->addressing), constant_text(argument->sampler->filter)));
    case CAP__ARGUMENT__KIND__UNSET:
        return "never set";
    default:
        return argument_has_memory(argument) ? memory_summary(call, typed, index) : "not recorded";
    }
}

/* What is known of an argument's memory before and after the call. */
struct portrait {
    struct extent extent;
    uint64_t blobs[2];
    struct statistics statistics[2];
    struct tally change;
};

static bool portray(struct portrait *portrait, const struct reader *reader, const struct call *call,
                    const struct typed_call *typed, size_t index, struct failure *why)
{
    *portrait = (struct portrait){.extent = extent_of_argument(call, typed, index)};
    struct extent alone = portrait->extent;
    uint64_t *blobs = portrait->blobs;
    blobs[0] = call->regions[alone.region].before;
    blobs[1] = call->regions[alone.region].after;
    alone.region = 0;
    if ((blobs[0] && !extent_statistics(reader, blobs[0], &alone, &portrait->statistics[0], why)) ||
        (blobs[0] && blobs[1] &&
         !compare_extent(&portrait->change, &alone, (struct version){reader, blobs},
                         (struct version){reader, blobs + 1}, &(struct tolerance){0}, why)))
        return false;
    portrait->statistics[1] = portrait->statistics[0];
    return !portrait->change.values ||
           extent_statistics(reader, blobs[1], &alone, &portrait->statistics[1], why);
}

static bool print_moment(const struct reader *reader, const struct portrait *portrait, int after,
                         struct failure *why)
{
    const struct extent *extent = &portrait->extent;
    const struct statistics *statistics = &portrait->statistics[after];
    uint64_t size = extent->type->size, count = extent_elements(extent), shown = 0;
    struct contents contents;
    char *bytes = must(malloc(count ? size : 1)), *text = NULL;
    bool read = contents_open(&contents, reader, portrait->blobs[after], why);
    for (; read && shown < count && shown < FIRST_ELEMENTS && (!text || strlen(text) < LONGEST_PREVIEW / 2);
         shown++)
        if ((read = contents_read(&contents, extent->offset + shown * size, size, bytes, why)))
            text_append(&text, ", ", "%s", transient(element_text(extent->type, bytes, FIRST_ELEMENTS)));
    if (shown < count)
        text_append(&text, ", ", "...");
    if (statistics->has_range)
        text_append(&text, "  ",
                    statistics->lowest.bits == statistics->highest.bits && !statistics->nans &&
                            !statistics->infinities
                        ? "(all %s"
                        : "(from %s to %s",
                    value_text(statistics->lowest, false).text, value_text(statistics->highest, false).text);
    if (statistics->nans || statistics->infinities)
        text_append(&text, statistics->has_range ? "; " : "  (", "%s NaN, %s Inf",
                    human_count(statistics->nans), human_count(statistics->infinities));
    if (statistics->has_range || statistics->nans || statistics->infinities)
        text_append(&text, "", ")");
    if (read)
        printf("       %s%-8s%s%s\n", color(DIM), after ? "after" : "before", color(PLAIN),
               text ? safe(text) : "");
    contents_close(&contents);
    free(text);
    free(bytes);
    return read;
}

static bool print_memory(const struct reader *reader, const struct call *call, const struct typed_call *typed,
                         size_t index, struct failure *why)
{
    struct portrait portrait;
    if (!portray(&portrait, reader, call, typed, index, why) ||
        (portrait.blobs[0] && !print_moment(reader, &portrait, 0, why)) ||
        (portrait.change.values && !print_moment(reader, &portrait, 1, why)))
        return false;
    struct difference change = {portrait.extent, COPY(argument_label(typed, index)), portrait.change};
    const struct mismatch *first = &change.tally.first;
    if (change.tally.values)
        printf("       %schanged%s %s; first %s: %s to %s\n", color(DIM), color(PLAIN),
               share_of_elements(change.tally.elements, &change.extent), mismatch_place(&change, first),
               value_text(first->expected, false).text, value_text(first->actual, false).text);
    else if (portrait.blobs[0] && portrait.blobs[1])
        printf("       %safter%s   unchanged\n", color(DIM), color(PLAIN));
    free(change.label);
    return true;
}

static void print_circumstances(struct reader *reader, const struct call *call)
{
    const Cap__Call *launch = call->launch;
    show_fact("Range", "global %s, local %s%s%s",
              human_sizes(launch->global_size, launch->n_global_size, "none"),
              human_sizes(launch->local_size, launch->n_local_size, "left to the driver"),
              launch->n_global_offset ? ", offset " : "",
              human_sizes(launch->global_offset, launch->n_global_offset, ""));
    show_fact("Enqueued", "%s after the start, on %squeue %" PRIu64 " by thread %u%s%s",
              human_time(launch->time), launch->out_of_order ? "out-of-order " : "", launch->queue,
              launch->thread, call_duration(call) ? "; ran for about " : "",
              call_duration(call) ? human_time(call_duration(call)) : "");
    size_t count = 0;
    char **frames = site_frames(reader, launch->site, &count);
    for (size_t i = 0; i < count; i++) {
        show_fact(i ? "" : "From", "%s", frames[i]);
        free(frames[i]);
    }
    free(frames);
}

bool show_call(struct reader *reader, const struct call *call, const struct typed_call *typed,
               struct failure *why)
{
    const char *remark = call_remark(call);
    printf("%sCall %" PRIu64 ": %s%s (%s%s%s)\n", color(BOLD), call->number, safe(call->kernel->name),
           color(PLAIN), call_state_name(call->state), *remark ? ": " : "", remark);
    printf("%s\n\n", safe(signature_text(call, typed)));
    bool shown = true;
    for (size_t i = 0; shown && i < call->launch->n_arguments; i++) {
        printf("%4zu %s%s%s = ", i, color(BOLD), safe(argument_label(typed, i)), color(PLAIN));
        printf("%s%s\n", safe(argument_summary(call, typed, i)),
               typed->arguments[i].origin == TYPE_FROM_USER ? " [your --type]" : "");
        shown = !argument_has_memory(call->launch->arguments[i]) || print_memory(reader, call, typed, i, why);
    }
    for (size_t i = 0; shown && i < call->region_count; i++) {
        const struct call_region *region = &call->regions[i];
        bool reached = region->shape->kind >= CAP__REGION__KIND__SVM;
        for (size_t a = 0; a < call->launch->n_arguments; a++)
            reached &=
                !argument_has_memory(call->launch->arguments[a]) || call->launch->arguments[a]->region != i;
        if (reached)
            printf("     through pointers: %s at 0x%" PRIx64 " (memory %" PRIu64 ")%s\n",
                   human_size(region->shape->size), region->shape->address, region->shape->allocation,
                   !region->after                    ? ""
                   : region->after == region->before ? ", unchanged"
                                                     : ", changed");
    }
    if (!shown)
        return false;
    putchar('\n');
    if (!typed->signature && call->launch->n_arguments)
        show_fact("Types", "%s, since %s; --type ARG=TYPE gives one",
                  call->kernel->n_parameters ? "only as the driver told" : "unknown", typed->why_not.text);
    print_circumstances(reader, call);
    return show_device(reader, call->launch->device, why) &&
           (!call->kernel->build || show_build(reader, call->kernel->build, why));
}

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
    json_object *row = json_add(list, NULL, json_new());
    struct portrait portrait;
    json_add_text(row, "name", argument_label(typed, index));
    json_add_text(row, "kind", kinds[argument->kind]);
    json_add_text(row, "declared", *own->declared ? own->declared : NULL);
    json_add_text(row, "type", own->origin ? own->type->name : NULL);
    json_add_text(row, "type_from", origins[own->origin]);
    json_add_count(row, "size", argument->value.len + argument->size);
    if (argument->kind == CAP__ARGUMENT__KIND__VALUE && argument->value.len == own->type->size)
        json_add_text(row, "value", transient(element_text(own->type, argument->value.data, UINT64_MAX)));
    json_add_text(row, "summary", argument_summary(call, typed, index));
    if (!argument_has_memory(argument))
        return true;
    if (!portray(&portrait, reader, call, typed, index, why))
        return false;
    json_add_count(row, "allocation", call->regions[argument->region].shape->allocation);
    json_add_count(row, "offset", call->regions[argument->region].shape->offset + argument->offset);
    json_add_count(row, "elements", extent_elements(&portrait.extent));
    for (int after = 0; after < 2 && portrait.blobs[after]; after++)
        add_statistics(row, after ? "after" : "before", &portrait.statistics[after]);
    if (portrait.blobs[1])
        json_add_count(row, "changed", portrait.change.elements);
    return true;
}

bool show_call_as_json(struct reader *reader, const struct call *call, const struct typed_call *typed,
                       struct failure *why)
{
    const Cap__Device *device = reader_definition(reader, RECORD_DEVICE, call->launch->device, why);
    const Cap__Build *build =
        call->kernel->build ? reader_definition(reader, RECORD_BUILD, call->kernel->build, why) : NULL;
    if (!device || (call->kernel->build && !build))
        return false;
    json_object *row = json_of_call(call), *list = json_add(row, "arguments", json_new_list());
    bool shown = true;
    for (size_t i = 0; shown && i < call->launch->n_arguments; i++)
        shown = add_argument(list, reader, call, typed, i, why);
    json_add_text(row, "signature", signature_text(call, typed));
    json_add_text(row, "types_missing", typed->signature ? NULL : typed->why_not.text);
    json_add_text(row, "options", build ? build->options : NULL);
    json_add_text(row, "device_name", device->name);
    json_add_text(row, "platform", device->platform_name);
    json_add_text(row, "driver", device->driver_version);
    list = json_add(row, "driver_variables", json_new_list());
    for (size_t i = 0; i < device->n_variables; i++)
        json_add_text(list, NULL, device->variables[i]);
    size_t count = 0;
    char **frames = site_frames(reader, call->launch->site, &count);
    list = json_add(row, "site", json_new_list());
    for (size_t i = 0; i < count; i++)
        json_add_text(list, NULL, transient(frames[i]));
    free(frames);
    if (shown)
        json_print(row);
    else
        json_object_put(row);
    return shown;
}
