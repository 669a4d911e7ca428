#include "analysis/recordings.h"

#include "analysis/align.h"
#include "analysis/parse.h"

#include <inttypes.h>

struct side {
    uint64_t *numbers;
    struct likeness *likenesses;
    size_t count;
};

static uint64_t mix(uint64_t hash, const void *data, size_t size)
{
    return size ? hash_seeded(data, size, hash) : hash + 1;
}

static struct likeness likeness_of(struct reader *reader, uint64_t number)
{
    struct failure ignored;
    struct call call;
    if (!call_load(&call, reader, number, &ignored))
        return (struct likeness){0};
    const Cap__Call *launch = call.launch;
    uint64_t name = mix(0, call.kernel->name, strlen(call.kernel->name));
    uint64_t shape = mix(name, launch->global_size, launch->n_global_size * sizeof *launch->global_size);
    for (size_t i = 0; i < launch->n_arguments; i++)
        shape = mix(shape + launch->arguments[i]->size, launch->arguments[i]->value.data,
                    launch->arguments[i]->value.len);
    uint64_t inputs = shape;
    for (size_t i = 0; i < call.region_count; i++) {
        struct blob_prefix key;
        contents_peek(reader, call.regions[i].before, &key, &ignored);
        inputs = mix(inputs, &key, sizeof key);
    }
    call_free(&call);
    return (struct likeness){{name, shape, inputs}};
}

static struct side list_calls(struct reader *reader)
{
    struct side side = {0};
    for (uint64_t number = 0; (number = reader_next(reader, RECORD_CALL, number));)
        APPEND(side.numbers, side.count, number);
    side.likenesses = NEW_ARRAY(struct likeness, side.count);
    for (size_t i = 0; i < side.count; i++)
        side.likenesses[i] = likeness_of(reader, side.numbers[i]);
    return side;
}

static bool sizes_equal(const uint64_t *a, size_t a_count, const uint64_t *b, size_t b_count)
{
    return a_count == b_count && (!a_count || !memcmp(a, b, a_count * sizeof *a));
}

static bool messages_equal(const void *a, const void *b)
{
    size_t size = a ? protobuf_c_message_get_packed_size(a) : 0;
    if (!a || !b || size != protobuf_c_message_get_packed_size(b))
        return a == b;
    uint8_t *packed = NEW_ARRAY(uint8_t, 2 * size);
    protobuf_c_message_pack(a, packed);
    protobuf_c_message_pack(b, packed + size);
    bool equal = !memcmp(packed, packed + size, size);
    free(packed);
    return equal;
}

/* Why the memory of two calls cannot be set side by side, or NULL. */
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
    return NULL;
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
        struct tally tally = {0};
        tally_elements(&tally, type, &(struct tolerance){0}, p->value.data, q->value.data, 0, 1);
        char *path = tally.values ? field_path(tally.first.field, tally.first.index) : NULL;
        if (path)
            text_append(list, "; ", "%s%s is %s against %s", argument_label(typed, i), path,
                        value_text(tally.first.expected, true).text,
                        value_text(tally.first.actual, true).text);
        free(path);
    }
}

/* The same inputs may give other outputs for a reason that the captures show. */
static void note_circumstances(struct result *result, const struct recordings *recordings,
                               const struct call *calls)
{
    uint64_t code[2] = {0};
    const char *options[2] = {"", ""};
    for (int side = 0; side < 2; side++) {
        struct reader *reader = recordings->choices[side]->reader;
        struct failure ignored;
        size_t count = 0;
        uint64_t *builds = source_builds(reader, calls[side].kernel->build, &count);
        for (size_t i = 0; i < count; i++) {
            const Cap__Build *build = reader_definition(reader, RECORD_BUILD, builds[i], &ignored);
            options[side] = build->options;
            for (size_t h = 0; h <= build->n_headers; h++) {
                struct blob_prefix key;
                contents_peek(reader, h ? build->headers[h - 1]->text : build->code, &key, &ignored);
                code[side] = mix(code[side], &key, sizeof key);
            }
        }
        free(builds);
    }
    if (code[0] && code[1] && code[0] != code[1])
        text_append(&result->note, "; ", "the source differs");
    if (code[0] && code[1] && strcmp(options[0], options[1]) != 0)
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

/* A buffer that is only written starts with whatever was in memory. Its differences do not count as the
 * inputs' if the call leaves that argument the same in both runs. */
static void drop_overwritten(struct comparison *inputs, const struct comparison *outputs,
                             const struct call *calls, const struct reader *reader)
{
    size_t kept = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        const struct extent *extent = &inputs->differences[i].extent;
        struct blob_prefix before = {0}, after = {0};
        struct failure ignored;
        contents_peek(reader, calls->regions[extent->region].before, &before, &ignored);
        contents_peek(reader, calls->regions[extent->region].after, &after, &ignored);
        bool remains = hash_equal(before.hash, after.hash);
        for (size_t k = 0; k < outputs->count; k++)
            remains |= outputs->differences[k].extent.region == extent->region;
        if (remains)
            inputs->differences[kept++] = inputs->differences[i];
        else
            free(inputs->differences[i].label);
    }
    inputs->count = kept;
}

