/* The program's events.
 *
 * For a recorded launch the program gets a stand-in: the event of the command that follows the kernel and
 * ends only when the outputs are in the file. Whatever waits on it is then held back by the driver itself.
 * Its type, profiling times and early statuses are answered from the kernel's own event. */
#ifndef INTERPOSE_EVENTS_H
#define INTERPOSE_EVENTS_H

#include "interpose/queues.h"

/* Notes the event of the command with that sequence number. */
void event_note(cl_event handle, uint64_t sequence);

/* Makes a noted event the stand-in for work that starts with `first` and ends with `last`. Retains both. */
void event_make_stand_in(cl_event handle, cl_command_type type, cl_event first, cl_event last);

/* The kernel's own event if `handle` is a stand-in, else `handle`. Valid while the program holds that. */
cl_event event_underlying(cl_event handle);

/* The sequence numbers of a wait list, for the caller to free. */
uint64_t *events_sequences(struct waits waits, size_t *count);

/* An event's execution status; an error if the driver will not say. */
cl_int event_status(cl_event handle);

/* Comes before the enqueue of any command with that wait list. */
void events_note_waits(struct waits waits);
/* Whether a command waits for a user event that the program has not set. If not, each will get its turn. */
bool events_await_the_host(void);

/* Accepts null. */
void event_release(cl_event handle);

#endif
