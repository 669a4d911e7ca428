#include "analysis/parser/doubts.h"

#include "analysis/types.h"
#include "base/must.h"

/* Each macro doubles the parses for a type. */
enum { MOST_TRIED = 4, MOST_PARSES = 64 };

struct suspect {
    const Type__Signature *kernel;
    size_t index;
    causes tried; /* it has been parsed with these each way */
};

struct inquest {
    const struct conditions *conditions;
    const Type__Request *request;
    reparser *reparse;
    struct suspect *suspects;
    size_t count, parses;
};

static Type__Parameter *parameter_of(const struct suspect *suspect)
{
    return suspect->kernel->parameters[suspect->index];
}

static causes open_causes(const struct suspect *suspect)
{
    const Type__Type *type = parameter_of(suspect)->type;
    return type ? type->causes & ~CAUSE_DEVICE : 0;
}

static void doubt(const struct macros *macros, const struct suspect *suspect)
{
    char *names = nullptr;
    for (size_t i = 0, named = 0; i < macros->open_count && named < MOST_TRIED; i++)
        if (open_causes(suspect) >> i & 1 && ++named)
            text_append(&names, " or ", "%s", macros->open[i].name);
    parameter_of(suspect)->type = nullptr;
    parameter_of(suspect)->doubt =
        FORMAT("its type depends on %s, which only the driver's compiler knows", names);
    free(names);
}

/* A way without the kernel was not the one built, unless an error hides the kernel. In the others, the type
 * may rest on further macros, which it takes on. */
static bool stands(const struct suspect *suspect, const Type__Reply *other)
{
    Type__Type *type = parameter_of(suspect)->type;
    bool found = false;
    for (size_t k = 0; k < other->n_kernels; k++) {
        const Type__Signature *kernel = other->kernels[k];
        if (strcmp(kernel->name, suspect->kernel->name) != 0 ||
            kernel->n_parameters != suspect->kernel->n_parameters)
            continue;
        Type__Type *theirs = kernel->parameters[suspect->index]->type;
        if (theirs)
            type->causes = theirs->causes |= type->causes;
        if (!messages_equal(type, theirs))
            return false;
        found = true;
    }
    return found || !other->error;
}

/* The options that turn a macro off and on. False if it may have any value. */
static bool find_switch(const struct open_macro *macro, char *options[2])
{
    bool version = !strcmp(macro->name, "__OPENCL_C_VERSION__"), query = text_starts(macro->name, "__has_");
    options[0] = version ? COPY("-cl-std=CL1.2") : FORMAT(query ? "-D%s(...)=0" : "-U%s", macro->name);
    options[1] = version ? COPY("-cl-std=CL3.0") : FORMAT(query ? "-D%s(...)=1" : "-D%s=1", macro->name);
    return version || query || !macro->valued || text_starts(macro->name, "cl_");
}

/* Of the suspects whose `tried` is `those`. Returns whether every way parsed. */
static bool try_each_way(struct inquest *inquest, causes those)
{
    const struct macros *macros = inquest->conditions->macros;
    char *switches[MOST_TRIED][2] = {}, *chosen[MOST_TRIED];
    size_t count = 0;
    bool feasible = true, all_parsed = true;
    for (size_t i = 0; feasible && i < macros->open_count; i++)
        if (those >> i & 1)
            feasible = count < MOST_TRIED && find_switch(&macros->open[i], switches[count++]);
    feasible = feasible && (inquest->parses += 1U << count) <= MOST_PARSES;
    for (unsigned way = 0; way < 1U << count; way++) {
        Type__Reply other = TYPE__REPLY__INIT;
        for (size_t i = 0; i < count; i++)
            chosen[i] = switches[i][way >> i & 1];
        if (feasible)
            inquest->reparse(inquest->request, inquest->conditions, chosen, count, &other);
        for (struct suspect *each = inquest->suspects; each < inquest->suspects + inquest->count; each++)
            if (each->tried == those && open_causes(each) && !(feasible && stands(each, &other)))
                doubt(macros, each);
        all_parsed &= !other.error;
    }
    for (size_t i = 0; i < 2 * count; i++)
        free(switches[i / 2][i % 2]);
    return all_parsed;
}

static void try_suspects(struct inquest *inquest, causes those)
{
    struct suspect *end = inquest->suspects + inquest->count;
    for (struct suspect *each = inquest->suspects; each < end; each++)
        if (open_causes(each) == those)
            each->tried = those;
    /* After an error the type is shown, and keeps its causes, so that its padding is compared. */
    bool all_parsed = try_each_way(inquest, those);
    for (struct suspect *each = inquest->suspects; all_parsed && each < end; each++)
        if (each->tried == those && open_causes(each) == those)
            parameter_of(each)->type->causes &= ~those;
}

void doubts_raise(const struct conditions *conditions, const Type__Request *request, reparser *reparse,
                  Type__Reply *reply)
{
    struct inquest inquest = {conditions, request, reparse, nullptr, 0, 0};
    for (size_t k = 0; k < reply->n_kernels; k++)
        for (size_t i = 0; i < reply->kernels[k]->n_parameters; i++)
            APPEND(inquest.suspects, inquest.count, (struct suspect){reply->kernels[k], i, 0});
    for (const struct suspect *each = inquest.suspects; each < inquest.suspects + inquest.count; each++)
        while (open_causes(each) && open_causes(each) != each->tried)
            try_suspects(&inquest, open_causes(each));
    free(inquest.suspects);
}
