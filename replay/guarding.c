#include "replay/guarding.h"

enum { BAND = 4096 };

void guarding_run(struct engine *engine, struct lazy_types *types, const struct trial *trial,
                  struct outcome *outcome, struct result *result)
{
    struct trial guarded = trial ? *trial : (struct trial){0};
    guarded.guard = BAND;
    engine_run(engine, types->call, &guarded, outcome);
    result->checked = outcome->outputs != NULL;
    for (size_t i = 0; outcome->reply && i < outcome->reply->n_breaches; i++) {
        const Work__Breach *breach = outcome->reply->breaches[i];
        const struct typed_call *typed = lazy_types_get(types);
        struct finding finding = {.kind = "invalid-write", .offset = breach->offset, .count = 1};
        int argument = findings_nearest_argument(types->call, typed, breach->region, &finding.offset, NULL);
        char *place = argument < 0 ? COPY("memory beside an allocation that it points to")
                                   : findings_name_byte(typed, argument, finding.offset);
        finding.argument = argument < 0 ? NULL : COPY(argument_label(typed, argument));
        finding.message = FORMAT("%s written, out of bounds", place);
        free(place);
        APPEND(result->findings.items, result->findings.count, finding);
    }
}
