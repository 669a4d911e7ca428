/* One call of a host program: its memory, its arguments, the launch and the comparison. */
#include "export/host.h"

#include "analysis/elements.h"
#include "viewer/terminal.h"

#include <inttypes.h>

struct writing {
    struct host *host;
    enum language language;
    FILE *out;
    struct call call;
    struct typed_call typed;
    char **names; /* of the regions' variables, and then of the values' */
    size_t name_count;
    const char **parts; /* for each argument that is a lone part, its variable */
};

static bool is_taken(const struct writing *writing, const char *name)
{
    /* Letter case does not tell files apart on every system. */
    for (size_t i = 0; i < writing->name_count; i++)
        if (!strcasecmp(writing->names[i], name))
            return true;
    return false;
}

static const char *add_name(struct writing *writing, const char *wanted)
{
    char *name = COPY(literal_identifier(wanted));
    while (is_taken(writing, name))
        text_append(&name, "_", "%zu", writing->name_count);
    APPEND(writing->names, writing->name_count, name);
    return name;
}

static bool covers(const struct call *call, const Cap__Argument *argument)
{
    return !argument->lone_part && !argument->offset &&
           argument->size == call->regions[argument->region].shape->size;
}

/* A region goes by the name of the first argument in it. */
static const char *region_label(const struct writing *writing, size_t region)
{
    const Cap__Call *launch = writing->call.launch;
    for (size_t i = 0; i < launch->n_arguments; i++)
        if (argument_has_memory(launch->arguments[i]) && launch->arguments[i]->region == region)
            return transient(FORMAT(covers(&writing->call, launch->arguments[i]) ? "%s" : "%s_parent",
                                    argument_label(&writing->typed, i)));
    return transient(FORMAT("reached%zu", region));
}

static const char *file_of(struct writing *writing, size_t region, bool after)
{
    const struct call_region *own = &writing->call.regions[region];
    if (!writing->call.inputs)
        return literal_string(writing->language, nullptr);
    const char *name = host_datum(writing->host, after ? own->after : own->before, own->shape->size,
                                  transient(FORMAT("data/%" PRIu64 "-%s.%s", writing->call.number,
                                                   writing->names[region], after ? "out" : "in")));
    return name ? literal_string(writing->language, name) : nullptr;
}

/* An image has a `file` or a `base`; the other is null. */
static const char *image_of(struct writing *writing, const Cap__Image *image, uint64_t flags, uint64_t size,
                            const char *file, const char *base)
{
    enum language language = writing->language;
    const char *none = literal_string(language, nullptr);
    char *shape =
        FORMAT("%s, %s, %s, %" PRIu64 ", %" PRIu64 ", %" PRIu64 ", %" PRIu64,
               literal_constant(language, image->type), literal_constant(language, image->channel_order),
               literal_constant(language, image->channel_type), image->width, image->rows, image->slices,
               image->row_pitch);
    host_need(writing->host, "image");
    return transient(FORMAT("image(\n        %s,\n        %s,\n        %" PRIu64 ", %s, %s)",
                            literal_flags(language, flags, false),
                            host_list(writing->host, "size_t", transient(shape), false), size,
                            file ? file : none, base ? base : none));
}

static bool is_filled_when_made(const struct call *call, size_t region)
{
    return call->inputs && region_has_lone_parts(call, region);
}

static bool write_region(struct writing *writing, size_t region)
{
    struct host *host = writing->host;
    const Cap__Region *shape = writing->call.regions[region].shape;
    const char *name = writing->names[region], *file = file_of(writing, region, false), *made = nullptr;
    if (!file)
        return false;
    if (shape->kind == CAP__REGION__KIND__IMAGE) {
        made = image_of(writing, shape->image, shape->flags, shape->size, file, nullptr);
    } else if (shape->kind == CAP__REGION__KIND__BUFFER) {
        const char *maker = is_filled_when_made(&writing->call, region) ? "untouched_buffer" : "buffer";
        host_need(host, maker);
        made = transient(FORMAT("%s(%s, %" PRIu64 ", %s)", maker,
                                literal_flags(writing->language, shape->flags, false), shape->size, file));
    } else {
        host_need(host, "shared");
        if (shape->kind != CAP__REGION__KIND__SVM)
            export_note(host->job, "unified shared memory is exported as shared virtual memory");
        made = transient(FORMAT(
            "shared_memory(%s, 0x%" PRIx64 ", %" PRIu64 ", %s)",
            literal_flags(writing->language, shape->kind == CAP__REGION__KIND__SVM ? shape->flags : 0, true),
            shape->address, shape->size, file));
    }
    host_statement(host, writing->out, "struct memory *", nullptr, "%s = %s", name, made);
    return true;
}

