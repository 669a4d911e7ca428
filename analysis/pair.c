#include "analysis/pair.h"

#include "analysis/overlaps.h"
#include "analysis/parse.h"
#include "analysis/strips.h"
#include "base/opencl.h"

#include <inttypes.h>

static bool sizes_equal(const uint64_t *a, size_t a_count, const uint64_t *b, size_t b_count)
{
    return a_count == b_count && (!a_count || !memcmp(a, b, a_count * sizeof *a));
}

/* Why the memory of two calls cannot be set side by side, or null. */
static char *find_misfit(const struct call *a, const struct call *b)
{
    if (a->launch->n_arguments != b->launch->n_arguments)
        return FORMAT("%zu arguments against %zu", a->launch->n_arguments, b->launch->n_arguments);
    for (size_t i = 0; i < a->launch->n_arguments; i++) {
        const Cap__Argument *x = a->launch->arguments[i], *y = b->launch->arguments[i];
        if (argument_has_memory(x) != argument_has_memory(y) ||
            (argument_has_memory(x) && x->kind != y->kind))
            return FORMAT("argument %zu is of another kind", i);
        if (argument_has_memory(x) && x->size != y->size)
            return FORMAT("argument %zu has %" PRIu64 " bytes against %" PRIu64, i, x->size, y->size);
        if (argument_has_memory(x) &&
            (x->region != y->region || x->offset != y->offset || !messages_equal(x->image, y->image)))
            return FORMAT("argument %zu has another shape, or overlaps others in another way", i);
    }
    for (size_t i = 0; i < a->region_count || i < b->region_count; i++)
        if (a->region_count != b->region_count || a->regions[i].shape->size != b->regions[i].shape->size)
            return COPY("its pointers lead to other allocations");
    return nullptr;
}

static void list_other_values(const struct call *a, const struct call *b, struct lazy_types *types,
                              char **list)
{
    const Cap__Call *x = a->launch, *y = b->launch;
    if (!sizes_equal(x->global_size, x->n_global_size, y->global_size, y->n_global_size) ||
        !sizes_equal(x->global_offset, x->n_global_offset, y->global_offset, y->n_global_offset))
        text_append(list, "; ", "the range is another");
    for (size_t i = 0; i < x->n_arguments; i++) {
        const Cap__Argument *p = x->arguments[i], *q = y->arguments[i];
        if (argument_has_memory(p) || p->kind == CAP__ARGUMENT__KIND__LOCAL || messages_equal(p, q))
            continue;
        const struct typed_call *typed = lazy_types_get(types);
        const Type__Type *type = typed->arguments[i].type;
        if (p->kind != CAP__ARGUMENT__KIND__VALUE || q->kind != p->kind || p->value.len != type->size ||
            q->value.len != type->size) {
            text_append(list, "; ", "%s is another", argument_label(typed, i));
            continue;
        }
        struct tally tally = {};
        strips_tally(&tally, type, &(struct tolerance){}, p->value.data, q->value.data, 0, 1);
        char *path = tally.values ? field_path(tally.first.field, tally.first.index) : nullptr;
        if (path)
            text_append(list, "; ", "%s%s is %s against %s", argument_label(typed, i), path,
                        value_text(tally.first.expected, true).text,
                        value_text(tally.first.actual, true).text);
        free(path);
    }
}

static struct program_digest digest_program(struct reader *reader, uint64_t number)
{
    struct program_digest digest = {number, 0, ""};
    struct failure ignored;
    size_t count = 0;
    uint64_t *builds = source_builds(reader, number, &count);
    for (size_t i = 0; i < count; i++) {
        const Cap__Build *build = reader_definition(reader, RECORD_BUILD, builds[i], &ignored);
        digest.options = build->options;
        for (size_t h = 0; h <= build->n_headers; h++) {
            struct blob_prefix key = {};
            contents_peek(reader, h ? build->headers[h - 1]->text : build->code, &key, &ignored);
            digest.code = hash_seeded(&key, sizeof key, digest.code);
        }
    }
    free(builds);
    return digest;
}

/* The same inputs may give other outputs for a reason that the captures show. */
static void note_circumstances(struct result *result, const struct recordings *recordings,
                               const struct pair *pair)
{
    const struct call *calls = pair->calls;
    struct program_digest *programs[2];
    for (int side = 0; side < 2; side++) {
        uint64_t build = calls[side].kernel->build;
        programs[side] = &pair->memory->programs[side][build % COUNT(pair->memory->programs[side])];
        if (programs[side]->build != build)
            *programs[side] = digest_program(recordings->choices[side]->reader, build);
    }
    bool known = programs[0]->code && programs[1]->code;
    if (known && programs[0]->code != programs[1]->code)
        text_append(&result->note, "; ", "the source differs");
    if (known && strcmp(programs[0]->options, programs[1]->options) != 0)
        text_append(&result->note, "; ", "the build options differ");
    if (!sizes_equal(calls[0].launch->local_size, calls[0].launch->n_local_size, calls[1].launch->local_size,
                     calls[1].launch->n_local_size))
        text_append(&result->note, "; ", "the work-group size differs");
    for (size_t i = 0; i < calls->region_count; i++)
        if (calls[0].regions[i].shape->address != calls[1].regions[i].shape->address) {
            text_append(&result->note, "; ",
                        "shared memory has other addresses in the two runs, so pointers stored in it differ");
            break;
        }
}

