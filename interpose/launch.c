/* Turns a kernel's present arguments into a launch and its Call record. */
#include "interpose/launch.h"

#include "base/describe.h"
#include "format/array.h"
#include "interpose/events.h"
#include "interpose/races.h"
#include "interpose/recorder.h"
#include "interpose/shared.h"
#include "interpose/sites.h"
#include "interpose/snapshot.h"

struct launch *launch_hold(struct launch *launch)
{
    launch->holds++;
    return launch;
}

void launch_drop(struct launch *launch)
{
    if (--launch->holds)
        return;
    for (size_t i = 0; i < launch->region_count; i++)
        region_drop(&launch->regions[i]);
    free(launch->regions);
    pthread_mutex_destroy(&launch->lock);
    pthread_cond_destroy(&launch->advanced);
    free(launch);
}

/* Naming the parent makes a driver move all of it, while others may be using it. NVIDIA's also keeps
 * sub-buffers apart until then, so that the program's results would change where they overlap. */
struct source region_source(const struct region *region, uint64_t offset)
{
    const struct memory *member = region->member, *best = nullptr;
    uint64_t place = region->shape.offset + offset, end = region->shape.offset + region->shape.size;
    for (size_t i = 0; i < region->part_count; i++) {
        const struct memory *part = region->parts[i];
        if (part->offset <= place && (!best || part->offset + part->size > best->offset + best->size))
            best = part;
    }
    if (!best)
        best = !member->is_image && member->size == region->shape.size ? member : region->root;
    if (end > best->offset + best->size)
        end = best->offset + best->size;
    return (struct source){best, place - best->offset, end - place};
}

/* The call being described, and the first reason why it is partial. */
struct draft {
    struct launch *launch;
    struct failure incomplete;
    bool whole; /* false when out of memory */
};

#define GIVE_UP(draft, ...) \
    (*(draft)->incomplete.text ? (void)0 : failure_set(&(draft)->incomplete, __VA_ARGS__))

/* Arguments that overlap share one region, so that a replay keeps them overlapping. */
static void add_region(struct draft *draft, struct memory *memory, int argument)
{
    struct launch *launch = draft->launch;
    struct region region = region_of(memory, argument);
    for (size_t i = launch->region_count; i-- > 0;) {
        struct region other = launch->regions[i];
        if (!region_overlaps(&other, region.root, region.shape.offset, region.shape.size))
            continue;
        uint64_t end = region.shape.offset + region.shape.size,
                 other_end = other.shape.offset + other.shape.size;
        other.shape.offset =
            other.shape.offset < region.shape.offset ? other.shape.offset : region.shape.offset;
        other.shape.size = (end > other_end ? end : other_end) - other.shape.offset;
        region_drop(&region);
        region = other;
        memmove(&launch->regions[i], &launch->regions[i + 1], (--launch->region_count - i) * sizeof region);
    }
    if (!ARRAY_ADD(launch->regions, launch->region_count, region)) {
        region_drop(&region);
        draft->whole = false;
    }
}

static void add_pointed_to(void *context, struct memory *memory)
{
    struct draft *draft = context;
    if (launch_can_reach(draft->launch, memory))
        add_region(draft, memory, -1);
}

/* Counts from 1; 0 if the object is none of the region's parts. */
static uint32_t part_number(const struct region *region, struct memory *memory)
{
    for (size_t i = 0; i < region->part_count; i++)
        if (region->parts[i] == memory_storage(memory))
            return (uint32_t)i + 1;
    return 0;
}

static void gather_parts(struct draft *draft, struct region *region, const struct kernel *kernel)
{
    if (!region->root->divided || region->root->is_image || region->root->used)
        return;
    for (cl_uint i = 0; i < kernel->argument_count; i++) {
        struct memory *memory = kernel->arguments[i].memory;
        if (!memory || !memory_is_alive(memory) || part_number(region, memory) ||
            !region_overlaps(region, memory->root, memory->offset, memory->size))
            continue;
        if (ARRAY_ADD(region->parts, region->part_count, memory_storage(memory)))
            object_hold(memory_storage(memory));
        else
            draft->whole = false;
    }
}

