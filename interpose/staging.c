#include "interpose/staging.h"

#include "interpose/changes.h"
#include "interpose/events.h"
#include "interpose/extensions.h"

/* The device fills one slot while the other is stored. Pinning memory is slow, so slots start small. */
enum { SLOTS = 2, SMALL_WINDOW = 4, LARGE_WINDOW = 64 /* chunks */ };

struct pinned {
    cl_mem handle;
    char *bytes;
};

struct staging {
    cl_context context;
    cl_platform_id platform;
    cl_command_queue queue;
    size_t slot_size;
    struct pinned slots, prefetched;
    cl_mem relay; /* for memory that the host may not read; as large as a slot */
    struct change_finder finder;
};

/* Chunks of a region on their way into a slot. */
struct transfer {
    char *slot;
    size_t skip; /* images come in whole rows, so the first chunk may start further on */
    const size_t *indexes;
    size_t count, length;
    cl_event done;
};

struct staging *staging_create(cl_context context, cl_device_id device)
{
    struct staging *staging = calloc(1, sizeof *staging);
    if (!staging || !(staging->queue = next.clCreateCommandQueue(context, device, 0, nullptr))) {
        free(staging);
        return nullptr;
    }
    staging->context = context;
    staging->platform = platform_of_device(device);
    staging->finder = change_finder_for(context, device, staging->queue);
    return staging;
}

static void unpin(struct staging *staging, struct pinned *pinned)
{
    if (pinned->bytes) {
        next.clEnqueueUnmapMemObject(staging->queue, pinned->handle, pinned->bytes, 0, nullptr, nullptr);
        next.clFinish(staging->queue);
    }
    if (pinned->handle)
        next.clReleaseMemObject(pinned->handle);
    *pinned = (struct pinned){};
}

static cl_int pin(struct staging *staging, struct pinned *pinned, size_t size)
{
    cl_int status = CL_SUCCESS;
    unpin(staging, pinned);
    if ((pinned->handle =
             next.clCreateBuffer(staging->context, CL_MEM_ALLOC_HOST_PTR, size, nullptr, &status)))
        pinned->bytes =
            next.clEnqueueMapBuffer(staging->queue, pinned->handle, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                    size, 0, nullptr, nullptr, &status);
    return status;
}

static void drop_relay(struct staging *staging)
{
    if (staging->relay)
        next.clReleaseMemObject(staging->relay);
    staging->relay = nullptr;
}

void staging_destroy(struct staging *staging)
{
    if (!staging)
        return;
    change_finder_close(&staging->finder);
    unpin(staging, &staging->slots);
    unpin(staging, &staging->prefetched);
    drop_relay(staging);
    next.clReleaseCommandQueue(staging->queue);
    free(staging);
}

static cl_int reserve_slots(struct staging *staging, size_t size)
{
    if (size <= staging->slot_size)
        return CL_SUCCESS;
    drop_relay(staging);
    size = chunk_count(size) * CHUNK_SIZE;
    cl_int status = pin(staging, &staging->slots, SLOTS * size);
    staging->slot_size = status ? 0 : size;
    return status;
}

static bool host_may_read(const struct memory *memory)
{
    return !(memory->flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY));
}

/* Copies whole rows of an image to the slot, or to the relay if there is no slot. */
static cl_int fetch_rows(struct staging *staging, const struct memory *image, uint64_t first, uint64_t end,
                         char *slot)
{
    const Cap__Image *shape = &image->image;
    size_t row_size = shape->width * shape->pixel_size;
    cl_int status = CL_SUCCESS;
    for (uint64_t row = first, count; !status && row < end; row += count) {
        size_t origin[] = {0, row % shape->rows, row / shape->rows}, place = (row - first) * row_size;
        count = end - row < shape->rows - origin[1] ? end - row : shape->rows - origin[1];
        size_t extent[] = {shape->width, count, 1};
        if (count == shape->rows)
            count *= extent[2] = (end - row) / shape->rows;
        status = slot ? next.clEnqueueReadImage(staging->queue, image->handle, CL_FALSE, origin, extent, 0, 0,
                                                slot + place, 0, nullptr, nullptr)
                      : next.clEnqueueCopyImageToBuffer(staging->queue, image->handle, staging->relay, origin,
                                                        extent, place, 0, nullptr, nullptr);
    }
    return status;
}

/* Enqueues the reading of a source to `to`. */
static cl_int fetch_source(struct staging *staging, struct source source, char *to, size_t *skip,
                           cl_event *done)
{
    cl_command_queue queue = staging->queue;
    const struct memory *root = source.memory->root;
    cl_mem handle = source.memory->handle;
    uint64_t offset = source.start;
    size_t length = source.length;
    if (root->kind == CAP__REGION__KIND__SVM)
        return next.clEnqueueSVMMemcpy(queue, CL_FALSE, to, root->address + offset, length, 0, nullptr, done);
    if (!handle)
        return REAL(staging->platform, clEnqueueMemcpyINTEL)(queue, CL_FALSE, to, root->address + offset,
                                                             length, 0, nullptr, done);

    cl_int status = CL_SUCCESS;
    bool direct = host_may_read(source.memory);
    if (!direct && !staging->relay &&
        !(staging->relay = next.clCreateBuffer(staging->context, 0, staging->slot_size, nullptr, &status)))
        return status;
    if (root->is_image) {
        size_t row_size = root->image.width * root->image.pixel_size;
        uint64_t first = offset / row_size, end = (offset + length + row_size - 1) / row_size;
        *skip = offset - first * row_size;
        length = (end - first) * row_size;
        status = fetch_rows(staging, root, first, end, direct ? to : nullptr);
        if (direct)
            return status ? status : next.clEnqueueMarkerWithWaitList(queue, 0, nullptr, done);
    } else if (!direct) {
        status =
            next.clEnqueueCopyBuffer(queue, handle, staging->relay, offset, 0, length, 0, nullptr, nullptr);
    }
    return status ? status
                  : next.clEnqueueReadBuffer(queue, direct ? handle : staging->relay, CL_FALSE,
                                             direct ? offset : 0, length, to, 0, nullptr, done);
}

