#include "analysis/typing.h"

#include "analysis/choice.h"
#include "analysis/parse.h"
#include "base/must.h"
#include "base/opencl.h"
#include "format/table.h"

struct parsed {
    uint64_t key[2]; /* the build and the device, whose macros count */
    Type__Reply *reply;
    UT_hash_handle hh;
};

struct typing {
    struct reader *reader;
    char *const *overrides;
    size_t override_count;
    struct parsed *parsed;
};

struct typing *typing_open(struct reader *reader, char *const *overrides, size_t count)
{
    struct typing *typing = NEW(struct typing);
    *typing = (struct typing){reader, overrides, count, nullptr};
    return typing;
}

void typing_close(struct typing *typing)
{
    if (!typing)
        return;
    for (struct parsed *each = typing->parsed; each; each = each->hh.next)
        record_free(each->reply);
    TABLE_FREE(typing->parsed);
    free(typing);
}

const char *typing_override(const struct typing *typing, size_t index)
{
    return index < typing->override_count ? typing->overrides[index] : nullptr;
}

static const Type__Reply *parse_once(struct typing *typing, uint64_t number, uint64_t device_number,
                                     struct failure *why)
{
    struct parsed *parsed = nullptr;
    const uint64_t key[] = {number, device_number};
    HASH_FIND(hh, typing->parsed, key, sizeof key, parsed);
    if (!parsed) {
        const Cap__Build *build = reader_definition(typing->reader, RECORD_BUILD, number, why);
        const Cap__Device *device =
            build ? reader_definition(typing->reader, RECORD_DEVICE, device_number, why) : nullptr;
        if (!device)
            return nullptr;
        parsed = NEW(struct parsed);
        memcpy(parsed->key, key, sizeof key);
        parsed->reply = parse_build(typing->reader, build, device);
        HASH_ADD(hh, typing->parsed, key, sizeof key, parsed);
    }
    if (*parsed->reply->error)
        failure_set(why, "%s", parsed->reply->error);
    return parsed->reply;
}

/* The type that the driver names, if that is a scalar or a vector: it does not resolve typedefs. */
static const Type__Type *told_type(const Cap__Parameter *parameter)
{
    char name[32];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(parameter->type, "*"), parameter->type);
    return strchr(parameter->type, '*') == strrchr(parameter->type, '*') && strcmp(name, "byte") != 0
               ? type_builtin(name)
               : nullptr;
}

/* The parser lacks some of the compiler's macros, and so may have read another branch of the source. */
static bool fits(const Type__Signature *signature, const struct call *call)
{
    if (signature->n_parameters != call->launch->n_arguments)
        return false;
    for (size_t i = 0; i < signature->n_parameters; i++) {
        const Type__Parameter *parameter = signature->parameters[i];
        const Cap__Argument *argument = call->launch->arguments[i];
        const Type__Type *type = parameter->type, *told = i < call->kernel->n_parameters
                                                              ? told_type(call->kernel->parameters[i])
                                                              : nullptr;
        if (type && told && strcmp(type->name, told->name) != 0)
            return false;
        if (argument->kind == CAP__ARGUMENT__KIND__VALUE &&
            (parameter->pointer ? argument->value.len != sizeof(cl_mem)
                                : type && type->size != argument->value.len))
            return false;
        if ((argument->kind == CAP__ARGUMENT__KIND__BUFFER ||
             argument->kind == CAP__ARGUMENT__KIND__POINTER) &&
            !parameter->pointer)
            return false;
    }
    return true;
}

static void find_signature(struct typing *typing, const struct call *call, struct typed_call *typed)
{
    size_t count = 0;
    uint64_t *builds = source_builds(typing->reader, call->kernel->build, &count);
    failure_set(&typed->why_not, count ? "the parser did not find the kernel in the source"
                                       : "the capture has no source for this program");
    for (size_t b = 0; !typed->program && b < count; b++) {
        const Type__Reply *reply = parse_once(typing, builds[b], call->launch->device, &typed->why_not);
        for (size_t k = 0; reply && k < reply->n_kernels; k++) {
            if (strcmp(reply->kernels[k]->name, call->kernel->name) != 0)
                continue;
            if (!fits(reply->kernels[k], call)) {
                failure_set(&typed->why_not, "the kernel as parsed does not fit the recorded arguments");
                continue;
            }
            typed->signature = reply->kernels[k];
            typed->source_build = builds[b];
            typed->program = reply;
        }
    }
    free(builds);
}