static void compare_memory(struct result *result, const struct recordings *recordings,
                           const struct call *calls, struct lazy_types *types, struct version (*versions)[2])
{
    struct result inputs = {0};
    char *values = NULL;
    list_other_values(&calls[0], &calls[1], types, &values);
    result_compare(result, types, versions[1][0], versions[1][1], &recordings->tolerance);
    if (result->verdict == VERDICT_DIFFERS)
        result_compare(&inputs, types, versions[0][0], versions[0][1], &recordings->tolerance);
    drop_overwritten(&inputs.comparison, &result->comparison, calls, versions[0][0].reader);
    if (inputs.verdict == VERDICT_ERROR) {
        result_conclude(result, VERDICT_ERROR, "%s", inputs.reason);
    } else if ((result->inputs_differ =
                    result->verdict != VERDICT_ERROR && (values || inputs.comparison.count))) {
        struct comparison outputs = result->comparison;
        result->comparison = inputs.comparison;
        result->expected = versions[0][0];
        result->actual = versions[0][1];
        inputs.comparison = outputs;
        result_conclude(result, VERDICT_DIFFERS, values ? "%s" : NULL, values);
    }
    if (result->verdict == VERDICT_DIFFERS)
        note_circumstances(result, recordings, calls);
    result_free(&inputs);
    free(values);
}

static void compare_pair(const struct recordings *recordings, const uint64_t *numbers,
                         struct result_sink sink)
{
    struct call calls[2] = {0};
    struct lazy_types types = {.typing = recordings->typing, .call = calls};
    struct result result = {.number = numbers[0],
                            .other_number = numbers[1],
                            .kernel = "",
                            .device = recordings->names[1],
                            .reference = recordings->names[0]};
    struct version versions[2][2] = {0};
    struct failure why;
    char *misfit = NULL;
    for (int side = 0; side < 2 && !result.reason; side++) {
        struct reader *reader = recordings->choices[side]->reader;
        if (numbers[side] && !call_load(&calls[side], reader, numbers[side], &why))
            result_conclude(&result, VERDICT_ERROR, "%s: %s", recordings->names[side], why.text);
        result.kernel = calls[side].kernel ? calls[side].kernel->name : result.kernel;
        for (int outputs = 0; outputs < 2; outputs++)
            versions[outputs][side] = (struct version){reader, call_blobs(&calls[side], outputs)};
    }
    result.call = calls->launch ? calls : NULL;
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
        compare_memory(&result, recordings, calls, &types, versions);
    sink.receive(sink.context, &result, 1);
    free(misfit);
    result_free(&result);
    typed_call_free(&types.typed);
    for (int side = 0; side < 2; side++) {
        free((void *)versions[0][side].blobs);
        free((void *)versions[1][side].blobs);
        call_free(&calls[side]);
    }
}

void recordings_compare(const struct recordings *recordings, struct result_sink sink)
{
    const struct choice *choice = recordings->choices[0];
    struct side a = list_calls(choice->reader), b = list_calls(recordings->choices[1]->reader);
    uint64_t chosen = choice_next_call(choice, 0);
    size_t *partners = align_sequences(a.likenesses, a.count, b.likenesses, b.count);
    for (size_t i = 0, j = 0, place = 0; i < a.count || j < b.count;) {
        uint64_t numbers[2] = {0};
        if (i < a.count && (partners[i] == UNPAIRED || partners[i] == j)) {
            numbers[1] = partners[i] == j ? b.numbers[j++] : 0;
            numbers[0] = a.numbers[i++];
        } else {
            numbers[1] = b.numbers[j++];
        }
        bool wanted = numbers[0] ? numbers[0] == chosen : !choice->selection.count;
        if (numbers[0] && wanted)
            chosen = choice_next_call(choice, chosen);
        if (wanted && place++ % recordings->shards == recordings->shard)
            compare_pair(recordings, numbers, sink);
    }
    free(partners);
    free(a.numbers);
    free(a.likenesses);
    free(b.numbers);
    free(b.likenesses);
}
