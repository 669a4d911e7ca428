#include "interpose/events.h"

#include "interpose/commands.h"
#include "interpose/recorder.h"

struct event {
    struct object object;
    uint64_t sequence;
    cl_command_type type;
    cl_event first, last; /* null unless it is a stand-in */
    atomic_bool seen_complete;
    _Atomic enum gate { GATE_OPEN, GATE_CLOSED, GATE_AWAITED } gate; /* open, unless an unset user event */
};

void event_release(cl_event handle)
{
    if (handle)
        next.clReleaseEvent(handle);
}

static void destroy(void *object)
{
    struct event *event = object;
    event_release(event->first);
    event_release(event->last);
    free(event);
}

static struct registry events = {.destroy = destroy};
static atomic_size_t unset_user_events, awaited_user_events;

bool events_await_the_host(void)
{
    return awaited_user_events != 0;
}

void events_note_waits(struct waits waits)
{
    for (cl_uint i = 0; unset_user_events && waits.events && i < waits.count; i++) {
        struct event *event = object_find(&events, waits.events[i]);
        enum gate closed = GATE_CLOSED;
        if (event && event->gate == closed) {
            awaited_user_events++;
            if (!atomic_compare_exchange_strong(&event->gate, &closed, GATE_AWAITED))
                awaited_user_events--;
        }
        object_drop(event);
    }
}

void event_note(cl_event handle, uint64_t sequence)
{
    struct event *event = object_allocate(sizeof *event);
    if (event) {
        event->sequence = sequence;
        object_register(&events, event, handle);
    }
}

void event_make_stand_in(cl_event handle, cl_command_type type, cl_event first, cl_event last)
{
    struct event *event = object_find(&events, handle);
    if (event) {
        event->type = type;
        next.clRetainEvent(event->first = first);
        next.clRetainEvent(event->last = last);
    }
    object_drop(event);
}

cl_event event_underlying(cl_event handle)
{
    struct event *event = object_find(&events, handle);
    cl_event underlying = event && event->last ? event->last : handle;
    object_drop(event);
    return underlying;
}

uint64_t *events_sequences(struct waits waits, size_t *count)
{
    uint64_t *sequences =
        waits.count && waits.events ? recorder_need(calloc(waits.count, sizeof *sequences)) : nullptr;
    *count = sequences ? waits.count : 0;
    for (size_t i = 0; i < *count; i++) {
        struct event *event = object_find(&events, waits.events[i]);
        sequences[i] = event ? event->sequence : 0;
        object_drop(event);
    }
    return sequences;
}