static struct typed_argument type_argument(const struct call *call, const Type__Signature *signature,
                                           size_t index)
{
    const Cap__Argument *argument = call->launch->arguments[index];
    struct typed_argument typed = {"", "", nullptr, TYPE_UNKNOWN, nullptr};
    if (index < call->kernel->n_parameters) {
        const Cap__Parameter *parameter = call->kernel->parameters[index];
        typed = (struct typed_argument){parameter->name, parameter->type, told_type(parameter),
                                        TYPE_FROM_DRIVER, nullptr};
    }
    if (signature) {
        const Type__Parameter *parameter = signature->parameters[index];
        typed.name = *parameter->name ? parameter->name : typed.name;
        typed.declared = *parameter->doubt && *typed.declared ? typed.declared : parameter->declared;
        typed.doubt = *parameter->doubt ? parameter->doubt : nullptr;
        /* What was padding to the recorded driver may be data to another. */
        if (typed.doubt && typed.type && type_has_padding(typed.type))
            typed.type = nullptr;
        if (parameter->type) {
            typed.type = parameter->type;
            typed.origin = TYPE_FROM_SOURCE;
        }
    }
    if (argument->kind == CAP__ARGUMENT__KIND__IMAGE) {
        typed.type = type_of_pixel(argument->image);
        typed.origin = TYPE_FROM_IMAGE;
    }
    if (!typed.type || !type_valid(typed.type) ||
        (argument->kind == CAP__ARGUMENT__KIND__VALUE && typed.type->size != argument->value.len)) {
        typed.type = type_of_bytes();
        typed.origin = TYPE_UNKNOWN;
    }
    return typed;
}

static const Type__Type *type_named(const Type__Reply *home, const char *text)
{
    text += strspn(text, " ");
    char *name = COPY(text + (text_starts(text, "struct ") ? strlen("struct ") : 0));
    for (size_t length = strlen(name); length && strchr(" *", name[length - 1]);)
        name[--length] = '\0';
    const Type__Type *type = type_builtin(!strcmp(name, "bytes") ? "byte" : name);
    for (size_t i = 0; !type && home && i < home->n_named; i++)
        if (!strcmp(home->named[i]->name, name) && type_valid(home->named[i]))
            type = home->named[i];
    free(name);
    return type;
}

/* From the worst fit to the best. */
enum override_fit { NO_SUCH_ARGUMENT, NO_SUCH_TYPE, APPLIED };

static enum override_fit apply_override(const char *override, const struct call *call,
                                        struct typed_call *typed, struct failure *why)
{
    const Type__Reply *home = typed->program;
    const char *equals = strchr(override, '=');
    if (!equals) {
        failure_set(why, "it should be ARG=TYPE, such as weights=float4 or 0=uint");
        return NO_SUCH_ARGUMENT;
    }
    char *name = must(strndup(override, equals - override));
    size_t index = 0;
    bool found = typed_call_find(typed, call, name, &index, why);
    free(name);
    const Type__Type *type = found ? type_named(home, equals + 1) : nullptr;
    if (found && !type) {
        char *own = nullptr;
        for (size_t i = 0; home && i < home->n_named; i++)
            if (*home->named[i]->name && !(own && text_has_word(own, home->named[i]->name)))
                text_append(&own, " ", "%s", home->named[i]->name);
        failure_set(why, "there is no type '%s'; there are " BUILTIN_TYPE_NAMES "%s%s", equals + 1,
                    own ? ", and the program's own: " : "", own ? own : "");
        free(own);
        return NO_SUCH_TYPE;
    }
    if (type) {
        typed->arguments[index].type = type;
        typed->arguments[index].origin = TYPE_FROM_USER;
    }
    return found ? APPLIED : NO_SUCH_ARGUMENT;
}

