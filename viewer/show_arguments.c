/* What each argument is, in a line and without its contents. */
#include "viewer/show.h"

#include "base/must.h"
#include "base/names.h"
#include "base/opencl.h"
#include "viewer/terminal.h"

#include <inttypes.h>

enum { MOST_VALUES = 16 };

const char *signature_text(const struct call *call, const struct typed_call *typed)
{
    char *text = nullptr;
    for (size_t i = 0; i < call->launch->n_arguments; i++) {
        const char *declared = *typed->arguments[i].declared ? typed->arguments[i].declared : "?";
        text_append(&text, ", ", "%s%s%s", declared, text_ends(declared, "*") ? "" : " ",
                    argument_label(typed, i));
    }
    const char *signature = transient(FORMAT("kernel void %s(%s)", call->kernel->name, text ? text : "void"));
    free(text);
    return signature;
}

const char *type_options(const struct call *call, const struct typed_call *typed)
{
    char *text = COPY("");
    for (size_t i = 0; i < call->launch->n_arguments; i++)
        if (typed->arguments[i].origin == TYPE_FROM_USER)
            text_append(&text, "", " --type %s",
                        shell_word(transient(
                            FORMAT("%s=%s", argument_label(typed, i), typed->arguments[i].type->name))));
    return transient(text);
}

static const char *constant_text(uint32_t value)
{
    return image_constant_name(value) ? image_constant_name(value) : transient(FORMAT("0x%x", value));
}

static const char *memory_summary(const struct call *call, const struct typed_call *typed, size_t index)
{
    static const char *const kinds[] = {"buffer", "image", "SVM", "host USM", "device USM", "shared USM"};
    const Cap__Argument *argument = call->launch->arguments[index];
    const Cap__Region *shape = call->regions[argument->region].shape;
    const Type__Type *type = typed->arguments[index].type;
    const Cap__Image *image = argument->kind == CAP__ARGUMENT__KIND__IMAGE ? argument->image : nullptr;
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
    char *text = nullptr;
    size_t count = argument->value.len / typed->type->size;
    for (size_t i = 0; i < count && i < MOST_VALUES; i++)
        text_append(
            &text, " ", "%s",
            transient(element_text(typed->type, argument->value.data + i * typed->type->size, MOST_VALUES)));
    if (count != 1 || typed->origin == TYPE_UNKNOWN)
        text_append(&text, " ", "%s(%s%s)", count > MOST_VALUES ? "... " : "",
                    counted(argument->value.len, "byte"),
                    typed->origin == TYPE_UNKNOWN ? " of unknown type" : "");
    else if (!text_has_word(typed->declared, typed->type->name))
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