/* A buffer that nothing has written holds whatever was in memory. That is no input to a call that fills it,
 * nor is anything in a buffer that the kernel may not read. */
static void drop_leftovers(struct comparison *inputs, struct result *result, const struct call *call,
                           const struct unwritten *unwritten)
{
    size_t kept = 0;
    bool *remains = NEW_ARRAY(bool, call->region_count);
    for (size_t i = 0; i < result->comparison.count; i++)
        remains[result->comparison.differences[i].extent.region] = true;
    for (size_t i = 0; i < inputs->count; i++) {
        struct difference *difference = &inputs->differences[i];
        size_t region = difference->extent.region;
        bool changed = call->regions[region].before != call->regions[region].after;
        if (changed && unwritten_holds(unwritten, call, region)) {
            text_append(&result->note, "; ", "nothing had written %s, and it began with other leftovers",
                        difference->label);
            free(difference->label);
        } else if (!remains[region] && call->regions[region].shape->flags & CL_MEM_WRITE_ONLY) {
            free(difference->label);
        } else {
            inputs->differences[kept++] = *difference;
        }
    }
    inputs->count = kept;
    free(remains);
}

static void compare_memory(struct result *result, const struct recordings *recordings,
                           const struct pair *pair, struct lazy_types *types, struct version (*versions)[2])
{
    const struct call *calls = pair->calls;
    struct result inputs = {};
    char *values = nullptr;
    list_other_values(&calls[0], &calls[1], types, &values);
    result_compare(result, types, versions[1][0], versions[1][1], &recordings->tolerance);
    if (result->verdict == VERDICT_DIFFERS)
        result_compare(&inputs, types, versions[0][0], versions[0][1], &recordings->tolerance);
    if (inputs.comparison.count) {
        if (!pair->memory->unwritten)
            pair->memory->unwritten = unwritten_open(recordings->choices[0]->reader);
        drop_leftovers(&inputs.comparison, result, calls, pair->memory->unwritten);
    }
    if (inputs.verdict == VERDICT_ERROR) {
        result_conclude(result, VERDICT_ERROR, "%s", inputs.reason);
    } else if ((result->inputs_differ =
                    result->verdict != VERDICT_ERROR && (values || inputs.comparison.count))) {
        struct comparison outputs = result->comparison;
        result->comparison = inputs.comparison;
        result->expected = versions[0][0];
        result->actual = versions[0][1];
        inputs.comparison = outputs;
        result_conclude(result, VERDICT_DIFFERS, values ? "%s" : nullptr, values);
    }
    if (result->verdict == VERDICT_DIFFERS)
        note_circumstances(result, recordings, pair);
    if (!result->inputs_differ)
        overlaps_note(result, types);
    result_free(&inputs);
    free(values);
}

void pair_compare(const struct recordings *recordings, struct pair *pair, struct result_sink sink)
{
    const uint64_t *numbers = pair->numbers;
    struct call *calls = pair->calls;
    struct lazy_types partner = {.typing = recordings->typings[1], .call = &calls[1]};
    struct lazy_types types = {.typing = recordings->typings[0], .call = calls, .partner = &partner};
    struct result result = {.number = numbers[0],
                            .other_number = numbers[1],
                            .kernel = "",
                            .device = recordings->names[1],
                            .reference = recordings->names[0]};
    struct version versions[2][2] = {};
    struct failure why;
    char *misfit = nullptr;
    for (int side = 0; side < 2 && !result.reason; side++) {
        struct reader *reader = recordings->choices[side]->reader;
        if (numbers[side] && !calls[side].launch && !call_load(&calls[side], reader, numbers[side], &why))
            result_conclude(&result, VERDICT_ERROR, "%s: %s", recordings->names[side], why.text);
        result.kernel = calls[side].kernel ? calls[side].kernel->name : result.kernel;
        for (int outputs = 0; outputs < 2; outputs++)
            versions[outputs][side] = (struct version){reader, call_blobs(&calls[side], outputs)};
    }
    result.call = calls->launch ? calls : nullptr;
    if (result.reason)
        ;
    else if (!numbers[0] || !numbers[1])
        result_conclude(&result, VERDICT_DIFFERS, "only in %s", recordings->names[!numbers[0]]);
    else if (*calls[0].reason || *calls[1].reason)
        result_conclude(&result, VERDICT_ERROR, "partial in %s: %s", recordings->names[!*calls->reason],
                        calls[!*calls->reason].reason);
    else if (calls[0].state != calls[1].state)
        result_conclude(&result, VERDICT_DIFFERS, "%s in %s, %s in %s", call_state_name(calls[0].state),
                        recordings->names[0], call_state_name(calls[1].state), recordings->names[1]);
    else if (calls->state != CALL_COMPLETE)
        result_conclude(&result, VERDICT_ERROR, "%s in both, so there are no outputs to compare",
                        call_state_name(calls->state));
    else if ((result.inputs_differ = (misfit = find_misfit(&calls[0], &calls[1]))))
        result_conclude(&result, VERDICT_DIFFERS, "%s", misfit);
    else
        compare_memory(&result, recordings, pair, &types, versions);
    sink.receive(sink.context, &result, 1);
    free(misfit);
    result_free(&result);
    typed_call_free(&types.typed);
    typed_call_free(&partner.typed);
    for (int side = 0; side < 2; side++) {
        free((void *)versions[0][side].blobs);
        free((void *)versions[1][side].blobs);
    }
}
