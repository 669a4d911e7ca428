#include "replay/edited_arguments.h"

#include "analysis/elements.h"
#include "analysis/npy.h"
#include "analysis/values.h"
#include "base/opencl.h"
#include "format/contents.h"

#include <fnmatch.h>
#include <inttypes.h>

static const char *name_end(const char *edit)
{
    return edit + strcspn(edit, ".[= ");
}

bool argument_edit_find(const char *edit, const struct typed_call *typed, const struct call *call,
                        size_t *index, struct failure *why)
{
    char *name = must(strndup(edit, name_end(edit) - edit));
    bool found = typed_call_find(typed, call, name, index, why);
    free(name);
    return found;
}

/* The bytes that an edit is for. */
struct subject {
    const struct typed_argument *typed;
    const char *path, *text;
    uint8_t *bytes;
    uint64_t size;
    bool is_array;
};

static bool read_file(const struct subject *subject, const char *name, struct failure *why)
{
    const Type__Type *type = subject->typed->type;
    if (*subject->path)
        return FAIL(why, "a file gives the whole argument: leave out '%s'", subject->path);
    if (!fnmatch("*.@(csv|tsv|txt|json|png|npz|gz|zip)", name, FNM_EXTMATCH | FNM_CASEFOLD))
        return FAIL(why,
                    "only .npy and raw bytes are read; 'clcap dump --format npy' gives a file to start from");
    /* The shell leaves a tilde alone after the @. */
    const char *home = text_starts(name, "~/") ? getenv("HOME") : nullptr;
    char *path = home ? FORMAT("%s%s", home, name + 1) : COPY(name);
    size_t size = 0;
    char *file = text_read_file(path, BLOB_SIZE_LIMIT, &size);
    bool read = false;
    if (!file)
        failure_set(why, "cannot read %s: %m", path);
    else if (npy_is(file, size))
        read = npy_read(file, size, type, subject->size / type->size, subject->bytes, why);
    else if (!fnmatch("*.npy", name, FNM_CASEFOLD))
        failure_set(why, "it does not begin as a .npy file does");
    else if ((read = size == subject->size))
        memcpy(subject->bytes, file, size);
    else
        failure_set(why, "it holds %zu bytes, and %" PRIu64 " are expected (%" PRIu64 " of type %s)", size,
                    subject->size, subject->size / type->size, type->name);
    free(file);
    free(path);
    return read;
}

static bool assign(const struct subject *subject, struct failure *why)
{
    const Type__Type *type = subject->typed->type;
    if (*subject->text == '@')
        return read_file(subject, subject->text + 1, why);
    if (subject->typed->origin == TYPE_UNKNOWN && strcmp(subject->text, "0") != 0)
        return FAIL(why, "the argument's type is not known: give it with --type ARG=TYPE");
    if (!subject->is_array && subject->typed->origin != TYPE_UNKNOWN)
        return type->size == subject->size
                   ? values_assign(type, subject->path, subject->text, subject->bytes, why)
                   : FAIL(why, "the argument has %" PRIu64 " bytes, and type %s %" PRIu64, subject->size,
                          type->name, type->size);
    return values_assign_array(type, subject->size / type->size, subject->path, subject->text, subject->bytes,
                               why);
}

static void move_pixels(const struct extent *extent, uint8_t *rows, uint8_t *pixels, bool into_rows)
{
    const uint64_t size = extent->type->size;
    for (uint64_t at = 0, run; (run = extent_next_run(extent, &at, extent_elements(extent)));
         at += run, pixels += run * size)
        memcpy(into_rows ? rows + at * size : pixels, into_rows ? pixels : rows + at * size, run * size);
}

/* An edit counts an image's pixels as `dump` does, and leaves its row padding alone. */
static bool assign_memory(struct subject subject, const Cap__Argument *argument, struct failure *why)
{
    const struct extent extent = {.size = subject.size,
                                  .type = subject.typed->type,
                                  .image = argument->kind == CAP__ARGUMENT__KIND__IMAGE ? argument->image
                                                                                        : nullptr};
    if (extent_total(&extent) == extent_elements(&extent))
        return assign(&subject, why);
    uint8_t *rows = subject.bytes;
    subject.size = extent_total(&extent) * extent.type->size;
    subject.bytes = NEW_ARRAY(uint8_t, subject.size);
    move_pixels(&extent, rows, subject.bytes, false);
    bool assigned = assign(&subject, why);
    move_pixels(&extent, rows, subject.bytes, true);
    free(subject.bytes);
    return assigned;
}

