/* A process that holds one driver: kernels crash and hang, and drivers clash with one another. */
#ifndef REPLAY_WORKER_H
#define REPLAY_WORKER_H

#include "base/child.h"
#include "replay/protocol.pb-c.h"

/* The files that a worker is given, by descriptor. */
enum { WORKER_CAPTURE = CHILD_CHANNEL + 1, WORKER_EDITS, WORKER_OUTPUTS };
enum { ANNEX_EDITS = 1, ANNEX_OUTPUTS = 2 };

struct worker_plan {
    const char *driver;     /* its library */
    int capture, edits;     /* descriptors; 0 for a worker that will only say hello */
    char *const *variables; /* more of its environment, as for a child; may be null */
    const char *wrapper;    /* a shell command to run it under, on our terminal; may be null */
};

struct worker {
    struct child child;
    char *folder;
    bool wrapped;
    int outputs, printed, complaints; /* its replayed memory, standard output and standard error */
    Work__Hello *hello;
};

/* Does not wait: several can load their drivers at once. */
struct worker *worker_start(const struct worker_plan *plan, struct failure *why);

/* Waits for `hello`. */
bool worker_greet(struct worker *worker, struct failure *why);

/* Ends the process if it is running, and says how it ended, with its last complaint. */
void worker_autopsy(struct worker *worker, struct failure *why);

/* Accepts null. */
void worker_free(struct worker *worker);

#endif
