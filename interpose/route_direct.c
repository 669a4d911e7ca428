/* The routes that leave nothing pending, and what all routes share. */
#include "interpose/routes.h"

#include "interpose/events.h"
#include "interpose/races.h"
#include "interpose/snapshot.h"
#include "interpose/staging.h"

void route_hand_over(const struct launch *launch, const struct launch_request *request, cl_event kernel,
                     cl_event stand_in)
{
    if (!request->event)
        return;
    next.clRetainEvent(*request->event = stand_in ? stand_in : kernel);
    event_note(*request->event, launch->span.entered);
    if (stand_in)
        event_make_stand_in(stand_in, request->type, kernel, kernel);
}

void route_keep_handles(const struct launch *launch, bool keep)
{
    for (size_t i = 0; i < launch->listed_regions; i++) {
        const struct region *region = &launch->regions[i];
        for (uint64_t offset = 0; offset < region->shape.size;) {
            struct source source = region_source(region, offset);
            if (source.memory->handle)
                (keep ? next.clRetainMemObject : next.clReleaseMemObject)(source.memory->handle);
            offset += source.length;
        }
    }
}

cl_int route_unobserved(struct launch *launch, const struct launch_request *request, const char *reason)
{
    races_lose_sight();
    cl_int status = launch_submit(request, request->waits, request->event);
    if (status) {
        snapshot_reject(launch, status, false);
        return status;
    }
    if (request->event)
        event_note(*request->event, launch->span.entered);
    snapshot_give_up(launch, CL_SUCCESS, reason);
    return status;
}

cl_int route_blocking(struct launch *launch, const struct launch_request *request)
{
    struct staging *staging = staging_create(request->queue->context, request->queue->device);
    struct waits waits = request->waits;
    if (!staging || (waits.count && next.clWaitForEvents(waits.count, waits.events)) ||
        next.clFinish(request->queue->handle)) {
        staging_destroy(staging);
        return route_unobserved(launch, request, "the commands before it did not end well");
    }
    snapshot_inputs(launch, staging);
    cl_event kernel = nullptr;
    cl_int status = launch_submit(request, waits, &kernel);
    if (status) {
        snapshot_reject(launch, status, false);
    } else {
        next.clWaitForEvents(1, &kernel);
        if (event_status(kernel) == CL_COMPLETE)
            snapshot_outputs(launch, staging);
        else
            snapshot_give_up(launch, event_status(kernel), nullptr);
        route_hand_over(launch, request, kernel, nullptr);
        event_release(kernel);
    }
    staging_destroy(staging);
    return status;
}
