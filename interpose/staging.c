#include "interpose/staging.h"

#include "interpose/events.h"
#include "interpose/extensions.h"

/* The device fills one slot while the other is stored. Pinning memory is slow, so slots start small. */
#define SMALL_WINDOW (2 * CHUNK_SIZE)
#define LARGE_WINDOW (64 * CHUNK_SIZE)
enum { SLOTS = 2 };

struct staging {
    cl_context context;
    cl_platform_id platform;
    cl_command_queue queue;
    size_t slot_size;
    cl_mem pinned;
    char *slots;
    cl_mem relay; /* for memory that the host may not read; as large as a slot */
};

/* A window of a region on its way into a slot. */
struct transfer {
    char *slot;
    size_t skip; /* images come in whole rows, so the window may start further on */
    cl_event done;
};

struct staging *staging_create(cl_context context, cl_device_id device)
{
    struct staging *staging = calloc(1, sizeof *staging);
    if (!staging || !(staging->queue = next.clCreateCommandQueue(context, device, 0, NULL))) {
        free(staging);
        return NULL;
    }
    staging->context = context;
    staging->platform = platform_of_device(device);
    return staging;
}

static void free_slots(struct staging *staging)
{
    if (staging->slots) {
        next.clEnqueueUnmapMemObject(staging->queue, staging->pinned, staging->slots, 0, NULL, NULL);
        next.clFinish(staging->queue);
    }
    if (staging->pinned)
        next.clReleaseMemObject(staging->pinned);
    if (staging->relay)
        next.clReleaseMemObject(staging->relay);
    staging->pinned = staging->relay = NULL;
    staging->slots = NULL;
    staging->slot_size = 0;
}

void staging_destroy(struct staging *staging)
{
    if (!staging)
        return;
    free_slots(staging);
    next.clReleaseCommandQueue(staging->queue);
    free(staging);
}

static cl_int reserve_slots(struct staging *staging, size_t size)
{
    cl_int status = CL_SUCCESS;
    if (size <= staging->slot_size)
        return status;
    free_slots(staging);
    size = chunk_count(size) * CHUNK_SIZE;
    if ((staging->pinned =
             next.clCreateBuffer(staging->context, CL_MEM_ALLOC_HOST_PTR, SLOTS * size, NULL, &status)) &&
        (staging->slots =
             next.clEnqueueMapBuffer(staging->queue, staging->pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                     SLOTS * size, 0, NULL, NULL, &status)))
        staging->slot_size = size;
    return status;
}

static bool host_may_read(const struct region *region, cl_mem handle)
{
    cl_mem_flags flags = handle == region->member->handle ? region->member->flags : region->root->flags;
    return !(flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY));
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
                                                slot + place, 0, NULL, NULL)
                      : next.clEnqueueCopyImageToBuffer(staging->queue, image->handle, staging->relay, origin,
                                                        extent, place, 0, NULL, NULL);
    }
    return status;
}

static cl_int start_transfer(struct staging *staging, const struct region *region, uint64_t offset,
                             size_t length, struct transfer *transfer)
{
    cl_command_queue queue = staging->queue;
    const struct memory *root = region->root;
    uint64_t start = 0;
    cl_mem handle = region_handle(region, &start);
    if (root->kind == CAP__REGION__KIND__SVM)
        return next.clEnqueueSVMMemcpy(queue, CL_FALSE, transfer->slot, root->address + offset, length, 0,
                                       NULL, &transfer->done);
    if (!handle)
        return REAL(staging->platform, clEnqueueMemcpyINTEL)(
            queue, CL_FALSE, transfer->slot, root->address + offset, length, 0, NULL, &transfer->done);

    cl_int status = CL_SUCCESS;
    bool direct = host_may_read(region, handle);
    if (!direct && !staging->relay &&
        !(staging->relay = next.clCreateBuffer(staging->context, 0, staging->slot_size, NULL, &status)))
        return status;
    if (root->is_image) {
        size_t row_size = root->image.width * root->image.pixel_size;
        uint64_t first = offset / row_size, end = (offset + length + row_size - 1) / row_size;
        transfer->skip = offset - first * row_size;
        length = (end - first) * row_size;
        status = fetch_rows(staging, root, first, end, direct ? transfer->slot : NULL);
        if (direct)
            return status ? status : next.clEnqueueMarkerWithWaitList(queue, 0, NULL, &transfer->done);
    } else if (!direct) {
        status =
            next.clEnqueueCopyBuffer(queue, handle, staging->relay, start + offset, 0, length, 0, NULL, NULL);
    }
    return status ? status
                  : next.clEnqueueReadBuffer(queue, direct ? handle : staging->relay, CL_FALSE,
                                             direct ? start + offset : 0, length, transfer->slot, 0, NULL,
                                             &transfer->done);
}

cl_int staging_read(struct staging *staging, const struct region *region, staging_consumer *consume,
                    void *context)
{
    uint64_t size = region->shape.size;
    size_t window = size > 4 * SMALL_WINDOW ? LARGE_WINDOW : SMALL_WINDOW;
    size_t spare =
        region->root->is_image ? 2 * region->root->image.width * region->root->image.pixel_size : 0;
    cl_int status = reserve_slots(staging, window + spare);
    struct transfer transfers[SLOTS] = {0};
    bool wanted = true;
    /* Each round starts one window and consumes the one before it. */
    for (uint64_t offset = 0, round = 0; !status && wanted && offset < size + window;
         offset += window, round++) {
        struct transfer *coming = &transfers[round % SLOTS], *arrived = &transfers[(round + 1) % SLOTS];
        if (offset < size) {
            *coming = (struct transfer){.slot = staging->slots + round % SLOTS * staging->slot_size};
            status = start_transfer(staging, region, offset, size - offset < window ? size - offset : window,
                                    coming);
            next.clFlush(staging->queue);
        }
        if (!status && round && !(status = next.clWaitForEvents(1, &arrived->done)))
            wanted = consume(context, offset - window, arrived->slot + arrived->skip,
                             offset < size ? window : size - (offset - window));
        event_release(arrived->done);
        arrived->done = NULL;
    }
    if (status || !wanted)
        next.clFinish(staging->queue);
    for (size_t i = 0; i < SLOTS; i++)
        event_release(transfers[i].done);
    return status;
}