/* The region itself, or a sub-buffer or an image that shares its bytes. */
static const char *memory_of(struct writing *writing, const Cap__Argument *argument)
{
    const Cap__Region *shape = writing->call.regions[argument->region].shape;
    const char *memory = writing->names[argument->region];
    if (!covers(&writing->call, argument)) {
        host_need(writing->host, "part");
        memory = transient(FORMAT("sub_buffer(%s, %s, %" PRIu64 ", %" PRIu64 ")", memory,
                                  literal_flags(writing->language, argument->flags, false), argument->offset,
                                  argument->size));
    }
    bool is_view = argument->kind == CAP__ARGUMENT__KIND__IMAGE &&
                   (shape->kind != CAP__REGION__KIND__IMAGE ||
                    argument->image->channel_order != shape->image->channel_order);
    return is_view ? image_of(writing, argument->image, argument->flags, argument->size, nullptr, memory)
                   : memory;
}

/* Arguments that were one object stay one. */
static const char *lone_part_of(struct writing *writing, size_t index)
{
    size_t twin = argument_twin(&writing->call, index);
    if (twin == index) {
        writing->parts[index] = add_name(writing, argument_label(&writing->typed, index));
        host_statement(writing->host, writing->out, "struct memory *", nullptr, "%s = %s",
                       writing->parts[index], memory_of(writing, writing->call.launch->arguments[index]));
    }
    return writing->parts[twin];
}

/* Sets `*kind` to the end of the setter's name, and returns what follows the index. */
static const char *setting_of(struct writing *writing, size_t index, const char **kind)
{
    const Cap__Argument *argument = writing->call.launch->arguments[index];
    enum language language = writing->language;
    const char *name = nullptr;
    switch (argument->kind) {
    case CAP__ARGUMENT__KIND__VALUE:
        *kind = "value";
        name = add_name(writing, argument_label(&writing->typed, index));
        if (literal_declare(language, writing->out, name, &writing->typed.arguments[index], argument->value))
            host_need(writing->host, "struct");
        return language == LANGUAGE_C ? transient(FORMAT("&%s, sizeof %s", name, name)) : name;
    case CAP__ARGUMENT__KIND__LOCAL:
        *kind = "local";
        return transient(FORMAT("%" PRIu64, argument->size));
    case CAP__ARGUMENT__KIND__SAMPLER:
        *kind = "sampler";
        return transient(FORMAT("%s, %s, %s",
                                argument->sampler->normalized ? language == LANGUAGE_C ? "CL_TRUE" : "True"
                                : language == LANGUAGE_C      ? "CL_FALSE"
                                                              : "False",
                                literal_constant(language, argument->sampler->addressing),
                                literal_constant(language, argument->sampler->filter)));
    case CAP__ARGUMENT__KIND__POINTER:
        *kind = "pointer";
        return transient(FORMAT("%s, %" PRIu64, writing->names[argument->region], argument->offset));
    default:
        *kind = "memory";
        return !argument_has_memory(argument) ? literal_string(language, nullptr)
               : argument->lone_part          ? lone_part_of(writing, index)
                                              : memory_of(writing, argument);
    }
}

static void write_argument(struct writing *writing, size_t index)
{
    const struct typed_argument *typed = &writing->typed.arguments[index];
    const char *kind = nullptr, *setting = setting_of(writing, index, &kind);
    host_need(writing->host, kind);
    host_statement(
        writing->host, writing->out, nullptr,
        transient(FORMAT("%s%s%s", typed->declared,
                         *typed->declared && *typed->name && !text_ends(typed->declared, "*") ? " " : "",
                         typed->name)),
        "set_%s(kernel, %zu, %s)", kind, index, setting);
}

static const char *sizes_of(struct writing *writing, const uint64_t *sizes, size_t count)
{
    char *items = nullptr;
    for (size_t i = 0; i < count; i++)
        text_append(&items, ", ", "%" PRIu64 "%s", sizes[i],
                    sizes[i] > INT64_MAX && writing->language == LANGUAGE_C ? "u" : "");
    return host_list(writing->host, "size_t", items ? transient(items) : nullptr, false);
}