/* Only then is an edited input expected to stay as it is. Other memory that the recorded call left unchanged
 * may be an output that an earlier call had already filled, and a kernel that fails to write it must differ.
 */
static bool is_only_read(const struct typed_argument *typed, const Cap__Argument *argument,
                         const Cap__Call *launch)
{
    for (size_t i = 0; i < launch->n_arguments; i++) {
        const Cap__Argument *other = launch->arguments[i];
        if (other != argument && argument_has_memory(other) && other->region == argument->region &&
            !(other->flags & CL_MEM_READ_ONLY))
            return false;
    }
    /* In "int *const", it is the pointer that is constant. */
    char *target = must(strndup(typed->declared, strcspn(typed->declared, "*")));
    bool only_read = argument->flags & CL_MEM_READ_ONLY;
    static const char *const words[] = {"const", "constant", "__constant", "read_only", "__read_only"};
    for (size_t i = 0; i < COUNT(words); i++)
        only_read |= text_has_word(target, words[i]);
    free(target);
    return only_read;
}

static bool edit_memory(struct subject subject, const Cap__Argument *argument, struct fleet *fleet,
                        struct call *call, struct failure *why)
{
    size_t region = argument->region;
    struct contents contents;
    if (!call->inputs || region >= call->inputs->n_contents)
        return FAIL(why, "the call has no inputs to change");
    uint64_t *before = &call->inputs->contents[region],
             *after = call->outputs && region < call->outputs->n_contents ? &call->outputs->contents[region]
                                                                          : nullptr;
    struct blob_prefix old, ended = {};
    if (!contents_peek(fleet->reader, *before, &old, why) ||
        (after && !contents_peek(fleet->reader, *after, &ended, why)) ||
        !contents_open(&contents, fleet->reader, *before, why))
        return false;
    uint8_t *bytes = NEW_ARRAY(uint8_t, contents.size);
    bool sound = contents.size == call->launch->regions[region]->size ||
                 FAIL(why, "the contents of a region do not have its size");
    subject.bytes = sound ? bytes + argument->offset : nullptr;
    subject.size = argument->size;
    subject.is_array = true;
    if ((sound = sound && contents_read(&contents, 0, contents.size, bytes, why) &&
                 assign_memory(subject, argument, why))) {
        *before = edits_store(fleet, bytes, contents.size);
        if (after && hash_equal(old.hash, ended.hash) && is_only_read(subject.typed, argument, call->launch))
            *after = *before;
    }
    free(bytes);
    contents_close(&contents);
    return sound;
}

static bool edit_argument(struct subject subject, Cap__Argument *argument, struct fleet *fleet,
                          struct call *call, struct failure *why)
{
    bool is_null = !*subject.path && !strcasecmp(subject.text, "null");
    switch (argument->kind) {
    case CAP__ARGUMENT__KIND__VALUE:
        subject.bytes = argument->value.data;
        subject.size = argument->value.len;
        return assign(&subject, why);
    case CAP__ARGUMENT__KIND__LOCAL:
        return (!*subject.path && parse_size(subject.text, &argument->size, why) && argument->size) ||
               FAIL(why, "it is local memory, which takes a size in bytes, such as 4096 or 16KiB");
    case CAP__ARGUMENT__KIND__BUFFER:
    case CAP__ARGUMENT__KIND__POINTER:
        if (!is_null)
            return edit_memory(subject, argument, fleet, call, why);
        argument->kind = CAP__ARGUMENT__KIND__NULL;
        return true;
    case CAP__ARGUMENT__KIND__IMAGE:
        return edit_memory(subject, argument, fleet, call, why);
    case CAP__ARGUMENT__KIND__SAMPLER:
        return FAIL(why, "a sampler cannot be changed here; declare another in the source, with --source");
    default:
        return is_null ||
               FAIL(why, "the recorded argument is null or unset, so it has no contents to change");
    }
}

bool argument_edit_apply(const char *edit, const struct typed_argument *typed, size_t index,
                         struct fleet *fleet, struct call *call, struct failure *why)
{
    const char *start = name_end(edit), *text = strchr(edit, '=') + 1;
    char *path = must(strndup(start, strcspn(start, "= ")));
    bool edited =
        edit_argument((struct subject){.typed = typed, .path = path, .text = text + strspn(text, " ")},
                      call->launch->arguments[index], fleet, call, why);
    free(path);
    return edited;
}
