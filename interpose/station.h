/* A thread that takes snapshots for one device of one context, since a driver's callback must not block.
 * A busy or hung device thus holds up no other. */
#ifndef INTERPOSE_STATION_H
#define INTERPOSE_STATION_H

#include "interpose/queues.h"

struct station;
struct staging;

/* The poster owns the storage, until `run` is called with it. */
struct job {
    struct job *prev, *next;
    void (*run)(struct job *job, struct staging *staging);
};

/* The queue's station, with its `launching` lock held. Null if none can be started. */
struct station *station_of(struct queue *queue);

struct station *station_hold(struct station *station);

/* The last drop lets go of the context. Accepts null. Not from a driver's callback. */
void station_drop(struct station *station);

/* Launches that have gone to the station and have yet to end. */
void station_launch_began(struct station *station);
void station_launch_ended(struct station *station);

/* If many are pending, waits for them for as long as they keep ending: some drivers slow down with the square
 * of the number of commands that are held back. */
void station_catch_up(struct station *station);

/* The staging area, for the caller's own use until station_return; null if the station has work pending. */
struct staging *station_borrow(struct station *station);
void station_return(struct station *station);

/* Never blocks for long. */
void station_post(struct station *station, struct job *job);

void stations_after_fork(void);

#endif