static void write_launch(struct writing *writing)
{
    const Cap__Call *launch = writing->call.launch;
    for (size_t i = 0; i <= launch->n_global_size; i++)
        if (i < launch->n_global_size ? !launch->global_size[i] : !i)
            host_need(writing->host, "empty");
    host_statement(writing->host, writing->out, nullptr, "offset, global size, local size",
                   "launch(kernel, %s%s, %s, %s)",
                   writing->language == LANGUAGE_C ? transient(FORMAT("%u, ", launch->dimensions)) : "",
                   sizes_of(writing, launch->global_offset, launch->n_global_offset),
                   sizes_of(writing, launch->global_size, launch->n_global_size),
                   sizes_of(writing, launch->local_size, launch->n_local_size));
}

static bool write_comparisons(struct writing *writing)
{
    size_t count = 0;
    struct extent *extents = extents_of_call(&writing->call, &writing->typed, &count);
    bool sound = true;
    for (struct extent *extent = extents; sound && count--; extent++) {
        extent_uncover_padding(extent);
        const char *file = file_of(writing, extent->region, true);
        if (!(sound = file) || !extent_elements(extent))
            continue;
        host_need(writing->host, "compare");
        host_statement(
            writing->host, writing->out, nullptr, nullptr,
            "compare(%s, %s, \"%s\", %" PRIu64 ", %" PRIu64 ", %s)", writing->names[extent->region],
            literal_string(writing->language,
                           safe(transient(extent_label(extent, &writing->call, &writing->typed)))),
            literal_layout(extent->type), extent->offset, extent_elements(extent) * extent->type->size, file);
    }
    free(extents);
    return sound;
}

static bool write_body(struct writing *writing)
{
    struct host *host = writing->host;
    const struct call *call = &writing->call;
    bool compared = call->state == CALL_COMPLETE, in_c = writing->language == LANGUAGE_C;
    host_statement(host, writing->out, "cl_kernel ", nullptr, "kernel = create_kernel(program, %s)",
                   literal_string(writing->language, call->kernel->name));
    for (size_t i = 0; i < call->region_count; i++)
        add_name(writing, region_label(writing, i));
    /* Pointers in a buffer can be moved only once all shared memory has been made. */
    for (int filled = 0; filled < 2; filled++)
        for (size_t i = 0; i < call->region_count; i++)
            if (is_filled_when_made(call, i) == filled && !write_region(writing, i))
                return false;
    fputc('\n', writing->out);
    for (size_t i = 0; i < call->launch->n_arguments; i++)
        if (call->launch->arguments[i]->kind != CAP__ARGUMENT__KIND__UNSET)
            write_argument(writing, i);
    write_launch(writing);
    fputc('\n', writing->out);
    if (compared && !write_comparisons(writing))
        return false;
    host_statement(host, writing->out, nullptr, nullptr, "conclude(%s%s, %s)", in_c ? "kernel, " : "",
                   literal_string(writing->language, transient(FORMAT("call %" PRIu64 " (%s)", call->number,
                                                                      safe(call->kernel->name)))),
                   in_c       ? compared ? "1" : "0"
                   : compared ? "True"
                              : "False");
    return true;
}

bool host_write_call(struct host *host, uint64_t number)
{
    struct writing writing = {.host = host, .language = host->language, .out = host->calls.file};
    bool in_c = host->language == LANGUAGE_C;
    if (!call_load(&writing.call, host->job->choice->reader, number, &host->job->why))
        return false;
    typing_apply(host->job->typing, &writing.call, &writing.typed);
    writing.parts = NEW_ARRAY(const char *, writing.call.launch->n_arguments);
    host_need(host, "call");
    fprintf(writing.out,
            in_c ? "static void call_%" PRIu64 "(cl_program program)\n{\n"
                 : "def call_%" PRIu64 "(program):\n",
            number);
    bool sound = write_body(&writing);
    fputs(in_c ? "}\n\n" : "\n\n", writing.out);
    host_statement(host, host->steps.file, nullptr, nullptr, "call_%" PRIu64 "(program_%" PRIu64 ")", number,
                   writing.call.kernel->build);
    while (writing.name_count)
        free(writing.names[--writing.name_count]);
    free(writing.names);
    free(writing.parts);
    typed_call_free(&writing.typed);
    call_free(&writing.call);
    return sound;
}
