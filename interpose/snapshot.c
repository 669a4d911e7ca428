#include "interpose/snapshot.h"

#include "base/clock.h"
#include "base/names.h"
#include "format/array.h"
#include "format/call.h"
#include "interpose/changes.h"
#include "interpose/races.h"
#include "interpose/recorder.h"
#include "interpose/shared.h"
#include "interpose/staging.h"

#include <stdio.h>

struct region region_of(struct memory *memory, int argument)
{
    struct memory *root = memory->root;
    struct region region = {.root = object_hold(root),
                            .member = object_hold(memory),
                            .shape = CAP__REGION__INIT,
                            .argument = argument};
    region.shape.kind = root->kind;
    region.shape.allocation = root->allocation;
    region.shape.allocation_size = root->size;
    region.shape.offset = memory->offset;
    region.shape.size = memory->size;
    region.shape.flags = root->flags;
    region.shape.address = root->handle ? 0 : (uintptr_t)root->address;
    region.shape.image = root->is_image ? &root->image : nullptr;
    return region;
}

void region_drop(struct region *region)
{
    object_drop(region->root);
    object_drop(region->member);
    for (size_t i = 0; i < region->part_count; i++)
        object_drop(region->parts[i]);
    free(region->parts);
}

bool launch_can_reach(const struct launch *launch, const struct memory *memory)
{
    uint64_t freed_at = memory->freed_at;
    return memory->context == launch->context && (!freed_at || freed_at > launch->span.entered);
}

void snapshot_draw_attention(struct launch *launch, struct writer *writer)
{
    if (!launch->needs_attention)
        writer_add(writer, RECORD_ATTENTION, launch->number, &(Cap__Attention)CAP__ATTENTION__INIT);
    launch->needs_attention = true;
}

/* One pass over a launch's regions. */
struct pass {
    struct launch *launch;
    struct staging *staging;
    struct writer *writer;
    bool inputs;
    struct track *track; /* of the region being read */
    uint64_t *blobs;
    size_t blob_count;
    struct memory **found; /* held; allocations that the region being read points into */
    size_t found_count;
    struct failure incomplete;
};

static void blame(struct pass *pass, const struct region *region, const char *what, const char *detail)
{
    char subject[32] = "memory that it points to";
    if (region->argument >= 0)
        snprintf(subject, sizeof subject, "argument %d", region->argument);
    if (!*pass->incomplete.text)
        failure_set(&pass->incomplete, "%s %s%s", subject, what, detail);
}

static void note_pointer(void *context, struct memory *memory)
{
    struct pass *pass = context;
    for (size_t i = pass->found_count; i-- > 0;)
        if (pass->found[i] == memory)
            return;
    if (!launch_can_reach(pass->launch, memory))
        return;
    if (ARRAY_ADD(pass->found, pass->found_count, memory))
        object_hold(memory);
    else
        recorder_need(nullptr);
}

static void add_found_regions(struct pass *pass)
{
    struct launch *launch = pass->launch;
    for (size_t i = 0; i < pass->found_count; i++) {
        size_t known = 0;
        while (known < launch->region_count && launch->regions[known].root != pass->found[i])
            known++;
        struct region region = region_of(pass->found[i], -1);
        if (known == launch->region_count && known >= REGION_LIMIT)
            blame(pass, &region, "is in too many allocations", "");
        if (known < launch->region_count || known >= REGION_LIMIT ||
            !(races_add_region(launch, region) || recorder_need(nullptr)))
            region_drop(&region);
        object_drop(pass->found[i]);
    }
    pass->found_count = 0;
}

static bool consume(void *context, struct pieces pieces, size_t length)
{
    struct pass *pass = context;
    if (pass->inputs && pass->launch->reaches_pointers)
        shared_scan(pieces.data, length, note_pointer, pass);
    return store_feed(pass->writer, pass->track, pieces);
}

static bool read_region(struct pass *pass, const struct region *region)
{
    uint64_t size = region->shape.size;
    bool changes_only = store_holds(pass->writer, pass->track) && !pass->launch->reaches_pointers;
    const char *bytes = region->root->handle ? region->bytes
                        : pass->staging      ? nullptr
                                             : region->root->address;
    if (!store_begin(pass->writer, pass->track, size))
        return false;
    cl_int status = CL_SUCCESS;
    if (bytes)
        consume(pass, (struct pieces){bytes, chunk_count(size), 0, nullptr}, size);
    else
        status = pass->staging ? staging_read(pass->staging, region, pass->track, changes_only, consume, pass)
                               : CL_INVALID_MEM_OBJECT;
    if (status)
        blame(pass, region, "could not be read: ", status_name(status));
    if (status || !store_end(pass->writer, pass->track))
        return false;
    if (!bytes)
        changes_confirm(pass->track);
    return true;
}

static uint64_t snapshot_region(struct pass *pass, size_t index)
{
    struct region *region = &pass->launch->regions[index];
    struct memory *member = region->member;
    struct stamp stamp = races_stamp(pass->launch, index, pass->inputs);
    pthread_mutex_lock(&member->lock);
    struct track *track = pass->track = &member->track;
    bool untouched = pass->inputs && stamp.launches && !memcmp(&stamp, &member->stamp, sizeof stamp) &&
                     track->size == region->shape.size && store_holds(pass->writer, track) &&
                     !pass->launch->reaches_pointers;
    if (member->freed)
        blame(pass, region, "was freed before the launch ended", "");
    bool read = !member->freed && (untouched || read_region(pass, region));
    member->stamp = read && !pass->inputs ? stamp : (struct stamp){};
    if (pass->inputs)
        region->before = track->hash;
    region->changed = !hash_equal(region->before, track->hash);
    uint64_t blob = read ? track->blob : 0;
    pthread_mutex_unlock(&member->lock);
    return blob;
}