static void gather_regions(struct draft *draft, const struct kernel *kernel)
{
    for (cl_uint i = 0; i < kernel->argument_count; i++) {
        const struct argument *argument = &kernel->arguments[i];
        if (argument->memory && !memory_is_alive(argument->memory))
            GIVE_UP(draft, "argument %u had been released before the launch", i);
        else if (argument->memory)
            add_region(draft, argument->memory, (int)i);
        else if (argument->kind == CAP__ARGUMENT__KIND__UNKNOWN)
            GIVE_UP(draft, "argument %u is %s", i, argument->unknown);
        draft->launch->has_unset_argument |= argument->kind == CAP__ARGUMENT__KIND__UNSET;
    }
    for (size_t i = 0; i < draft->launch->region_count; i++)
        gather_parts(draft, &draft->launch->regions[i], kernel);
    if (!(draft->launch->reaches_pointers = shared_any()))
        return;
    for (cl_uint i = 0; i < kernel->argument_count; i++)
        if (kernel->arguments[i].kind == CAP__ARGUMENT__KIND__VALUE)
            shared_scan(kernel->arguments[i].value, kernel->arguments[i].size, add_pointed_to, draft);
    for (size_t i = 0; i < COUNT(kernel->declared); i++)
        shared_scan(kernel->declared[i].pointers, kernel->declared[i].count * sizeof(void *), add_pointed_to,
                    draft);
}

/* Two objects over the same host memory alias in a way that no handle shows. */
static void check_host_overlap(struct draft *draft)
{
    const struct launch *launch = draft->launch;
    for (const struct region *a = launch->regions; a < launch->regions + launch->region_count; a++)
        for (const struct region *b = launch->regions;
             a->root->address && a->root->handle && b < launch->regions + launch->region_count; b++)
            if (b->root != a->root && b->root->address &&
                a->root->address + a->shape.offset < b->root->address + b->shape.offset + b->shape.size &&
                b->root->address + b->shape.offset < a->root->address + a->shape.offset + a->shape.size)
                GIVE_UP(draft, "argument %d shares its host memory with another memory object", a->argument);
}

static void describe_argument(const struct launch *launch, struct argument *argument, Cap__Argument *out)
{
    struct memory *memory = argument->memory;
    cap__argument__init(out);
    out->kind = argument->kind;
    if (argument->kind == CAP__ARGUMENT__KIND__VALUE)
        out->value = (ProtobufCBinaryData){argument->size, argument->value};
    else if (argument->kind == CAP__ARGUMENT__KIND__LOCAL)
        out->size = argument->size;
    else if (argument->kind == CAP__ARGUMENT__KIND__SAMPLER)
        out->sampler = &argument->sampler;
    if (!memory)
        return;
    while (out->region < launch->region_count &&
           !region_overlaps(&launch->regions[out->region], memory->root, memory->offset, memory->size))
        out->region++;
    if (out->region == launch->region_count || !memory_is_alive(memory)) {
        out->region = 0;
        out->kind = CAP__ARGUMENT__KIND__UNKNOWN;
        return;
    }
    out->offset = memory->offset + argument->offset - launch->regions[out->region].shape.offset;
    out->size = memory->size - argument->offset;
    out->flags = memory->flags;
    if (launch->regions[out->region].part_count > 1)
        out->lone_part = part_number(&launch->regions[out->region], memory);
    out->image = memory->is_image ? &memory->image : nullptr;
}

static void describe_program(struct draft *draft, const struct launch_request *request, Cap__Call *call)
{
    struct kernel *kernel = request->kernel;
    struct build *build = kernel->build;
    if (!build) {
        GIVE_UP(draft, "clcap did not see its program built");
        return;
    }
    pthread_mutex_lock(&build->lock);
    if (!build->globals_known)
        build->globals = describe_globals(&next, kernel->program->handle, request->queue->device,
                                          request->queue->known_device->description, build->language_options);
    build->globals_known = true;
    if ((call->globals = build->globals))
        call->previous_call = build_note_call(build, request->queue->device, draft->launch->number);
    bool broken = build->history_broken;
    pthread_mutex_unlock(&build->lock);
    if (build->incomplete)
        GIVE_UP(draft, "%s", build->incomplete);
    if (broken && call->globals == CAP__CALL__GLOBALS__PRESENT)
        GIVE_UP(draft,
                "its program has variables that keep their values, and an earlier launch was left out");
    if (build->may_enqueue && queues_on_device())
        GIVE_UP(draft, "it may enqueue kernels on a device-side queue");
}

