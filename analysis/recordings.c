#include "analysis/recordings.h"

#include "analysis/align.h"
#include "analysis/pair.h"

struct side {
    struct reader *reader;
    uint64_t read, taken; /* the numbers of the last calls */
    struct call call;     /* the one that was read last, which is usually the next to be taken */
};

struct pairing {
    const struct recordings *recordings;
    struct result_sink sink;
    struct side sides[2];
    struct pair_memory memory;
    uint64_t chosen, place;
};

static uint64_t mix(uint64_t hash, const void *data, size_t size)
{
    return size ? hash_seeded(data, size, hash) : hash + 1;
}

static struct likeness likeness_of(const struct reader *reader, const struct call *call)
{
    const Cap__Call *launch = call->launch;
    uint64_t name = mix(0, call->kernel->name, strlen(call->kernel->name));
    uint64_t shape = mix(name, launch->global_size, launch->n_global_size * sizeof *launch->global_size);
    for (size_t i = 0; i < launch->n_arguments; i++)
        shape = mix(shape + launch->arguments[i]->size, launch->arguments[i]->value.data,
                    launch->arguments[i]->value.len);
    uint64_t inputs = shape;
    for (size_t i = 0; i < call->region_count; i++) {
        struct failure ignored;
        struct blob_prefix key = {};
        contents_peek(reader, call->regions[i].before, &key, &ignored);
        inputs = mix(inputs, &key, sizeof key);
    }
    return (struct likeness){{name, shape, inputs}};
}

/* Returns 0, and stays, at the end. */
static uint64_t advance(struct reader *reader, uint64_t *last)
{
    uint64_t number = reader_next(reader, RECORD_CALL, *last);
    *last = number ? number : *last;
    return number;
}

static struct likeness read_call(void *context, int which)
{
    struct side *side = &((struct pairing *)context)->sides[which];
    struct failure ignored;
    call_free(&side->call);
    return call_load(&side->call, side->reader, advance(side->reader, &side->read), &ignored)
               ? likeness_of(side->reader, &side->call)
               : (struct likeness){};
}

static bool take_calls(void *context, bool first, bool second)
{
    struct pairing *pairing = context;
    const struct recordings *recordings = pairing->recordings;
    const struct choice *choice = recordings->choices[0];
    const struct selection *selection = &choice->selection;
    struct side *sides = pairing->sides;
    struct pair pair = {.memory = &pairing->memory};
    for (int which = !first; which <= second; which++) {
        pair.numbers[which] = advance(sides[which].reader, &sides[which].taken);
        if (pair.numbers[which] == sides[which].call.number) {
            pair.calls[which] = sides[which].call;
            sides[which].call = (struct call){};
        }
    }
    bool wanted = pair.numbers[0]
                      ? pair.numbers[0] == pairing->chosen
                      : pair.numbers[1] && (!selection->count ||
                                            choice_names_kernel(selection, sides[1].reader, pair.numbers[1]));
    if (pair.numbers[0] && wanted)
        pairing->chosen = choice_next_call(choice, pairing->chosen);
    if (wanted && pairing->place++ % recordings->shards == recordings->shard)
        pair_compare(recordings, &pair, pairing->sink);
    call_free(&pair.calls[0]);
    call_free(&pair.calls[1]);
    return pairing->chosen || !selection->count || selection_has(selection, TERM_NAME);
}

void recordings_compare(const struct recordings *recordings, struct result_sink sink)
{
    struct pairing pairing = {.recordings = recordings, .sink = sink};
    struct sequences sequences = {.read = read_call, .take = take_calls, .context = &pairing};
    /* Counted by a walk, which also finds out if the index is damaged. */
    for (int which = 0; which < 2; which++) {
        struct reader *reader = pairing.sides[which].reader = recordings->choices[which]->reader;
        for (uint64_t last = 0; advance(reader, &last);)
            sequences.counts[which]++;
    }
    pairing.chosen = choice_next_call(recordings->choices[0], 0);
    align_sequences(&sequences);
    unwritten_close(pairing.memory.unwritten);
    call_free(&pairing.sides[0].call);
    call_free(&pairing.sides[1].call);
}
