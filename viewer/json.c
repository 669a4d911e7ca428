#include "viewer/json.h"

#include "base/names.h"
#include "viewer/terminal.h"

#include <math.h>

json_object *json_new(void)
{
    return must(json_object_new_object());
}

json_object *json_new_list(void)
{
    return must(json_object_new_array());
}

json_object *json_add(json_object *to, const char *key, json_object *value)
{
    if (key ? json_object_object_add_ex(to, key, value,
                                        JSON_C_OBJECT_ADD_KEY_IS_NEW | JSON_C_OBJECT_KEY_IS_CONSTANT)
            : json_object_array_add(to, value))
        must_die();
    return value;
}

void json_add_text(json_object *to, const char *key, const char *text)
{
    if (text)
        json_add(to, key, must(json_object_new_string(valid_utf8(text))));
}

void json_add_count(json_object *to, const char *key, uint64_t count)
{
    json_add(to, key, must(json_object_new_uint64(count)));
}

void json_add_flag(json_object *to, const char *key, bool flag)
{
    json_add(to, key, must(json_object_new_boolean(flag)));
}

void json_add_value(json_object *to, const char *key, struct value value)
{
    double real = value_real(value);
    if (!isfinite(real))
        json_add_text(to, key, value_text(value, false).text);
    else if (value.scalar >= TYPE__SCALAR__BYTE)
        json_add_count(to, key, value.bits);
    else
        json_add(to, key,
                 must(json_object_new_double_s(
                     real, real == 0 && signbit(real) ? "-0.0" : value_text(value, false).text)));
}

void json_add_real(json_object *to, const char *key, double real)
{
    json_add_value(to, key, value_from_real(TYPE__SCALAR__DOUBLE, real));
}

void json_add_sizes(json_object *to, const char *key, const uint64_t *sizes, size_t count)
{
    json_object *list = json_add(to, key, count ? json_new_list() : nullptr);
    for (size_t i = 0; i < count; i++)
        json_add_count(list, nullptr, sizes[i]);
}

/* json-c escapes the C0 controls but not DEL or the C1 ones, which some terminals obey. */
void json_print(json_object *object)
{
    const char *text = must((void *)json_object_to_json_string_ext(
        object, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE));
    progress_give_way();
    while (*text) {
        size_t plain = strcspn(text, "\xc2");
        text += fwrite(text, 1, plain, stdout) == plain ? plain : strlen(text);
        if (*text) {
            printf("\\u00%02x", (unsigned char)text[1]);
            text += 2;
        }
    }
    putchar('\n');
    json_object_put(object);
}

json_object *json_of_call(const struct call *call)
{
    const Cap__Call *launch = call->launch;
    json_object *row = json_new();
    json_add_count(row, "call", call->number);
    json_add_text(row, "kernel", call->kernel->name);
    json_add_text(row, "state", call_state_name(call->state));
    json_add_text(row, "reason", *call->reason ? call->reason : nullptr);
    json_add_text(row, "error",
                  call->outputs && call->outputs->status ? status_name(call->outputs->status) : nullptr);
    json_add_sizes(row, "global", launch->global_size, launch->n_global_size);
    json_add_sizes(row, "local", launch->local_size, launch->n_local_size);
    json_add_sizes(row, "offset", launch->global_offset, launch->n_global_offset);
    json_add_count(row, "build", call->kernel->build);
    json_add_count(row, "device", launch->device);
    json_add_count(row, "queue", launch->queue);
    json_add_count(row, "thread", launch->thread);
    json_add_count(row, "sequence", launch->sequence);
    json_add_count(row, "enqueued_ns", launch->time);
    if (call_duration(call))
        json_add_count(row, "duration_ns", call_duration(call));
    return row;
}

json_object *json_of_findings(const struct findings *findings)
{
    json_object *list = json_new_list();
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        json_object *row = json_add(list, nullptr, json_new());
        json_add_text(row, "kind", finding->kind);
        json_add_text(row, "message", finding->message);
        json_add_text(row, "file", finding->source.file);
        if (finding->line)
            json_add_count(row, "line", finding->line);
        json_add_text(row, "source", finding->source.text);
        if (finding->other_line)
            json_add_count(row, "other_line", finding->other_line);
        json_add_text(row, "arg", finding->argument);
        if (finding->argument)
            json_add(row, "offset", must(json_object_new_int64(finding->offset)));
        json_add_count(row, "count", finding->count);
    }
    return list;
}

