/* Works on any device. The queue gets a marker, the kernel behind a first gate, and a marker behind a second.
 * When the first marker completes, a station reads the inputs and opens the first gate; when the kernel
 * ends, it reads the outputs and opens the second.
 *
 * Gates cost some drivers a hundred microseconds, so the calling thread does each half itself if it need wait
 * no more than a moment for it. A wait with a limit cannot deadlock. */
#include "interpose/routes.h"

#include "base/clock.h"
#include "interpose/events.h"
#include "interpose/races.h"
#include "interpose/recorder.h"
#include "interpose/snapshot.h"
#include "interpose/staging.h"
#include "interpose/station.h"

#include <unistd.h>

struct gated {
    struct job take_inputs, take_outputs, tidy;
    struct launch *launch;
    struct station *station;
    cl_event entry, first_gate, kernel, second_gate, exit;
    cl_event *waits; /* retained; the program's wait list, if the marker has not taken it */
    cl_uint wait_count;
    atomic_int awaited; /* events that the inputs still wait for */
    atomic_int steps;   /* left before the events may be released */
    atomic_int holds;   /* on this struct: some drivers never call back for a failed user event */
    atomic_bool failed, first_gate_open, closed;
};

#define GATED_OF(job, member) ((struct gated *)((char *)(job) - offsetof(struct gated, member)))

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
static void tidy(struct job *job, struct staging *)
{
    struct gated *gated = GATED_OF(job, tidy);
    struct station *station = gated->station;
    cl_event events[] = {gated->entry, gated->first_gate, gated->kernel, gated->second_gate, gated->exit};
    for (size_t i = 0; i < sizeof events / sizeof(cl_event); i++)
        event_release(events[i]);
    for (cl_uint i = 0; i < gated->wait_count; i++)
        event_release(gated->waits[i]);
    free(gated->waits);
    launch_drop(gated->launch);
    station_launch_ended(station);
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
    /* Not every driver tells a callback that its event failed. */
    bool ready = !gated->failed && event_status(gated->entry) == CL_COMPLETE;
    for (cl_uint i = 0; ready && i < gated->wait_count; i++)
        ready = event_status(gated->waits[i]) == CL_COMPLETE;
    if (ready)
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
        snapshot_give_up(gated->launch, status, nullptr);
    route_keep_handles(gated->launch, false);
    open_first_gate(gated);
    next.clSetUserEventStatus(gated->second_gate, CL_COMPLETE);
    /* If the inputs were never due, they never will be. */
    if (!atomic_exchange(&gated->closed, true))
        step_done(gated);
    step_done(gated);
}

static void count_awaited(struct gated *gated, cl_int status)
{
    if (status < 0)
        gated->failed = true;
    if (!--gated->awaited && !atomic_exchange(&gated->closed, true))
        station_post(gated->station, &gated->take_inputs);
}

static void on_awaited(cl_event, cl_int status, void *gated)
{
    count_awaited(gated, status);
    gated_drop(gated);
}

static void on_entry(cl_event, cl_int status, void *context)
{
    struct gated *gated = context;
    count_awaited(gated, status);
    step_done(gated);
}

static void on_kernel_end(cl_event, cl_int, void *context)
{
    struct gated *gated = context;
    station_post(gated->station, &gated->take_outputs);
}

static void watch(cl_event event, event_callback callback, struct gated *gated)
{
    cl_int status = next.clSetEventCallback(event, CL_COMPLETE, callback, gated);
    if (status) {
        snapshot_give_up(gated->launch, CL_SUCCESS,
                         "the driver would not say when it was ready or had ended");
        callback(event, status, gated);
    }
}

/* With no `entry`, the inputs have been taken, and only the second half is left. */
static struct gated *prepare(struct launch *launch, const struct launch_request *request, cl_event entry)
{
    struct queue *queue = request->queue;
    struct gated *gated = calloc(1, sizeof *gated);
    if (!gated)
        return nullptr;
    if ((entry && !(gated->first_gate = next.clCreateUserEvent(queue->context, nullptr))) ||
        !(gated->second_gate = next.clCreateUserEvent(queue->context, nullptr))) {
        event_release(gated->first_gate);
        free(gated);
        return nullptr;
    }
    gated->take_inputs.run = take_inputs;
    gated->take_outputs.run = take_outputs;
    gated->tidy.run = tidy;
    gated->launch = launch_hold(launch);
    gated->station = station_hold(queue->station);
    gated->entry = entry;
    gated->steps = entry ? 4 : 2; /* this enqueue and the outputs; the marker and the inputs */
    gated->closed = gated->first_gate_open = !entry;
    gated->holds = 1;
    station_launch_began(gated->station);
    route_keep_handles(launch, true);
    return gated;
}

