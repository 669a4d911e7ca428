/* The steps of a reduction that shrink the launch and its memory. */
#include "why/reduction.h"

#include "why/boxes.h"
#include "why/bytes.h"

struct narrowing {
    struct reduction *reduction;
    struct grid grid;
    struct trial trial; /* that candidates get */
};

static bool box_fails(void *context, const struct box *box)
{
    struct narrowing *narrowing = context;
    struct specimen candidate = {.call = call_copy(&narrowing->reduction->best.call),
                                 .trial = trial_copy(&narrowing->trial)};
    box_apply(candidate.call.launch, &narrowing->grid, box);
    return reduction_try(narrowing->reduction, candidate, false);
}

/* Without a local size, each size of range would have the driver choose, and compile for, another. */
static void fix_local_size(struct reduction *reduction)
{
    struct specimen candidate = specimen_copy(&reduction->best);
    groups_fix_size(candidate.call.launch);
    reduction_try(reduction, candidate, false);
}

void reduce_groups(struct reduction *reduction)
{
    struct lab *lab = reduction->lab;
    if (!reduction->best.call.launch->n_global_size)
        return;
    if (!reduction->best.call.launch->n_local_size)
        fix_local_size(reduction);
    struct narrowing narrowing = {reduction, grid_of(reduction->best.call.launch), {}};
    struct box box = box_whole(&narrowing.grid);
    /* A kernel that asks about the whole range must be told of the recorded one, or it computes something
     * else. */
    size_t sources = 0;
    free(reduction_sources(reduction, &sources));
    if (sources && box_groups(&box) > 1 && reduction->best.call.launch->n_local_size &&
        KERNEL_MAY_USE(lab->reader, reduction->original.kernel, "get_group_id", "get_num_groups",
                       "get_global_size", "get_global_offset", "get_global_linear_id"))
        variant_split(&narrowing.trial, &lab->fleet, &reduction->original, &narrowing.grid);
    box_shrink(&box, box_fails, &narrowing);
    trial_free(&narrowing.trial);
}

/* Only a buffer that its arguments cover whole can be cut. */
static bool can_cut(const struct call *call, size_t region)
{
    const Cap__Call *launch = call->launch;
    bool can = region < launch->n_regions && launch->regions[region]->kind == CAP__REGION__KIND__BUFFER;
    for (size_t i = 0; can && i < launch->n_arguments; i++) {
        const Cap__Argument *argument = launch->arguments[i];
        can = !argument_has_memory(argument) || argument->region != region ||
              (argument->kind == CAP__ARGUMENT__KIND__BUFFER &&
               argument->size == launch->regions[region]->size);
    }
    return can;
}

static void cut(struct lab *lab, struct call *call, size_t region, uint64_t from, uint64_t to)
{
    Cap__Region *shape = call->launch->regions[region];
    uint8_t *bytes = from < to ? bytes_load(lab->reader, call->regions[region].before, shape->size) : nullptr;
    if (!bytes)
        return;
    call_set_input(call, region, edits_store(&lab->fleet, bytes + from, to - from));
    free(bytes);
    for (size_t i = 0; i < call->launch->n_arguments; i++)
        if (argument_has_memory(call->launch->arguments[i]) && call->launch->arguments[i]->region == region)
            call->launch->arguments[i]->size = to - from;
    shape->size = to - from;
    for (size_t i = 0; i < call->region_count; i++)
        if (i != region && call->regions[i].shape->allocation == shape->allocation)
            return;
    shape->offset = 0;
    shape->allocation_size = shape->size;
}

/* An integer near the end of the range is taken for a count of elements. */
static void shift_counts(struct reduction *reduction, Cap__Call *launch, uint64_t start, uint64_t most)
{
    for (size_t i = 0; i < launch->n_arguments; i++) {
        ProtobufCBinaryData *value = &launch->arguments[i]->value;
        uint64_t number = 0;
        if ((value->len != sizeof(uint32_t) && value->len != sizeof number) ||
            type_has_floats(reduction->typed.arguments[i].type))
            continue;
        memcpy(&number, value->data, value->len);
        number -= number >= start && number <= most ? start : 0;
        memcpy(value->data, &number, value->len);
    }
}

enum window { SLIDE_WITH_COUNTS, SLIDE, CUT_TAILS, WINDOWS };

/* Supposes that each buffer has an equal share for each step along the range's last axis, and keeps the
 * shares of the work-items that are left. To slide moves those work-items to the start of the range. */
