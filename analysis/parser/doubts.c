#include "analysis/parser/doubts.h"

#include "analysis/types.h"
#include "base/must.h"

/* Each macro doubles the parses for a type. */
enum { MOST_TRIED = 4, MOST_PARSES = 64 };

struct inquest {
    const struct macros *macros;
    const Type__Request *request;
    reparser *reparse;
    Type__Reply *reply;
    size_t parses;
};

static causes open_causes(const Type__Parameter *parameter)
{
    return parameter->type ? parameter->type->causes & ~CAUSE_DEVICE : 0;
}

static void doubt(const struct macros *macros, Type__Parameter *parameter)
{
    char *names = nullptr;
    for (size_t i = 0, named = 0; i < macros->open_count && named < MOST_TRIED; i++)
        if (open_causes(parameter) >> i & 1 && ++named)
            text_append(&names, " or ", "%s", macros->open[i].name);
    parameter->type = nullptr;
    parameter->doubt = FORMAT("its type depends on %s, which only the driver's compiler knows", names);
    free(names);
}

static bool is_changed(const Type__Signature *kernel, size_t index, const Type__Reply *other)
{
    Type__Type type = *kernel->parameters[index]->type;
    type.causes = 0;
    for (size_t k = 0; k < other->n_kernels; k++)
        if (!strcmp(kernel->name, other->kernels[k]->name) &&
            kernel->n_parameters == other->kernels[k]->n_parameters &&
            !messages_equal(&type, other->kernels[k]->parameters[index]->type))
            return true;
    return false;
}

/* Doubts the parameters with just these causes that `other` has otherwise; all of them if it is null. */
static void doubt_changed(const struct inquest *inquest, causes those, const Type__Reply *other)
{
    for (size_t k = 0; k < inquest->reply->n_kernels; k++) {
        const Type__Signature *kernel = inquest->reply->kernels[k];
        for (size_t i = 0; i < kernel->n_parameters; i++)
            if (open_causes(kernel->parameters[i]) == those && (!other || is_changed(kernel, i, other)))
                doubt(inquest->macros, kernel->parameters[i]);
    }
}

static void acquit(Type__Reply *reply, causes those)
{
    for (size_t k = 0; k < reply->n_kernels; k++)
        for (size_t i = 0; i < reply->kernels[k]->n_parameters; i++)
            if (open_causes(reply->kernels[k]->parameters[i]) == those)
                reply->kernels[k]->parameters[i]->type->causes &= ~those;
}

/* The options that turn a macro off and on. False if it may have any value. */
static bool find_switch(const struct open_macro *macro, char *options[2])
{
    bool version = !strcmp(macro->name, "__OPENCL_C_VERSION__"), query = text_starts(macro->name, "__has_");
    options[0] = version ? COPY("-cl-std=CL1.2") : FORMAT(query ? "-D%s(...)=0" : "-U%s", macro->name);
    options[1] = version ? COPY("-cl-std=CL3.0") : FORMAT(query ? "-D%s(...)=1" : "-D%s=1", macro->name);
    return version || query || !macro->valued;
}

/* A way in which the source does not parse has no kernels, and is taken not to be the one that was built. */
static void try_each_way(struct inquest *inquest, causes those)
{
    char *switches[MOST_TRIED][2] = {}, *chosen[MOST_TRIED];
    size_t count = 0;
    bool feasible = true, all_parsed = true;
    for (size_t i = 0; feasible && i < inquest->macros->open_count; i++)
        if (those >> i & 1)
            feasible = count < MOST_TRIED && find_switch(&inquest->macros->open[i], switches[count++]);
    feasible = feasible && (inquest->parses += 1U << count) <= MOST_PARSES;
    for (unsigned way = 0; feasible && way < 1U << count; way++) {
        Type__Reply other = TYPE__REPLY__INIT;
        for (size_t i = 0; i < count; i++)
            chosen[i] = switches[i][way >> i & 1];
        inquest->reparse(inquest->request, chosen, count, &other);
        doubt_changed(inquest, those, &other);
        all_parsed &= !other.error;
    }
    if (!feasible)
        doubt_changed(inquest, those, nullptr);
    else if (all_parsed)
        acquit(inquest->reply, those);
    for (size_t i = 0; i < 2 * count; i++)
        free(switches[i / 2][i % 2]);
}

void doubts_raise(const struct macros *macros, const Type__Request *request, reparser *reparse,
                  Type__Reply *reply)
{
    struct inquest inquest = {macros, request, reparse, reply, 0};
    causes *tried = nullptr;
    size_t count = 0;
    for (size_t k = 0; k < reply->n_kernels; k++)
        for (size_t i = 0; i < reply->kernels[k]->n_parameters; i++) {
            causes those = open_causes(reply->kernels[k]->parameters[i]);
            size_t known = 0;
            while (known < count && tried[known] != those)
                known++;
            if (those && known == count) {
                APPEND(tried, count, those);
                try_each_way(&inquest, those);
            }
        }
    free(tried);
}