static void close_behind(struct gated *gated, const struct launch_request *request)
{
    /* Rusticl waits for these in turn, and notices that a kernel has ended only while waiting for it. */
    cl_event ends[] = {gated->kernel, gated->second_gate};
    if (!(gated->exit = queue_mark_entry(request->queue, (struct waits){2, ends}))) {
        snapshot_give_up(gated->launch, CL_SUCCESS, "the driver refused the command that reads its outputs");
    }
    route_hand_over(gated->launch, request, gated->kernel, gated->exit);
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
    gated->waits = count ? events : nullptr;
    for (; !status && gated->wait_count < count; gated->wait_count++)
        next.clRetainEvent(events[gated->wait_count]);
    if (status)
        gated->kernel = nullptr;
    return status;
}

static cl_int gate_both_halves(struct launch *launch, const struct launch_request *request, cl_event entry,
                               bool stalls)
{
    cl_command_queue queue = request->queue->handle;
    /* NVIDIA looks for unset arguments only once a launch is ready, and the program expects the error now. */
    bool doomed =
        launch->has_unset_argument && !(request->queue->known_device->description->type & CL_DEVICE_TYPE_CPU);
    struct gated *gated = entry && !doomed ? prepare(launch, request, entry) : nullptr;
    if (!gated) {
        event_release(entry);
        return route_unobserved(launch, request,
                                doomed ? "an argument was set by a function that clcap does not know"
                                       : "the driver refused the commands that read its memory");
    }
    cl_int status = submit_behind_gate(gated, request, stalls);
    if (!status)
        close_behind(gated, request);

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

static bool completes_in_a_moment(const struct queue *queue, cl_event event)
{
    enum { SPIN = 100000, MOMENT = 2000000, NAP_MICROSECONDS = 20 };
    bool needs_our_core = queue->known_device->description->type & CL_DEVICE_TYPE_CPU;
    cl_int status = next.clFlush(queue->handle);
    for (uint64_t start = clock_now(), waited = 0;
         status >= 0 && (status = event_status(event)) > CL_COMPLETE && waited < MOMENT;
         waited = clock_now() - start)
        if (needs_our_core || waited > SPIN)
            usleep(NAP_MICROSECONDS);
    return status == CL_COMPLETE;
}

/* The launch is ready, and the station's staging area is ours. */
static cl_int run_eagerly(struct launch *launch, const struct launch_request *request,
                          struct staging *staging)
{
    const struct queue *queue = request->queue;
    cl_event kernel = nullptr;
    snapshot_inputs(launch, staging);
    cl_int status = launch_submit(request, request->waits, &kernel);
    if (status) {
        snapshot_reject(launch, status, false);
        return status;
    }
    cl_event fetched = queue->lane.out_of_order ? nullptr : staging_prefetch(staging, launch, queue->handle);
    struct gated *gated = nullptr;
    if (completes_in_a_moment(queue, fetched ? fetched : kernel) &&
        (!fetched || event_status(kernel) == CL_COMPLETE)) {
        snapshot_outputs(launch, staging);
        request->queue->drained_by = queue->lane.out_of_order ? 0 : launch->span.entered;
    } else if ((gated = prepare(launch, request, nullptr))) {
        for (size_t i = 0; i < launch->region_count; i++)
            launch->regions[i].bytes = nullptr;
        gated->kernel = kernel;
        gated->entry = fetched;
        close_behind(gated, request);
        /* The station has work pending, and so lends nothing, until what was being fetched has arrived. */
        watch(fetched ? fetched : kernel, on_kernel_end, gated);
        step_done(gated);
        return status;
    } else {
        /* The staging area is about to be lent again. The launch was ready, so this wait needs nothing of the
         * caller. */
        if (fetched)
            next.clWaitForEvents(1, &fetched);
        snapshot_give_up(launch, CL_SUCCESS, "the driver refused the command that reads its outputs");
    }
    route_hand_over(launch, request, kernel, nullptr);
    event_release(fetched);
    event_release(kernel);
    return status;
}

cl_int route_gated(struct launch *launch, const struct launch_request *request, bool stalls)
{
    struct queue *queue = request->queue;
    struct station *station = station_of(queue);
    if (!station)
        return gate_both_halves(launch, request, nullptr, stalls);
    if (!events_await_the_host())
        station_catch_up(station);
    struct waits waits = stalls ? (struct waits){} : request->waits;
    struct staging *staging = !stalls && !settings.always_gate ? station_borrow(station) : nullptr;
    bool idle = staging && !waits.count && queue->drained_by &&
                queue->drained_by + 1 == launch->span.entered && races_see_everything();
    cl_event entry = idle ? nullptr : queue_mark_entry(queue, waits);
    bool ready = idle || (staging && entry && completes_in_a_moment(queue, entry));
    cl_int status = ready ? run_eagerly(launch, request, staging) : CL_SUCCESS;
    if (staging)
        station_return(station);
    if (!ready)
        return gate_both_halves(launch, request, entry, stalls);
    event_release(entry);
    return status;
}