cl_int event_status(cl_event handle)
{
    cl_int status = CL_INVALID_EVENT;
    next.clGetEventInfo(handle, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    return status;
}

/* However the host learns that a command has ended, what it does next is ordered after that command. */
static void note_seen_complete(struct event *event, cl_event handle)
{
    if (!atomic_exchange(&event->seen_complete, true)) {
        struct command command = command_start(CAP__COMMAND__TYPE__WAIT, nullptr, 1, &handle, nullptr);
        command_finish(&command, CL_SUCCESS);
    }
}

static cl_int stand_in_status(const struct event *event, cl_int own)
{
    if (own == CL_COMPLETE)
        return own;
    cl_int underlying = event_status(own < 0 ? event->last : event->first);
    if (own < 0)
        return underlying < 0 ? underlying : own;
    return underlying <= CL_COMPLETE ? CL_RUNNING : underlying;
}

cl_int hook_clGetEventInfo(cl_event handle, cl_event_info name, size_t size, void *value, size_t *size_out)
{
    cl_int status = next.clGetEventInfo(handle, name, size, value, size_out);
    struct event *event = status || !value ? nullptr : object_find(&events, handle);
    if (event && event->first && name == CL_EVENT_COMMAND_TYPE)
        memcpy(value, &event->type, sizeof event->type);
    if (event && name == CL_EVENT_COMMAND_EXECUTION_STATUS) {
        cl_int *answer = value;
        if (event->first)
            *answer = stand_in_status(event, *answer);
        if (*answer == CL_COMPLETE)
            note_seen_complete(event, handle);
    }
    object_drop(event);
    return status;
}

cl_int hook_clGetEventProfilingInfo(cl_event handle, cl_profiling_info name, size_t size, void *value,
                                    size_t *size_out)
{
    struct event *event = object_find(&events, handle);
    /* Times that are available tell the program that the kernel has ended. */
    if (event && event->first && event_status(handle) == CL_COMPLETE)
        handle = name >= CL_PROFILING_COMMAND_END ? event->last : event->first;
    cl_int status = next.clGetEventProfilingInfo(handle, name, size, value, size_out);
    object_drop(event);
    return status;
}

cl_int hook_clRetainEvent(cl_event handle)
{
    return object_retained(&events, handle, next.clRetainEvent(handle));
}

cl_int hook_clReleaseEvent(cl_event handle)
{
    object_drop(object_releasing(&events, handle));
    return next.clReleaseEvent(handle);
}

cl_int hook_clWaitForEvents(cl_uint count, const cl_event *waits)
{
    cl_int status = next.clWaitForEvents(count, waits);
    struct command command = command_start(CAP__COMMAND__TYPE__WAIT, nullptr, count, waits, nullptr);
    command.blocking = true;
    return command_finish(&command, status);
}

struct callback {
    event_callback function;
    void *data;
    struct event *event; /* held: the program may release its handle first, and use it in the callback */
    cl_event stand_in;   /* retained, if the callback is on the kernel's event instead */
};

static void free_callback(struct callback *callback)
{
    object_drop(callback->event);
    event_release(callback->stand_in);
    free(callback);
}

static void run_callback(cl_event handle, cl_int status, void *context)
{
    struct callback *callback = context;
    if (callback->event && status == CL_COMPLETE)
        WITH_GUARD(true, note_seen_complete(callback->event, handle));
    WITH_GUARD(false,
               callback->function(callback->stand_in ? callback->stand_in : handle, status, callback->data));
    WITH_GUARD(true, free_callback(callback));
}

cl_int hook_clSetEventCallback(cl_event handle, cl_int trigger, event_callback function, void *data)
{
    struct callback *callback = function ? recorder_need(malloc(sizeof *callback)) : nullptr;
    if (!callback)
        return next.clSetEventCallback(handle, trigger, function, data);
    *callback = (struct callback){function, data, object_find(&events, handle), nullptr};
    if (callback->event && callback->event->first && trigger != CL_COMPLETE) {
        next.clRetainEvent(callback->stand_in = handle);
        handle = callback->event->first;
    }
    cl_int status = next.clSetEventCallback(handle, trigger, run_callback, callback);
    if (status)
        free_callback(callback);
    return status;
}

cl_event hook_clCreateUserEvent(cl_context context, cl_int *status)
{
    cl_event handle = next.clCreateUserEvent(context, status);
    if (handle) {
        unset_user_events++;
        struct command command = command_start(CAP__COMMAND__TYPE__USER_EVENT, nullptr, 0, nullptr, &handle);
        command_finish(&command, CL_SUCCESS);
    }
    struct event *event = object_find(&events, handle);
    if (event)
        event->gate = GATE_CLOSED;
    object_drop(event);
    return handle;
}

cl_int hook_clSetUserEventStatus(cl_event handle, cl_int value)
{
    struct command command = command_start(CAP__COMMAND__TYPE__SET_USER_EVENT, nullptr, 1, &handle, nullptr);
    struct event *event = object_find(&events, handle);
    cl_int status = command_finish(&command, next.clSetUserEventStatus(handle, value));
    if (!status && event) {
        unset_user_events--;
        awaited_user_events -= atomic_exchange(&event->gate, GATE_OPEN) == GATE_AWAITED;
    }
    object_drop(event);
    return status;
}
