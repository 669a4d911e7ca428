#include "analysis/recordings.h"

#include "analysis/align.h"
#include "analysis/pair.h"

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
        struct blob_prefix key = {0};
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

void recordings_compare(const struct recordings *recordings, struct result_sink sink)
{
    const struct choice *choice = recordings->choices[0];
    struct side a = list_calls(choice->reader), b = list_calls(recordings->choices[1]->reader);
    struct history history = {choice->reader, NULL};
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
        bool wanted = numbers[0] ? numbers[0] == chosen
                                 : !choice->selection.count ||
                                       choice_names_kernel(&choice->selection, recordings->choices[1]->reader,
                                                           numbers[1]);
        if (numbers[0] && wanted)
            chosen = choice_next_call(choice, chosen);
        if (wanted && place++ % recordings->shards == recordings->shard)
            pair_compare(recordings, &history, numbers, sink);
    }
    unwritten_close(history.unwritten);
    free(partners);
    free(a.numbers);
    free(a.likenesses);
    free(b.numbers);
    free(b.likenesses);
}