static bool try_window(struct reduction *reduction, enum window window)
{
    struct grid whole = grid_of(reduction->original.launch), part = grid_of(reduction->best.call.launch);
    size_t axis = whole.global[2] > 1 ? 2 : whole.global[1] > 1;
    uint64_t steps = whole.global[axis], start = part.offset[axis], end = start + part.global[axis];
    if (whole.offset[axis] || part.global[axis] >= steps || (window != CUT_TAILS && !start))
        return false;
    struct specimen candidate = specimen_copy(&reduction->best);
    struct call *call = &candidate.call;
    for (size_t i = 0; i < call->region_count; i++) {
        uint64_t size = call->regions[i].shape->size, share = (size + steps / 2) / steps;
        if (share && can_cut(call, i))
            cut(reduction->lab, call, i, window == CUT_TAILS ? 0 : share * start,
                share * end < size ? share * end : size);
    }
    if (window != CUT_TAILS)
        call->launch->global_offset[axis] = 0;
    if (window == SLIDE_WITH_COUNTS)
        shift_counts(reduction, call->launch, start, steps + part.local[axis]);
    if (call_memory(call) <= call_memory(&reduction->best.call) / 2)
        return reduction_try(reduction, candidate, true);
    specimen_free(&candidate);
    return false;
}

void reduce_buffers(struct reduction *reduction)
{
    enum { SMALL = 256, QUICK_TO_CHECK = 4 << 20 };
    for (enum window window = 0; window < WINDOWS && !try_window(reduction, window);)
        window++;
    /* Only Oclgrind can tell that a shorter buffer is not read past its end. */
    for (size_t i = 0; reduction->answer->simulable && i < reduction->best.call.region_count; i++)
        for (uint64_t size = SMALL; can_cut(&reduction->best.call, i) && size <= QUICK_TO_CHECK &&
                                    size <= reduction->best.call.regions[i].shape->size / 2;
             size *= 4) {
            struct specimen candidate = specimen_copy(&reduction->best);
            cut(reduction->lab, &candidate.call, i, 0, size);
            if (call_memory(&candidate.call) > QUICK_TO_CHECK &&
                call_memory(&candidate.call) > call_memory(&reduction->best.call) / 2)
                specimen_free(&candidate);
            else
                reduction_try(reduction, candidate, true);
        }
}

struct zeroing {
    struct reduction *reduction;
    size_t region;
    uint8_t *bytes; /* as the best has them */
    uint64_t size;
    unsigned tries_left;
};

static bool try_zeros(struct zeroing *zeroing, uint64_t from, uint64_t to)
{
    struct reduction *reduction = zeroing->reduction;
    uint8_t *part = zeroing->bytes + from;
    if (!*part && !memcmp(part, part + 1, to - from - 1))
        return true;
    if (!zeroing->tries_left || !lab_time_left(reduction->lab))
        return false;
    zeroing->tries_left--;
    uint8_t *saved = memcpy(must(malloc(to - from)), part, to - from);
    memset(part, 0, to - from);
    struct specimen candidate = specimen_copy(&reduction->best);
    call_set_input(&candidate.call, zeroing->region,
                   edits_store(&reduction->lab->fleet, zeroing->bytes, zeroing->size));
    bool fails = reduction_try(reduction, candidate, false);
    if (!fails)
        memcpy(part, saved, to - from);
    free(saved);
    return fails;
}

/* For a range that cannot be zeroed whole. Both halves are tried before either is split further. */
static void zero_halves(struct zeroing *zeroing, uint64_t from, uint64_t to)
{
    enum { GRAIN = 16 };
    uint64_t middle = (from + to) / 2 / GRAIN * GRAIN;
    if (middle <= from || !zeroing->tries_left || !lab_time_left(zeroing->reduction->lab))
        return;
    bool first = try_zeros(zeroing, from, middle), second = !first && try_zeros(zeroing, middle, to);
    if (!first)
        zero_halves(zeroing, from, middle);
    if (!second)
        zero_halves(zeroing, middle, to);
}

void reduce_contents(struct reduction *reduction)
{
    enum { MOST_TRIES = 64, MOST_HANGS = 1 };
    for (size_t i = 0; i < reduction->best.call.region_count && lab_time_left(reduction->lab); i++) {
        const struct call_region *region = &reduction->best.call.regions[i];
        struct zeroing zeroing = {
            reduction, i, bytes_load(reduction->lab->reader, region->before, region->shape->size),
            region->shape->size, reduction->answer->symptom.kind == SYMPTOM_HANG ? MOST_HANGS : MOST_TRIES};
        if (zeroing.bytes && !try_zeros(&zeroing, 0, zeroing.size))
            zero_halves(&zeroing, 0, zeroing.size);
        free(zeroing.bytes);
    }
}
