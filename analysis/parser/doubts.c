#include "analysis/parser/doubts.h"

#include "analysis/parser/conditions.h"
#include "analysis/types.h"
#include "base/must.h"

struct inquest {
    const Type__Request *request;
    reparser *reparse;
    Type__Reply *reply;
};

static void compare_kernels(const char *cause, Type__Signature *kernel, const Type__Signature *other)
{
    if (strcmp(kernel->name, other->name) != 0 || kernel->n_parameters != other->n_parameters)
        return;
    for (size_t i = 0; i < kernel->n_parameters; i++) {
        Type__Parameter *parameter = kernel->parameters[i];
        if (parameter->type && !messages_equal(parameter->type, other->parameters[i]->type)) {
            parameter->type = nullptr;
            parameter->doubt =
                FORMAT("its type depends on %s, which only the driver's compiler knows", cause);
        }
    }
}

/* False if the source does not parse so, and therefore was not built so. */
static bool suppose(const struct inquest *inquest, const char *cause, char *const *options, size_t count)
{
    Type__Reply other = TYPE__REPLY__INIT;
    inquest->reparse(inquest->request, options, count, &other);
    for (size_t i = 0; i < inquest->reply->n_kernels; i++)
        for (size_t k = 0; k < other.n_kernels; k++)
            compare_kernels(cause, inquest->reply->kernels[i], other.kernels[k]);
    return !other.error;
}

/* Returns the option that defines the macro, or null if the source does not parse with it. */
static char *vary(const struct inquest *inquest, const struct open_macro *macro)
{
    const char *name = macro->name;
    char *off = nullptr, *on = nullptr;
    if (!strcmp(name, "__OPENCL_C_VERSION__")) {
        on = COPY("-cl-std=CL3.0");
    } else if (text_starts(name, "__has_")) {
        off = FORMAT("-D%s(...)=0", name);
        on = FORMAT("-D%s(...)=1", name);
    } else {
        off = FORMAT("-U%s", name);
        on = FORMAT("-D%s=1", name);
        if (macro->valued)
            suppose(inquest, name, &(char *){FORMAT("-D%s=999999999", name)}, 1);
    }
    if (off)
        suppose(inquest, name, &off, 1);
    return suppose(inquest, name, &on, 1) ? on : nullptr;
}

void doubts_raise(CXTranslationUnit unit, const Type__Request *request, reparser *reparse, Type__Reply *reply)
{
    const struct inquest inquest = {request, reparse, reply};
    size_t count = 0, possible = 0;
    const struct open_macro *macros = conditions_open_macros(unit, request, &count);
    char **options = nullptr, *names = nullptr;
    for (size_t i = 0; i < count; i++) {
        char *option = vary(&inquest, &macros[i]);
        if (option) {
            APPEND(options, possible, option);
            text_append(&names, " with ", "%s", macros[i].name);
        }
    }
    /* Some branches need several at once. */
    if (possible > 1)
        suppose(&inquest, names, options, possible);
}
