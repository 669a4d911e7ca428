/* Works on any device. The queue gets a marker, the kernel behind a first gate, and a marker behind a second.
 * When the first marker completes, a station reads the inputs and opens the first gate; when the kernel
 * ends, it reads the outputs and opens the second. */
#include "interpose/routes.h"

#include "interpose/events.h"
#include "interpose/snapshot.h"
#include "interpose/station.h"

struct gated {
    struct job take_inputs, take_outputs, tidy;
    struct launch *launch;
    struct station *station;
    cl_event entry, first_gate, kernel, second_gate, exit;
    atomic_int awaited; /* events that the inputs still wait for */
    atomic_int steps;   /* left before the events may be released */
    atomic_int holds;   /* on this struct: some drivers never call back for a failed user event */
    atomic_bool failed, first_gate_open, closed;
};

#define GATED_OF(job, member) ((struct gated *)((char *)(job)-offsetof(struct gated, member)))

static void gated_drop(struct gated *gated)
{
    if (!--gated->holds)
        free(gated);
}

static void open_first_gate(struct gated *gated)
{
    if (!atomic_exchange(&gated->first_gate_open, true))
        next.clSetUserEventStatus(gated->first_gate, CL_COMPLETE);
}

/* The events stay until both the marker and the kernel are done: PoCL 3 frees a failed command's event while
 * what it waited for still points to it. */
static void tidy(struct job *job, struct staging *unused)
{
    (void)unused;
    struct gated *gated = GATED_OF(job, tidy);
    struct station *station = gated->station;
    cl_event events[] = {gated->entry, gated->first_gate, gated->kernel, gated->second_gate, gated->exit};
    for (size_t i = 0; i < sizeof events / sizeof(cl_event); i++)
        event_release(events[i]);
    launch_drop(gated->launch);
    gated_drop(gated);
    station_drop(station);
}

static void step_done(struct gated *gated)
{
    if (!--gated->steps)
        station_post(gated->station, &gated->tidy);
}

static void take_inputs(struct job *job, struct staging *staging)
{
    struct gated *gated = GATED_OF(job, take_inputs);
    if (!gated->failed && event_status(gated->entry) == CL_COMPLETE)
        snapshot_inputs(gated->launch, staging);
    open_first_gate(gated);
    step_done(gated);
}

static void take_outputs(struct job *job, struct staging *staging)
{
    struct gated *gated = GATED_OF(job, take_outputs);
    cl_int status = gated->kernel ? event_status(gated->kernel) : CL_SUCCESS;
    if (status == CL_COMPLETE)
        snapshot_outputs(gated->launch, staging);
    else
        snapshot_give_up(gated->launch, status, NULL);
    route_keep_handles(gated->launch, false);
    open_first_gate(gated);
    next.clSetUserEventStatus(gated->second_gate, CL_COMPLETE);
    /* If the inputs were never due, they never will be. */
    if (!atomic_exchange(&gated->closed, true))
        step_done(gated);
    step_done(gated);
}

static void on_awaited(cl_event event, cl_int status, void *context)
{
    (void)event;
    struct gated *gated = context;
    if (status < 0)
        gated->failed = true;
    if (!--gated->awaited && !atomic_exchange(&gated->closed, true))
        station_post(gated->station, &gated->take_inputs);
    gated_drop(gated);
}

static void on_entry(cl_event event, cl_int status, void *context)
{
    struct gated *gated = context;
    gated->holds++;
    on_awaited(event, status, gated);
    step_done(gated);
}

static void on_kernel_end(cl_event event, cl_int status, void *context)
{
    (void)event, (void)status;
    struct gated *gated = context;
    station_post(gated->station, &gated->take_outputs);
}

static void watch(cl_event event, event_callback callback, struct gated *gated)
{
    cl_int status = next.clSetEventCallback(event, CL_COMPLETE, callback, gated);
    if (status)
        callback(event, status, gated);
}

static struct gated *prepare(struct launch *launch, const struct launch_request *request, bool stalls)
{
    struct queue *queue = request->queue;
    struct gated *gated = station_of(queue) ? calloc(1, sizeof *gated) : NULL;
    if (!gated)
        return NULL;
    if (!(gated->first_gate = next.clCreateUserEvent(queue->context, NULL)) ||
        !(gated->second_gate = next.clCreateUserEvent(queue->context, NULL)) ||
        !(gated->entry = queue_mark_entry(queue, stalls ? (struct waits){0} : request->waits))) {
        event_release(gated->first_gate);
        event_release(gated->second_gate);
        free(gated);
        return NULL;
    }
    gated->take_inputs.run = take_inputs;
    gated->take_outputs.run = take_outputs;
    gated->tidy.run = tidy;
    gated->launch = launch_hold(launch);
    gated->station = station_hold(queue->station);
    gated->steps = 4; /* this enqueue, the marker, the inputs and the outputs */
    gated->holds = 1;
    route_keep_handles(launch, true);
    return gated;
}

static cl_int submit_behind_gate(struct gated *gated, const struct launch_request *request, bool stalls)
{
    /* Unless the marker has taken the program's wait list, the kernel keeps it. */
    cl_uint count = stalls ? request->waits.count : 0;
    cl_event few[2], *events = count ? malloc((count + 2) * sizeof(cl_event)) : few;
    if (!events)
        return CL_OUT_OF_HOST_MEMORY;
    if (count)
        memcpy(events, request->waits.events, count * sizeof(cl_event));
    events[count] = gated->entry;
    events[count + 1] = gated->first_gate;
    cl_int status = launch_submit(request, (struct waits){count + 2, events}, &gated->kernel);
    if (events != few)
        free(events);
    if (status)
        gated->kernel = NULL;
    return status;
}

cl_int route_gated(struct launch *launch, const struct launch_request *request, bool stalls)
{
    cl_command_queue queue = request->queue->handle;
    struct gated *gated = prepare(launch, request, stalls);
    if (!gated)
        return route_unobserved(launch, request, "the driver refused the commands that read its memory");
    cl_int status = submit_behind_gate(gated, request, stalls);
    cl_event ends[] = {gated->second_gate, gated->kernel};
    if (!status && next.clEnqueueMarkerWithWaitList(queue, 2, ends, &gated->exit)) {
        gated->exit = NULL;
        snapshot_give_up(launch, CL_SUCCESS, "the driver refused the command that reads its outputs");
    }
    if (!status)
        route_hand_over(launch, request, gated->kernel, gated->exit);

    bool inputs_coming = !events_await_the_host();
    if (status && !inputs_coming)
        snapshot_reject(launch, status, false);
    cl_uint others = stalls && !status ? request->waits.count : 0;
    gated->awaited = 1 + (int)others;
    gated->holds += (int)others;
    watch(gated->entry, on_entry, gated);
    for (cl_uint i = 0; i < others; i++)
        watch(request->waits.events[i], on_awaited, gated);
    if (status) {
        snapshot_reject(launch, status, inputs_coming && !next.clFlush(queue));
        station_post(gated->station, &gated->take_outputs);
    } else {
        watch(gated->kernel, on_kernel_end, gated);
    }
    step_done(gated);
    return status;
}