static void add_mismatch(json_object *to, const char *key, const struct difference *difference,
                         const struct mismatch *mismatch)
{
    json_object *row = json_add(to, key, json_new());
    json_add_count(row, "index", mismatch->element);
    json_add_text(row, "field", transient(field_path(mismatch->field, mismatch->index)));
    json_add_text(row, "pixel",
                  difference->extent.image && difference->extent.argument >= 0
                      ? transient(extent_subscript(&difference->extent, mismatch->element))
                      : nullptr);
    json_add_value(row, "expected", mismatch->expected);
    json_add_value(row, "actual", mismatch->actual);
    json_add_real(row, "abs", mismatch_absolute(mismatch));
    json_add_real(row, "rel", mismatch_relative(mismatch));
    if (scalar_is_float(mismatch->expected.scalar) && isfinite(value_real(mismatch->expected)) &&
        isfinite(value_real(mismatch->actual)))
        json_add_count(row, "ulp", value_distance(mismatch->expected, mismatch->actual));
}

static json_object *json_of_difference(const struct difference *difference)
{
    const struct tally *tally = &difference->tally;
    json_object *row = json_new();
    json_add_text(row, "arg", difference->label);
    if (difference->extent.argument >= 0)
        json_add_count(row, "arg_index", difference->extent.argument);
    json_add_text(row, "type", difference->extent.type->name);
    json_add_count(row, "elements", extent_total(&difference->extent));
    json_add_count(row, "differing", tally->elements);
    add_mismatch(row, "first", difference, &tally->first);
    add_mismatch(row, "worst", difference, &tally->worst);
    json_add_count(row, "max_ulp", tally->most_ulp);
    json_add_count(row, "new_nans", tally->new_nans);
    json_add_count(row, "new_infinities", tally->new_infinities);
    json_add_count(row, "nan_payloads", tally->nan_payloads);
    json_add_count(row, "zero_signs", tally->zero_signs);
    json_add_flag(row, "rounding", tally_is_rounding(tally));
    return row;
}

static void add_timing(json_object *to, const char *key, const struct timing *timing)
{
    if (!timing->runs)
        return;
    json_object *row = json_add(to, key, json_new());
    json_add_count(row, "runs", timing->runs);
    json_add_count(row, "min_ns", timing->minimum);
    json_add_count(row, "median_ns", timing->median);
    json_add_count(row, "max_ns", timing->maximum);
    json_add_count(row, "spread_ns", timing->spread);
}

static void add_repeats(json_object *to, const struct repeats *repeats)
{
    if (repeats->distinct) {
        json_add_count(to, "runs", repeats->runs);
        json_add_count(to, "matching_runs", repeats->matches);
        json_add_count(to, "distinct_results", repeats->distinct);
    }
    add_timing(to, "time", &repeats->time);
    add_timing(to, "original_time", &repeats->original);
    if (repeats->original.median)
        json_add_real(to, "ratio", (double)repeats->time.median / (double)repeats->original.median);
}

json_object *json_of_result(const struct result *result)
{
    json_object *row = json_new();
    json_add(row, "call",
             result->is_build || !result->number ? nullptr : must(json_object_new_uint64(result->number)));
    if (result->is_build)
        json_add_count(row, "build", result->number);
    if (result->other_number)
        json_add_count(row, "other_call", result->other_number);
    json_add_text(row, "kernel", result->kernel);
    json_add_text(row, "device", result->device);
    json_add_text(row, "verdict", verdict_name(result->verdict));
    json_add_text(row, "reason", result->reason);
    json_add_text(row, "note", result->note);
    json_add_text(row, "log", result->log);
    json_add_text(row, "printed", result->printed);
    json_add(row, "findings", json_of_findings(&result->findings));
    json_add_text(row, "coverage", result->coverage);
    if (result->edited)
        json_add_flag(row, "edited", true);
    add_repeats(row, &result->repeats);
    if (result->comparison.tolerated)
        json_add_count(row, "tolerated", result->comparison.tolerated);
    if (result->verdict == VERDICT_MATCH && result->comparison.padding_differs)
        json_add_flag(row, "padding_differs", true);
    if (result->verdict != VERDICT_DIFFERS || result->is_build)
        return row;
    json_add_text(row, "reference", result->reference);
    json_add_flag(row, "rounding", result_is_rounding(result));
    json_add_flag(row, "odd_one_out", result->odd_one_out);
    json_add_text(row, "peers", result->peers);
    if (result->number && result->other_number)
        json_add_flag(row, "inputs_differ", result->inputs_differ);
    json_object *list = json_add(row, "differences", json_new_list());
    for (size_t i = 0; i < result->comparison.count; i++)
        json_add(list, nullptr, json_of_difference(&result->comparison.differences[i]));
    return row;
}
