/* The ways to stop a launch before and after its kernel, for its snapshots. docs/architecture.md says
 * when each is used. Each enqueues the kernel, sees the launch to its end, and returns the driver's answer
 * to that enqueue. The queue's `launching` lock is held. */
#ifndef INTERPOSE_ROUTES_H
#define INTERPOSE_ROUTES_H

#include "interpose/launch.h"

/* Native kernels before and after it read the memory in place. */
cl_int route_native(struct launch *launch, const struct launch_request *request);

/* User events hold it back while a station reads the memory. If its wait list `stalls` on the host, no
 * command of ours takes that list: were the launch refused, such a command would block the queue. */
cl_int route_gated(struct launch *launch, const struct launch_request *request, bool stalls);

/* The calling thread waits for the queue, reads, runs the kernel and reads again. */
cl_int route_blocking(struct launch *launch, const struct launch_request *request);

/* No snapshots: the call is partial for `reason`. */
cl_int route_unobserved(struct launch *launch, const struct launch_request *request, const char *reason);

/* Gives the program, if it asked, `stand_in` for the kernel's event; or the latter if there is none. */
void route_hand_over(const struct launch *launch, const struct launch_request *request, cl_event kernel,
                     cl_event stand_in);

/* Retains or releases the handles that a launch's snapshots will read through. */
void route_keep_handles(const struct launch *launch, bool keep);

#endif
