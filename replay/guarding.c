#include "replay/guarding.h"

enum { MOST_REGIONS_SEARCHED = 64, CONFIRMATIONS = 4 };

struct guarding {
    struct engine *engine;
    struct lazy_types *types;
    struct trial trial;
    struct outcome *outcome;
    struct findings *findings;
    uint64_t plain; /* the digest of the outputs between plain bands */
};

static void add_finding(struct guarding *guarding, bool written, size_t region, int64_t offset,
                        uint64_t bytes)
{
    const struct call *call = guarding->types->call;
    const struct typed_call *typed = lazy_types_get(guarding->types);
    const char *verb = written ? "written" : "read, and the results depend on it";
    int argument = findings_nearest_argument(call, typed, region, &offset, nullptr);
    struct finding finding = {.kind = written ? "invalid-write" : "invalid-read", .count = 1};
    if (argument < 0) {
        finding.message = FORMAT("memory beside an allocation that the call points to is %s", verb);
    } else {
        /* A band shows which bytes changed; the access began where their element does. */
        int64_t size = (int64_t)typed->arguments[argument].type->size;
        finding.offset = (offset / size - (offset % size < 0)) * size;
        finding.count = (bytes + size - 1) / size;
        finding.argument = COPY(argument_label(typed, argument));
        char *place = findings_name_byte(typed, argument, finding.offset),
             *capacity = findings_name_capacity(call, typed, argument);
        finding.message = FORMAT("%s %s; %s", place, verb, capacity);
        free(place);
        free(capacity);
    }
    APPEND(guarding->findings->items, guarding->findings->count, finding);
}

static void add_breaches(struct guarding *guarding)
{
    const Work__Reply *reply = guarding->outcome->reply;
    for (size_t i = 0; reply && i < reply->n_breaches; i++)
        if (reply->breaches[i]->region < guarding->types->call->region_count)
            add_finding(guarding, true, reply->breaches[i]->region, reply->breaches[i]->offset,
                        reply->breaches[i]->count);
}

/* Runs the call, and returns a digest of all its outputs; 0 if there are none. */
static uint64_t run(struct guarding *guarding, union guard_seed seed)
{
    struct trial trial = guarding->trial;
    trial.digest = trial.no_outputs = true;
    trial.guard_seed = seed.value;
    outcome_free(guarding->outcome);
    engine_run(guarding->engine, guarding->types->call, &trial, guarding->outcome);
    return guarding->outcome->verdict == VERDICT_RAN ? guarding->outcome->reply->digest | 1 : 0;
}

static bool matters(struct guarding *guarding, union guard_seed seed)
{
    uint64_t outputs = run(guarding, seed);
    return outputs ? outputs != guarding->plain : guarding->outcome->verdict == VERDICT_CRASHED;
}

/* The fewest bytes of a band, counted from the region, that change the results; 0 if the results do not
 * follow them every time, as when they vary from run to run anyway. */
static uint32_t find_reach(struct guarding *guarding, union guard_seed seed)
{
    uint32_t harmless = 0, enough = GUARD_BAND;
    while (harmless + 1 < enough) {
        seed.reach = harmless ? (harmless + enough) / 2 : enough > 16 ? enough / 16 : enough / 2;
        *(matters(guarding, seed) ? &enough : &harmless) = seed.reach;
    }
    seed.reach = enough;
    for (int round = 0; round < CONFIRMATIONS; round++)
        if (matters(guarding, (union guard_seed){}) || !matters(guarding, seed))
            return 0;
    return enough;
}

static void locate_reads(struct guarding *guarding, enum guard_pattern pattern)
{
    const struct call *call = guarding->types->call;
    for (size_t band = 0; band < 2 * call->region_count && band < 2 * MOST_REGIONS_SEARCHED; band++) {
        const Cap__Region *shape = call->regions[band / 2].shape;
        union guard_seed seed = {.pattern = pattern, .band = band + 1};
        int64_t reach = shape->kind != CAP__REGION__KIND__IMAGE && matters(guarding, seed)
                            ? find_reach(guarding, seed)
                            : 0;
        if (reach)
            add_finding(guarding, false, band / 2, band % 2 ? (int64_t)shape->size + reach - 1 : -reach, 1);
    }
}

static void look_for_reads(struct guarding *guarding)
{
    size_t known = guarding->findings->count;
    struct outcome first = *guarding->outcome;
    *guarding->outcome = (struct outcome){};
    guarding->plain = run(guarding, (union guard_seed){});
    for (enum guard_pattern pattern = GUARD_NAN; guarding->plain && pattern < GUARD_PATTERNS; pattern++) {
        bool suspect = matters(guarding, (union guard_seed){.pattern = pattern});
        add_breaches(guarding); /* a write of the plain pattern's own bytes shows only now */
        if (suspect && guarding->findings->count == known && !matters(guarding, (union guard_seed){}))
            locate_reads(guarding, pattern);
        if (guarding->findings->count > known)
            break;
    }
    /* Outputs last only until the next run, and a note on the build is given only once. */
    outcome_free(guarding->outcome);
    engine_run(guarding->engine, guarding->types->call, &guarding->trial, guarding->outcome);
    if (!guarding->outcome->note) {
        guarding->outcome->note = first.note;
        first.note = nullptr;
    }
    outcome_free(&first);
}

uint64_t guarding_band(const struct call *call)
{
    for (size_t i = 0; i < call->launch->n_arguments; i++) {
        const Cap__Argument *argument = call->launch->arguments[i];
        if (argument->kind == CAP__ARGUMENT__KIND__IMAGE &&
            call->regions[argument->region].shape->kind != CAP__REGION__KIND__IMAGE)
            return 0;
    }
    return GUARD_BAND;
}

static void guard(struct engine *engine, struct lazy_types *types, const struct trial *trial, bool thorough,
                  struct outcome *outcome, struct result *result)
{
    struct guarding guarding = {engine, types, trial ? *trial : (struct trial){}, outcome, &result->findings,
                                0};
    guarding.trial.guard = guarding_band(types->call);
    engine_run(engine, types->call, &guarding.trial, outcome);
    if (!guarding.trial.guard) {
        text_append(&outcome->note, "; ",
                    "run without guard bands, since it has an image made from a buffer");
        return;
    }
    add_breaches(&guarding);
    if (outcome->outputs && !guarding.trial.no_outputs && !outcome->reply->n_breaches &&
        (thorough || !outcome->identical))
        look_for_reads(&guarding);
    result->checked = outcome->verdict == VERDICT_RAN;
}

void guarding_run(struct engine *engine, struct lazy_types *types, const struct trial *trial,
                  struct outcome *outcome, struct result *result)
{
    guard(engine, types, trial, false, outcome, result);
}

void guarding_probe(struct engine *engine, struct lazy_types *types, const struct trial *trial,
                    struct outcome *outcome, struct result *result)
{
    guard(engine, types, trial, true, outcome, result);
}
