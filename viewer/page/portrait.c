#include "viewer/page/portrait.h"

#include "viewer/page/overview.h"

/* What a browser can draw without a long wait, however well it compresses. */
enum { MOST_EXACT_ELEMENTS = 32 << 20, MOST_EXACT_BYTES = 128 << 20 };
/* Below this, an overview would save too little. */
enum { SMALL_BYTES = 16 << 10 };
enum { FINE_TILES = 1 << 16, COARSE_TILES = 1 << 14, FEWEST_TILES = 1 << 6, SAMPLE_BYTES_A_TILE = 8 };

struct study {
    struct contents contents;
    struct statistics statistics;
    struct tally tally;   /* against its base */
    struct tally padding; /* as bytes, where no value differs and data may be anywhere */
    json_object *json;
};

struct easel {
    struct studio *studio;
    struct store *store;
    const struct sitting *sitting;
    const struct extent *extent;
    struct study *studies;
    uint64_t *notable; /* elements, the most telling last */
    size_t notable_count;
    json_object *json;
    struct failure why;
    bool failed;
};

static size_t word_size(const struct extent *extent)
{
    return scalar_size(extent->type->fields[0]->scalar);
}

static bool find_statistics(struct easel *easel, const struct extent *extent, const struct sitter *sitter,
                            struct statistics *statistics)
{
    struct studio *studio = easel->studio;
    struct hash key =
        KEY_WITH_NUMBERS(sitter->key.hash, extent->offset, extent->size, (uintptr_t)extent->type);
    uint64_t place = 0;
    if (memo_find(studio->surveyed, key, &place)) {
        *statistics = studio->statistics[place];
        return true;
    }
    if (!extent_statistics(sitter->reader, sitter->blob, extent, statistics, &easel->why))
        return false;
    memo_add(&studio->surveyed, key, studio->count);
    APPEND(studio->statistics, studio->count, *statistics);
    return true;
}

static bool study_sitter(struct easel *easel, size_t index)
{
    const struct sitter *all = easel->sitting->sitters, *sitter = &all[index];
    struct study *study = &easel->studies[index];
    struct extent alone = *easel->extent;
    alone.region = 0;
    alone.image = nullptr; /* the picture has whole rows, with their padding */
    if (!contents_open(&study->contents, sitter->reader, sitter->blob, &easel->why))
        return false;
    if (alone.offset + alone.size > study->contents.size)
        return FAIL(&easel->why, "the contents of a region do not have its size");
    const struct sitter *base = sitter->base < 0 ? sitter : &all[sitter->base];
    const struct version expected = {base->reader, &base->blob}, actual = {sitter->reader, &sitter->blob};
    const struct tolerance none = {};
    if (!find_statistics(easel, &alone, sitter, &study->statistics) ||
        !compare_extent(&study->tally, &alone, expected, actual, &none, &easel->why))
        return false;
    if (study->tally.values || !extent_uncover_padding(&alone))
        return true;
    return compare_extent(&study->padding, &alone, expected, actual, &none, &easel->why);
}

static json_object *describe_sitter(const struct sitter *sitter, const struct study *study)
{
    json_object *json = json_new();
    json_add_text(json, "label", sitter->label);
    json_add_flag(json, "compared", sitter->compared);
    json_add_count(json, "nans", study->statistics.nans);
    json_add_count(json, "infinities", study->statistics.infinities);
    if (study->statistics.has_range) {
        json_add_text(json, "lowest", value_text(study->statistics.lowest, false).text);
        json_add_text(json, "highest", value_text(study->statistics.highest, false).text);
    }
    if (sitter->base >= 0)
        json_add_count(json, "base", sitter->base);
    json_add_count(json, "differing", study->tally.elements);
    json_add_count(json, "hidden", study->padding.elements);
    if (study->tally.values) {
        json_add_count(json, "first", study->tally.first.element);
        json_add_count(json, "worst", study->tally.worst.element);
    }
    json_add(json, "chunks", json_new_list());
    return json;
}