// NOLINTBEGIN(clang-analyzer-core.NullPointerArithm): it misses that read_chunks gives a transfer its slot
/* Enqueues the reading of some bytes of a region to `to`. */
static cl_int fetch(struct staging *staging, const struct region *region, uint64_t offset, size_t length,
                    char *to, size_t *skip, cl_event *done)
{
    cl_int status = CL_SUCCESS;
    for (size_t fetched = 0; !status && fetched < length;) {
        struct source source = region_source(region, offset + fetched);
        bool last = source.length >= length - fetched;
        if (last)
            source.length = length - fetched;
        status = fetch_source(staging, source, to + fetched, skip, last ? done : nullptr);
        fetched += source.length;
    }
    return status;
}

/* One read for each run of chunks that follow one another. */
static cl_int start_transfer(struct staging *staging, const struct region *region, struct transfer *transfer)
{
    const size_t *indexes = transfer->indexes;
    cl_int status = CL_SUCCESS;
    for (size_t first = 0, end = 0; !status && first < transfer->count; first = end) {
        for (end = first + 1; end < transfer->count && indexes[end] == indexes[end - 1] + 1;)
            end++;
        size_t length = (end - first - 1) * CHUNK_SIZE + chunk_length(region->shape.size, indexes[end - 1]);
        status =
            fetch(staging, region, indexes[first] * CHUNK_SIZE, length, transfer->slot + transfer->length,
                  &transfer->skip, end == transfer->count ? &transfer->done : nullptr);
        transfer->length += length;
    }
    next.clFlush(staging->queue);
    return status;
}
// NOLINTEND(clang-analyzer-core.NullPointerArithm)

static cl_int read_chunks(struct staging *staging, const struct region *region, const struct changes *changes,
                          staging_consumer *consume, void *context)
{
    size_t window = changes->count > 4 * SMALL_WINDOW ? LARGE_WINDOW : SMALL_WINDOW;
    size_t spare =
        region->root->is_image ? 2 * region->root->image.width * region->root->image.pixel_size : 0;
    cl_int status = changes->count ? reserve_slots(staging, window * CHUNK_SIZE + spare) : CL_SUCCESS;
    struct transfer transfers[SLOTS] = {};
    bool wanted = true;
    /* Each round starts one window and consumes the one before it. */
    for (size_t place = 0, round = 0; !status && wanted && place < changes->count + window;
         place += window, round++) {
        struct transfer *coming = &transfers[round % SLOTS], *arrived = &transfers[(round + 1) % SLOTS];
        if (place < changes->count) {
            *coming =
                (struct transfer){.slot = staging->slots.bytes + round % SLOTS * staging->slot_size,
                                  .indexes = changes->indexes + place,
                                  .count = changes->count - place < window ? changes->count - place : window};
            status = start_transfer(staging, region, coming);
        }
        if (!status && round && !(status = next.clWaitForEvents(1, &arrived->done)))
            wanted = consume(
                context, (struct pieces){arrived->slot + arrived->skip, arrived->count, 0, arrived->indexes},
                arrived->length);
        event_release(arrived->done);
        arrived->done = nullptr;
    }
    if (status || !wanted)
        next.clFinish(staging->queue);
    for (size_t i = 0; i < SLOTS; i++)
        event_release(transfers[i].done);
    return status;
}

cl_int staging_read(struct staging *staging, const struct region *region, struct track *track,
                    bool changes_only, staging_consumer *consume, void *context)
{
    struct changes changes;
    if (!changes_find(&changes, &staging->finder, region, track, changes_only))
        return CL_OUT_OF_HOST_MEMORY;
    cl_int status = read_chunks(staging, region, &changes, consume, context);
    changes_finish(&changes, &staging->finder, region, status ? nullptr : track);
    return status;
}

cl_event staging_prefetch(struct staging *staging, struct launch *launch, cl_command_queue queue)
{
    enum { ALIGNMENT = 64 };
    const size_t room = SMALL_WINDOW * CHUNK_SIZE;
    struct region *end = launch->regions + launch->region_count;
    uint64_t needed = 0;
    for (const struct region *region = launch->regions; region < end; region++) {
        struct source source = region_source(region, 0);
        if (region->root->kind != CAP__REGION__KIND__BUFFER || source.length < region->shape.size ||
            !host_may_read(source.memory))
            return nullptr;
        needed += region->shape.size + ALIGNMENT;
    }
    if (needed > room || (!staging->prefetched.bytes && pin(staging, &staging->prefetched, room)))
        return nullptr;
    cl_event last = nullptr;
    char *place = staging->prefetched.bytes;
    for (struct region *region = launch->regions; region < end; region++) {
        struct source source = region_source(region, 0);
        if (!next.clEnqueueReadBuffer(queue, source.memory->handle, CL_FALSE, source.start, source.length,
                                      place, 0, nullptr, region + 1 == end ? &last : nullptr))
            region->bytes = place;
        place += (region->shape.size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    }
    for (struct region *region = launch->regions; !last && region < end; region++)
        region->bytes = nullptr;
    return last;
}
