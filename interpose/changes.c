#include "interpose/changes.h"

#include "interpose/fingerprint.h"
#include "interpose/recorder.h"

/* Below this size, reading everything takes no longer than a kernel and its answer. */
enum { WORTH_A_KERNEL = 2 << 20 };

/* In a track's notes. */
struct known_prints {
    bool confirmed;
    struct hash snapshot; /* whose chunks they are of */
    struct print prints[];
};

struct change_finder change_finder_for(cl_context context, cl_device_id device, cl_command_queue queue)
{
    cl_device_type type = 0;
    next.clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, nullptr);
    bool usable =
        settings.route == ROUTE_GATED || (!(type & CL_DEVICE_TYPE_CPU) && settings.route == ROUTE_BEST);
    return (struct change_finder){context, device, queue, usable, nullptr};
}

void change_finder_close(struct change_finder *finder)
{
    fingerprinter_destroy(finder->fingerprinter);
    finder->fingerprinter = nullptr;
    finder->usable = false;
}

static struct print *take_prints(struct change_finder *finder, const struct region *region)
{
    const struct memory *root = region->root;
    struct source source = region_source(region, 0);
    /* A kernel may not read a write-only buffer, and the program's own memory may be misaligned. */
    if (!finder->usable || root->kind != CAP__REGION__KIND__BUFFER || region->shape.size < WORTH_A_KERNEL ||
        source.length < region->shape.size || source.start % PRINT_GRAIN ||
        (root->flags | region->member->flags | source.memory->flags) & CL_MEM_WRITE_ONLY ||
        (uintptr_t)root->address % PRINT_GRAIN)
        return nullptr;
    if (!finder->fingerprinter)
        finder->fingerprinter = fingerprinter_create(finder->context, finder->device, finder->queue);
    struct print *prints =
        finder->fingerprinter
            ? fingerprinter_take(finder->fingerprinter, source.memory->handle, source.start, source.length)
            : nullptr;
    if (!prints)
        change_finder_close(finder);
    return prints;
}

bool changes_find(struct changes *changes, struct change_finder *finder, const struct region *region,
                  const struct track *track, bool changes_only)
{
    uint64_t size = region->shape.size;
    size_t count = chunk_count(size);
    *changes = (struct changes){.indexes = malloc(count * sizeof *changes->indexes)};
    if (!changes->indexes)
        return false;
    changes->prints = take_prints(finder, region);
    const struct known_prints *known = track->notes;
    bool comparable = changes_only && changes->prints && known && known->confirmed &&
                      hash_equal(known->snapshot, track->hash);
    for (size_t i = 0; i < count; i++)
        if (!comparable || memcmp(&known->prints[i], &changes->prints[i], sizeof(struct print)) != 0 ||
            chunk_length(size, i) % PRINT_GRAIN)
            changes->indexes[changes->count++] = i;
    return true;
}

/* Memory that changed between its fingerprint and its reading would pair the two wrongly, and mislead a later
 * snapshot. So the prints are kept only if they are still the same afterwards. */
void changes_finish(struct changes *changes, struct change_finder *finder, const struct region *region,
                    struct track *track)
{
    size_t size = chunk_count(region->shape.size) * sizeof(struct print);
    struct print *again = track && changes->prints && changes->count ? take_prints(finder, region) : nullptr;
    bool steady =
        track && changes->prints && (!changes->count || (again && !memcmp(again, changes->prints, size)));
    struct known_prints *known = steady ? malloc(sizeof *known + size) : nullptr;
    if (known) {
        known->confirmed = false;
        memcpy(known->prints, changes->prints, size);
    }
    if (track) {
        free(track->notes);
        track->notes = known;
    }
    free(again);
    free(changes->prints);
    free(changes->indexes);
}

void changes_confirm(struct track *track)
{
    struct known_prints *known = track->notes;
    if (known) {
        known->snapshot = track->hash;
        known->confirmed = true;
    }
}