static bool store_chunk(struct easel *easel, const struct contents *contents, size_t chunk, uint64_t *piece)
{
    if (store_has_piece(easel->store, contents->hashes[chunk], piece))
        return true;
    size_t length = chunk_length(contents->size, chunk);
    void *bytes = must(malloc(length));
    easel->failed |= !contents_read_chunk(contents, chunk, bytes, &easel->why);
    if (!easel->failed)
        *piece = store_piece(easel->store, bytes, length, word_size(easel->extent));
    free(bytes);
    return !easel->failed;
}

/* Stores the chunks that hold some bytes of the extent, in every version; or none, if they do not fit. */
static bool store_exactly(struct easel *easel, uint64_t from, uint64_t size, uint64_t limit)
{
    uint64_t mark = store_mark(easel->store), start = easel->extent->offset + from;
    size_t first = start / CHUNK_SIZE, chunks = chunk_count(start + size) - first,
           count = chunks * easel->sitting->count;
    uint64_t *pieces = NEW_ARRAY(uint64_t, count);
    bool fits = true;
    for (size_t i = 0; fits && i < count; i++)
        fits = store_chunk(easel, &easel->studies[i / chunks].contents, first + i % chunks, &pieces[i]) &&
               (store_mark(easel->store) == mark || store_size(easel->store) <= limit);
    for (size_t i = 0; fits && i < count; i++)
        json_add_sizes(json_object_object_get(easel->studies[i / chunks].json, "chunks"), nullptr,
                       (uint64_t[]){first + i % chunks, pieces[i]}, 2);
    if (!fits)
        store_rewind(easel->store, mark);
    free(pieces);
    return fits;
}

static void survey(struct easel *easel, struct overview *overview)
{
    const struct extent *extent = easel->extent;
    const struct windows windows = extent_windows(extent);
    const size_t count = overview->layer_count, size = extent->type->size;
    uint8_t **layers = NEW_ARRAY(uint8_t *, count);
    for (size_t i = 0; i < count; i++) {
        const struct study *study = &easel->studies[i];
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): each layer has a sitter, and so a study. */
        overview->layers[i].base = study->tally.values ? easel->sitting->sitters[i].base : -1;
        overview->layers[i].specials = study->statistics.nans || study->statistics.infinities;
        layers[i] = must(malloc(windows.per_window * size));
    }
    for (uint64_t first = 0; !easel->failed && first < windows.elements; first += windows.per_window) {
        uint64_t rest = windows.elements - first,
                 taken = rest < windows.per_window ? rest : windows.per_window;
        uint64_t offset = extent->offset + first * size;
        for (size_t i = 0; !easel->failed && i < count; i++)
            if (!first || !contents_repeats(&easel->studies[i].contents, offset, taken * size))
                easel->failed =
                    !contents_read(&easel->studies[i].contents, offset, taken * size, layers[i], &easel->why);
        if (!easel->failed)
            overview_add(overview, layers, first, taken);
    }
    for (size_t i = 0; i < count; i++)
        free(layers[i]);
    free(layers);
}

static void note_elements(struct easel *easel, const struct overview *overview)
{
    APPEND(easel->notable, easel->notable_count, 0);
    for (size_t i = 0; i < overview->layer_count; i++) {
        const struct tally *tally = &easel->studies[i].tally;
        size_t tile = 0;
        while (tile < overview->tiles && !(overview->layers[i].marks[tile] & (MARK_NAN | MARK_INFINITY)))
            tile++;
        if (tile < overview->tiles)
            APPEND(easel->notable, easel->notable_count, overview->picks[tile]);
        if (tally->values) {
            APPEND(easel->notable, easel->notable_count, tally->worst.element);
            APPEND(easel->notable, easel->notable_count, tally->first.element);
        }
    }
}