static size_t copy_sizes(const size_t *sizes, cl_uint dimensions, uint64_t *out)
{
    size_t count = sizes && dimensions <= 3 ? dimensions : 0;
    for (size_t i = 0; i < count; i++)
        out[i] = sizes[i];
    return count;
}

static void write_call(struct draft *draft, const struct launch_request *request)
{
    struct launch *launch = draft->launch;
    struct kernel *kernel = request->kernel;
    uint64_t sizes[3][3];
    Cap__Call call = CAP__CALL__INIT;
    call.kernel = kernel_record(kernel);
    call.device = request->queue->known_device->number;
    call.queue = launch->span.lane.id;
    call.out_of_order = launch->span.lane.out_of_order;
    call.thread = recorder_thread();
    call.time = recorder_time();
    call.site = site_of_caller();
    call.sequence = launch->span.entered;
    call.waits = events_sequences(request->waits, &call.n_waits);
    call.dimensions = request->dimensions;
    call.n_global_size = copy_sizes(request->global, request->dimensions, call.global_size = sizes[0]);
    call.n_local_size = copy_sizes(request->local, request->dimensions, call.local_size = sizes[1]);
    call.n_global_offset = copy_sizes(request->offset, request->dimensions, call.global_offset = sizes[2]);
    describe_program(draft, request, &call);
    call.incomplete = draft->incomplete.text;

    call.n_arguments = kernel->argument_count;
    call.n_regions = launch->listed_regions = launch->region_count;
    Cap__Argument *arguments = malloc(call.n_arguments * sizeof *arguments +
                                      (call.n_arguments + call.n_regions + 1) * sizeof(void *));
    if ((draft->whole &= arguments != nullptr)) {
        call.arguments = (Cap__Argument **)(arguments + call.n_arguments);
        call.regions = (Cap__Region **)(call.arguments + call.n_arguments);
        for (size_t i = 0; i < call.n_arguments; i++)
            describe_argument(launch, &kernel->arguments[i], call.arguments[i] = &arguments[i]);
        for (size_t i = 0; i < call.n_regions; i++)
            call.regions[i] = &launch->regions[i].shape;
    }
    struct writer *writer = draft->whole ? recorder_begin() : nullptr;
    if (writer) {
        writer_add(writer, RECORD_CALL, launch->number, &call);
        if (*call.incomplete)
            snapshot_draw_attention(launch, writer);
        recorder_end(writer, false);
    }
    free(arguments);
    free(call.waits);
}

struct launch *launch_create(const struct launch_request *request, uint64_t number)
{
    struct queue *queue = request->queue;
    if (!queue->known_device)
        queue->known_device = device_get(queue->device);
    struct launch *launch = queue->known_device ? object_allocate(sizeof *launch) : nullptr;
    if (!launch)
        return nullptr;
    launch->holds = 1;
    launch->number = number;
    launch->span = (struct span){queue->lane, sequence_next(), UINT64_MAX};
    launch->context = queue->context;
    pthread_mutex_init(&launch->lock, nullptr);
    pthread_cond_init(&launch->advanced, nullptr);

    struct draft draft = {.launch = launch, .whole = true};
    if (request->incomplete || request->kernel->unsupported)
        GIVE_UP(&draft, "%s", request->incomplete ? request->incomplete : request->kernel->unsupported);
    gather_regions(&draft, request->kernel);
    check_host_overlap(&draft);
    write_call(&draft, request);
    if (!draft.whole)
        recorder_need(nullptr);
    if (recorder_active()) {
        races_launch_enqueued(launch);
        return launch;
    }
    launch_drop(launch);
    return nullptr;
}
