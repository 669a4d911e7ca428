#include "viewer/listing.h"

#include "analysis/nans.h"
#include "viewer/details.h"
#include "viewer/json.h"
#include "viewer/report.h"
#include "viewer/terminal.h"

#include <inttypes.h>

static void print_births(const struct call *call, const struct nan_births *births, int width)
{
    for (size_t i = 0; i < births->changes.count; i++) {
        progress_give_way();
        const struct difference *change = &births->changes.differences[i];
        const struct tally *tally = &change->tally;
        printf("%6" PRIu64 "  %-*s  %s: %s NaN and %s Inf, first at %s", call->number, width,
               safe(call->kernel->name), safe(change->label),
               human_count(tally->new_nans + tally->nan_payloads), human_count(tally->new_infinities),
               mismatch_place(change, &tally->first_new_special));
        printf(births->inherited_from ? "; %s already had some\n" : "; its inputs had none\n",
               births->inherited_from ? safe(births->inherited_from) : "");
    }
}

static void print_json(const struct call *call, const struct nan_births *births)
{
    json_object *row = json_of_call(call), *list = json_add(row, "nonfinite", json_new_list());
    for (size_t i = 0; i < births->changes.count; i++) {
        const struct difference *change = &births->changes.differences[i];
        json_object *item = json_add(list, nullptr, json_new());
        json_add_text(item, "arg", change->label);
        json_add_count(item, "nans", change->tally.new_nans + change->tally.nan_payloads);
        json_add_count(item, "infinities", change->tally.new_infinities);
        json_add_count(item, "first", change->tally.first_new_special.element);
    }
    json_add_text(row, "already_in", births->inherited_from);
    json_print(row);
}

enum exit_status list_nans(const struct choice *choice, struct typing *typing, bool json)
{
    struct reader *reader = choice->reader;
    int width = kernel_column_width(reader);
    uint64_t looked = 0, found = 0, skipped = 0, first_skipped = 0, done = 0,
             total = choice_count_calls(choice);
    for (uint64_t number = 0; (number = choice_next_call(choice, number));) {
        struct failure why;
        struct call call;
        struct typed_call typed = {};
        struct nan_births births = {};
        progress_show("searching", done++, total);
        bool searched = call_load(&call, reader, number, &why);
        if (searched && call.state == CALL_COMPLETE) {
            typing_apply(typing, &call, &typed);
            searched = nans_find(&births, reader, &call, &typed, &why);
            looked += searched && !births.untyped;
        }
        if (!searched)
            complain("call %" PRIu64 ": %s", number, why.text);
        if ((!searched || call.state == CALL_PARTIAL || births.untyped) && !skipped++)
            first_skipped = number;
        found += births.changes.count != 0;
        if (births.changes.count && json)
            print_json(&call, &births);
        else
            print_births(&call, &births, width);
        nan_births_free(&births);
        typed_call_free(&typed);
        call_free(&call);
    }
    progress_clear();
    if (skipped)
        complain("%s could not be searched in full, being partial, damaged or of unknown types (see --type); "
                 "the first is call %" PRIu64,
                 counted(skipped, "call"), first_skipped);
    if (!found && looked)
        complain("no new NaN or Inf in the outputs of %s", counted(looked, "call"));
    if (!found && !looked && !skipped)
        complain("none of these calls is complete, so there are no outputs to search");
    return found ? EXIT_FOUND : skipped || !looked ? EXIT_TROUBLE : EXIT_WELL;
}