/* Each pick as its distance from the corner of its tile, which is mostly 0. */
static uint64_t store_picks(struct store *store, const struct overview *overview)
{
    double *distances = NEW_ARRAY(double, overview->tiles);
    for (size_t i = 0; i < overview->tiles; i++) {
        uint64_t corner = (i / overview->columns * overview->width + i % overview->columns) * overview->tile;
        distances[i] = overview->ranks[i] ? (double)(overview->picks[i] - corner) : 0;
    }
    uint64_t piece = store_piece(store, distances, overview->tiles * sizeof *distances, sizeof *distances);
    free(distances);
    return piece;
}

static bool store_overview(struct easel *easel, size_t tiles, uint64_t limit)
{
    struct store *store = easel->store;
    const struct extent *extent = easel->extent;
    const size_t size = extent->type->size;
    struct overview overview;
    overview_open(&overview, extent->type, extent_elements(extent), easel->sitting->width,
                  size > SAMPLE_BYTES_A_TILE ? 1 + tiles * SAMPLE_BYTES_A_TILE / size : tiles,
                  easel->sitting->count);
    survey(easel, &overview);
    uint64_t mark = store_mark(store);
    json_object *json = json_new(), *layers = json_add(json, "layers", json_new_list());
    json_add_count(json, "tile", overview.tile);
    json_add_count(json, "picks", store_picks(store, &overview));
    for (size_t i = 0; i < overview.layer_count; i++) {
        const struct overview_layer *layer = &overview.layers[i];
        json_object *pieces = json_add(layers, nullptr, json_new());
        json_add_count(pieces, "samples",
                       store_piece(store, layer->samples, overview.tiles * size, word_size(extent)));
        json_add_count(pieces, "marks", store_piece(store, layer->marks, overview.tiles, 1));
    }
    bool fits = !easel->failed && store_size(store) <= limit;
    if (fits) {
        json_add(easel->json, "overview", json);
        note_elements(easel, &overview);
    } else {
        json_object_put(json);
        store_rewind(store, mark);
    }
    overview_close(&overview);
    return fits;
}

static bool store_reduced(struct easel *easel, struct allowance allowance)
{
    const uint64_t size = easel->extent->type->size;
    bool stored = false,
         roomy = store_size(easel->store) + FINE_TILES * SAMPLE_BYTES_A_TILE < allowance.exact;
    for (size_t tiles = roomy ? FINE_TILES : COARSE_TILES; !stored && !easel->failed && tiles >= FEWEST_TILES;
         tiles /= 16)
        stored = store_overview(easel, tiles, allowance.overview);
    for (size_t i = easel->notable_count; allowance.close_up && i--;)
        store_exactly(easel, easel->notable[i] * size, size, allowance.exact);
    return stored;
}

uint64_t portrait_store(struct studio *studio, const struct sitting *sitting, struct allowance allowance,
                        bool *exact)
{
    const struct extent *extent = &sitting->extent;
    const size_t count = sitting->count;
    struct easel easel = {
        studio, studio->store, sitting, extent, NEW_ARRAY(struct study, count), .json = json_new()};
    json_object *versions = json_add(easel.json, "versions", json_new_list());
    for (size_t i = 0; !easel.failed && i < count; i++) {
        easel.failed = !study_sitter(&easel, i);
        easel.studies[i].json =
            json_add(versions, nullptr, describe_sitter(&sitting->sitters[i], &easel.studies[i]));
    }
    *exact = !easel.failed && extent->size <= MOST_EXACT_BYTES &&
             extent_elements(extent) <= MOST_EXACT_ELEMENTS &&
             store_exactly(&easel, 0, extent->size,
                           extent->size <= SMALL_BYTES ? allowance.overview : allowance.exact);
    bool stored = *exact || store_reduced(&easel, allowance);
    if (easel.failed) {
        json_add_text(easel.json, "error", easel.why.text);
        *studio->damage = easel.why;
    }
    for (size_t i = 0; i < count; i++)
        contents_close(&easel.studies[i].contents);
    free(easel.studies);
    free(easel.notable);
    if (stored || easel.failed)
        return store_record(studio->store, easel.json);
    json_object_put(easel.json);
    return 0;
}
