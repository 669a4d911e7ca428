#include "viewer/page/gallery.h"

#include "viewer/page/width.h"

enum { LEAST_WORK = 8 << 10 };
enum interest { INTEREST_DIFFERS, INTEREST_CHANGED, INTEREST_NONE, INTERESTS };

/* A blob that cannot be read stays, so that its portrait tells of the damage. */
static struct sitter sitter_of(const char *label, const struct reader *reader, uint64_t blob, int base)
{
    struct sitter sitter = {label, false, base, reader, blob, {{blob, 0}, 0}};
    struct blob_prefix key;
    struct failure ignored;
    if (contents_peek(reader, blob, &key, &ignored))
        sitter.key = key;
    return sitter;
}

static int seat(struct sitting *sitting, struct sitter sitter)
{
    APPEND(sitting->sitters, sitting->count, sitter);
    return (int)sitting->count - 1;
}

/* What a result expected is mostly there already: the recorded outputs or inputs, or an earlier device's. */
static int seat_expected(struct sitting *sitting, const struct result *result)
{
    struct sitter expected =
        sitter_of(result->reference ? result->reference : "expected", result->expected.reader,
                  result->expected.blobs[sitting->extent.region], -1);
    int found = -1;
    for (size_t i = 0; i < sitting->count; i++) {
        const struct sitter *other = &sitting->sitters[i];
        bool better = found < 0 || (!result->inputs_differ && !other->compared) ||
                      !strcmp(other->label, expected.label);
        if (better && hash_equal(other->key.hash, expected.key.hash))
            found = (int)i;
    }
    expected.compared = true;
    return found < 0 ? seat(sitting, expected) : found;
}

static void seat_result(struct sitting *sitting, const struct call *call, const struct result *result,
                        const char *label)
{
    size_t region = sitting->extent.region;
    if (!result->call || result->call->region_count != call->region_count || !result->actual.blobs ||
        !result->actual.blobs[region])
        return;
    bool expects = result->expected.blobs && result->expected.blobs[region];
    int base = expects ? seat_expected(sitting, result) : call->regions[region].before ? 0 : -1;
    struct sitter actual = sitter_of(label, result->actual.reader, result->actual.blobs[region], base);
    actual.compared = expects;
    seat(sitting, actual);
}

static void seat_edited_input(struct sitting *sitting, const struct call *call, const struct result *result)
{
    size_t region = sitting->extent.region;
    if (!result->edited || !result->call || result->call->region_count != call->region_count ||
        !result->actual.blobs || !call->regions[region].before)
        return;
    uint64_t edited = result->call->regions[region].before;
    if (edited != call->regions[region].before)
        seat(sitting, sitter_of("before, edited", result->actual.reader, edited, 0));
}

static enum interest seat_all(struct sitting *sitting, const struct gallery *gallery, const struct call *call,
                              const struct result *results, char *const *labels, size_t count)
{
    const struct call_region *region = &call->regions[sitting->extent.region];
    if (region->before)
        seat(sitting, sitter_of("before", gallery->reader, region->before, -1));
    if (count)
        seat_edited_input(sitting, call, results);
    if (region->after)
        seat(sitting, sitter_of("after", gallery->reader, region->after, region->before ? 0 : -1));
    for (size_t i = 0; i < count; i++)
        seat_result(sitting, call, &results[i], labels[i]);
    enum interest interest = INTEREST_NONE;
    for (size_t i = 0; i < sitting->count && interest != INTEREST_DIFFERS; i++) {
        const struct sitter *sitter = &sitting->sitters[i];
        if (sitter->base >= 0 && !hash_equal(sitter->key.hash, sitting->sitters[sitter->base].key.hash))
            interest = sitter->compared ? INTEREST_DIFFERS : INTEREST_CHANGED;
    }
    return interest;
}

static struct hash key_of(const struct sitting *sitting)
{
    const struct extent *extent = &sitting->extent;
    /* Types last as long as the typing does, so the address tells apart two that have one name. */
    struct hash key =
        KEY_WITH_NUMBERS(NO_KEY, extent->offset, extent->size, (uintptr_t)extent->type, sitting->width);
    for (const struct sitter *sitter = sitting->sitters; sitter < sitting->sitters + sitting->count; sitter++)
        key = KEY_WITH_NUMBERS(key_with_text(key, sitter->label), sitter->key.hash.low, sitter->key.hash.high,
                               sitter->base, sitter->compared);
    return key;
}

static uint64_t portray(struct gallery *gallery, const struct sitting *sitting, struct allowance allowance,
                        bool *exact)
{
    /* What fell short under one allowance may yet fit under a more generous one. */
    struct hash key = key_of(sitting), short_key = KEY_WITH_NUMBERS(key, allowance.overview);
    uint64_t record = 0;
    if ((*exact = memo_find(gallery->portraits, key, &record)) ||
        memo_find(gallery->portraits, short_key, &record) ||
        store_size(gallery->studio.store) >= allowance.overview)
        return record;
    gallery->work += LEAST_WORK + sitting->extent.size * sitting->count;
    record = portrait_store(&gallery->studio, sitting, allowance, exact);
    return memo_add(&gallery->portraits, *exact ? key : short_key, record);
}

uint64_t gallery_add(struct gallery *gallery, const struct call *call, const struct typed_call *typed,
                     const struct result *results, size_t count, struct allowance allowance,
                     enum fidelity *fidelity)
{
    size_t extent_count = 0;
    struct extent *extents = extents_of_call(call, typed, &extent_count);
    struct sitting *sittings = NEW_ARRAY(struct sitting, extent_count);
    enum interest *interests = NEW_ARRAY(enum interest, extent_count);
    uint64_t *records = NEW_ARRAY(uint64_t, extent_count);
    char **labels = NEW_ARRAY(char *, count);
    for (size_t i = 0; i < count; i++)
        labels[i] = FORMAT("%s%s%s", results[i].inputs_differ ? "before, in " : "", results[i].device,
                           results[i].edited ? ", edited" : "");
    for (size_t i = 0; i < extent_count; i++) {
        sittings[i] =
            (struct sitting){extents[i], width_guess(call, typed, &extents[i]).elements, nullptr, 0};
        interests[i] = seat_all(&sittings[i], gallery, call, results, labels, count);
    }
    bool all_exact = true, any = false;
    for (enum interest interest = 0; interest < INTERESTS; interest++)
        for (size_t i = 0; i < extent_count; i++) {
            bool exact = true;
            if (interests[i] == interest && sittings[i].count && extent_elements(&extents[i]))
                records[i] = portray(gallery, &sittings[i], allowance, &exact);
            all_exact &= exact;
            any |= records[i] != 0;
        }
    *fidelity = all_exact ? FIDELITY_EXACT : any ? FIDELITY_REDUCED : FIDELITY_NONE;
    json_object *list = json_new_list();
    for (size_t i = 0; i < extent_count; i++) {
        json_add_count(list, nullptr, records[i]);
        free(sittings[i].sitters);
    }
    for (size_t i = 0; i < count; i++)
        free(labels[i]);
    free(labels);
    free(records);
    free(interests);
    free(sittings);
    free(extents);
    return store_record(gallery->studio.store, list);
}

void gallery_close(struct gallery *gallery)
{
    memo_free(&gallery->portraits);
    memo_free(&gallery->studio.surveyed);
    free(gallery->studio.statistics);
}
