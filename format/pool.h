/* Threads that share out chunks. They start when first needed and receive no signals. */
#ifndef FORMAT_POOL_H
#define FORMAT_POOL_H

#include <pthread.h>
#include <stddef.h>

enum { POOL_MOST_THREADS = 16 };

/* Calls `work` for each index below `count`, on the caller's thread and on the idle ones of the pool, and
 * returns when all are done. Any thread may call it. */
void pool_run(size_t count, void (*work)(void *context, size_t index), void *context);

/* The same for spans of up to POOL_SPAN indexes. */
enum { POOL_SPAN = 4 };
void pool_run_spans(size_t count, void (*work)(void *context, size_t first, size_t end), void *context);

/* In the child of a fork, where the threads no longer exist. */
void pool_after_fork(void);

/* Starts a thread with all signals blocked, so that the program's handlers never run on it. */
bool pool_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

#endif