/* The regions may grow meanwhile, as pointers are found. */
static void snapshot_regions(struct pass *pass)
{
    for (size_t i = 0; i < pass->launch->region_count; i++) {
        uint64_t blob = snapshot_region(pass, i);
        if (!ARRAY_ADD(pass->blobs, pass->blob_count, blob))
            recorder_need(nullptr);
        add_found_regions(pass);
    }
    free(pass->found);
}

static void write_inputs(struct pass *pass)
{
    struct launch *launch = pass->launch;
    Cap__Inputs record = CAP__INPUTS__INIT;
    for (size_t i = launch->listed_regions; i < launch->region_count; i++)
        if (!ARRAY_ADD(record.reached, record.n_reached, &launch->regions[i].shape))
            recorder_need(nullptr);
    record.time = recorder_time();
    record.contents = pass->blobs;
    record.n_contents = pass->blob_count;
    record.incomplete = pass->incomplete.text;
    if (*record.incomplete)
        snapshot_draw_attention(launch, pass->writer);
    writer_add(pass->writer, RECORD_INPUTS, launch->number, &record);
    free(record.reached);
}

void snapshot_inputs(struct launch *launch, struct staging *staging)
{
    pthread_mutex_lock(&launch->lock);
    if (launch->phase == AWAITING_INPUTS) {
        races_launch_started(launch);
        struct pass pass = {.launch = launch, .staging = staging, .writer = recorder_begin(), .inputs = true};
        if (pass.writer) {
            snapshot_regions(&pass);
            write_inputs(&pass);
            recorder_end(pass.writer, true);
            free(pass.blobs);
        }
        launch->phase = AWAITING_OUTPUTS;
        pthread_cond_broadcast(&launch->advanced);
    }
    pthread_mutex_unlock(&launch->lock);
}

static void judge_disturbances(struct pass *pass)
{
    static const char *const accounts[] = {
        [DISTURBED_BY_HOST] = "changed while the host could write it too (SVM atomics)",
        [DISTURBED_BY_MAPPING] = "changed while it was mapped for writing on the host",
        [DISTURBED_BY_LAUNCH] = "changed while another launch, not ordered with this one, was using it",
        [DISTURBED_BY_COMMAND] = "changed while another command, not ordered with this launch, was using it",
        [DISTURBED_BY_WRITE] =
            "may have been written meanwhile by a command that is not ordered with this launch",
    };
    const struct launch *launch = pass->launch;
    for (const struct region *region = launch->regions; region < launch->regions + launch->region_count;
         region++)
        if (region->disturbed == DISTURBED_BY_WRITE || (region->disturbed && region->changed))
            blame(pass, region, accounts[region->disturbed], "");
    if (launch->has_unset_argument && !*pass->incomplete.text)
        failure_set(&pass->incomplete, "an argument was set by a function that clcap does not know");
}

/* With the launch's lock held, which this lets go. */
static void finish(struct launch *launch)
{
    launch->phase = OVER;
    races_launch_retired(launch);
    pthread_mutex_unlock(&launch->lock);
    recorder_call_ended();
}

static bool lock_unless_over(struct launch *launch)
{
    pthread_mutex_lock(&launch->lock);
    if (launch->phase != OVER)
        return true;
    pthread_mutex_unlock(&launch->lock);
    return false;
}

void snapshot_outputs(struct launch *launch, struct staging *staging)
{
    Cap__Outputs record = CAP__OUTPUTS__INIT;
    record.time = recorder_time();
    if (!lock_unless_over(launch))
        return;
    struct pass pass = {.launch = launch, .staging = staging, .writer = recorder_begin()};
    if (pass.writer) {
        snapshot_regions(&pass);
        races_launch_ended(launch);
        judge_disturbances(&pass);
        record.contents = pass.blobs;
        record.n_contents = pass.blob_count;
        record.incomplete = pass.incomplete.text;
        if (*record.incomplete)
            snapshot_draw_attention(launch, pass.writer);
        writer_add(pass.writer, RECORD_OUTPUTS, launch->number, &record);
        recorder_end(pass.writer, true);
        free(pass.blobs);
    }
    finish(launch);
}

static void end_without_outputs(struct launch *launch, cl_int status, bool rejected, const char *reason)
{
    Cap__Outputs record = CAP__OUTPUTS__INIT;
    record.time = recorder_time();
    record.status = status;
    record.rejected = rejected;
    record.incomplete = (char *)reason;
    struct writer *writer = recorder_begin();
    if (writer) {
        snapshot_draw_attention(launch, writer);
        writer_add(writer, RECORD_OUTPUTS, launch->number, &record);
        recorder_end(writer, true);
    }
    finish(launch);
}

void snapshot_give_up(struct launch *launch, cl_int status, const char *reason)
{
    if (lock_unless_over(launch))
        end_without_outputs(launch, status, false, reason);
}

void snapshot_reject(struct launch *launch, cl_int status, bool inputs_coming)
{
    struct timespec deadline = clock_timespec(clock_now() + 2 * SECOND);
    if (!lock_unless_over(launch))
        return;
    while (inputs_coming && launch->phase == AWAITING_INPUTS &&
           !pthread_cond_clockwait(&launch->advanced, &launch->lock, CLOCK_MONOTONIC, &deadline)) {
    }
    end_without_outputs(launch, status, true, nullptr);
}