static void type_from_capture(struct typing *typing, const struct call *call, struct typed_call *typed)
{
    typing_apply_quickly(call, typed);
    find_signature(typing, call, typed);
    for (size_t i = 0; typed->program && i < call->launch->n_arguments; i++)
        typed->arguments[i] = type_argument(call, typed->signature, i);
}

void typing_apply_quickly(const struct call *call, struct typed_call *typed)
{
    *typed = (struct typed_call){.arguments = NEW_ARRAY(struct typed_argument, call->launch->n_arguments)};
    for (size_t i = 0; i < call->launch->n_arguments; i++)
        typed->arguments[i] = type_argument(call, nullptr, i);
}

void typing_apply(struct typing *typing, const struct call *call, struct typed_call *typed)
{
    struct failure ignored;
    type_from_capture(typing, call, typed);
    for (size_t i = 0; i < typing->override_count; i++)
        apply_override(typing->overrides[i], call, typed, &ignored);
}

bool typing_check(struct typing *typing, const struct choice *choice, struct failure *why)
{
    for (size_t i = 0; i < typing->override_count; i++) {
        enum override_fit best = NO_SUCH_ARGUMENT;
        struct failure reason;
        failure_set(&reason, "no call is chosen");
        for (uint64_t number = 0, tried = 0;
             best != APPLIED && (number = choice_next_call(choice, number));) {
            struct call call;
            struct typed_call typed;
            if (!call_load(&call, typing->reader, number, best ? why : &reason))
                continue;
            if (call.launch->kernel != tried) {
                type_from_capture(typing, &call, &typed);
                enum override_fit fit =
                    apply_override(typing->overrides[i], &call, &typed, best ? why : &reason);
                best = fit > best ? fit : best;
                typed_call_free(&typed);
            }
            tried = call.launch->kernel;
            call_free(&call);
        }
        if (best != APPLIED)
            return FAIL(why, "--type %s: %s", typing->overrides[i], reason.text);
    }
    return true;
}

void typed_call_reconcile(struct typed_call *typed, const struct typed_call *other, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct typed_argument *own = &typed->arguments[i];
        const struct typed_argument *theirs = &other->arguments[i];
        bool known = theirs->origin != TYPE_UNKNOWN;
        if (own->origin == TYPE_UNKNOWN ||
            (known ? types_agree(own->type, theirs->type) : !type_has_padding(own->type)))
            continue;
        own->type = type_of_bytes();
        own->origin = TYPE_UNKNOWN;
        own->doubt = known
                         ? "the two runs give it different types"
                         : "the second run's type is unknown, and may have data where the first has padding";
    }
}

void typed_call_free(struct typed_call *typed)
{
    free(typed->arguments);
    typed->arguments = nullptr;
}

bool typed_call_find(const struct typed_call *typed, const struct call *call, const char *text, size_t *index,
                     struct failure *why)
{
    size_t count = call->launch->n_arguments;
    char *list = nullptr;
    for (*index = 0; *index < count; ++*index)
        if (*text && !strcmp(typed->arguments[*index].name, text))
            return true;
    const char *digits = text + (text_starts(text, "arg") ? strlen("arg") : 0);
    if (*digits && strspn(digits, "0123456789") == strlen(digits) &&
        (*index = strtoull(digits, nullptr, 10)) < count)
        return true;
    for (size_t i = 0; i < count; i++)
        text_append(&list, ", ", *typed->arguments[i].name ? "%zu (%s)" : "%zu", i, typed->arguments[i].name);
    failure_set(why, "%s has no argument '%s'; it has %s", call->kernel->name, text, list ? list : "none");
    free(list);
    return false;
}

const char *argument_label(const struct typed_call *typed, size_t index)
{
    static char numbered[32];
    snprintf(numbered, sizeof numbered, "arg%zu", index);
    return *typed->arguments[index].name ? typed->arguments[index].name : numbered;
}

const char *argument_why_untyped(const struct typed_call *typed, size_t index)
{
    const char *doubt = typed->arguments[index].doubt;
    return doubt ? doubt : typed->signature ? "the source gives it no type" : typed->why_not.text;
}
