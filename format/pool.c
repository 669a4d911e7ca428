#include "format/pool.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* Waking a thread costs about as much as hashing a few chunks. */
enum { ITEMS_FOR_EACH_THREAD = 4 };

struct job {
    void (*work)(void *context, size_t first, size_t end);
    void *context;
    size_t count, stride;
    atomic_size_t next;
    size_t places, helpers; /* threads that may still join, and that have joined */
};

static struct pool {
    pthread_mutex_t lock;
    pthread_cond_t posted, left;
    struct job *job;
    size_t threads, limit;
} pool = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER, nullptr, 0, 0};

static void drain(struct job *job)
{
    for (size_t first; (first = atomic_fetch_add(&job->next, job->stride)) < job->count;)
        job->work(job->context, first, job->count - first < job->stride ? job->count : first + job->stride);
}

static void *help(void *unused)
{
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        while (!pool.job || !pool.job->places)
            pthread_cond_wait(&pool.posted, &pool.lock);
        struct job *job = pool.job;
        job->places--;
        job->helpers++;
        pthread_mutex_unlock(&pool.lock);
        drain(job);
        pthread_mutex_lock(&pool.lock);
        job->places = 0;
        if (--job->helpers == 0)
            pthread_cond_broadcast(&pool.left);
    }
    return unused;
}

bool pool_start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(thread, nullptr, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (started)
        pthread_setname_np(*thread, "clcap");
    return started;
}

/* Drivers pin their threads, and ours would inherit that: the process's own set is the one to use. */
static void grow(size_t wanted)
{
    if (pool.limit && (pool.threads >= wanted || pool.threads + 1 >= pool.limit))
        return;
    cpu_set_t allowed;
    bool known = sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0;
    pool.limit =
        known && CPU_COUNT(&allowed) < POOL_MOST_THREADS ? (size_t)CPU_COUNT(&allowed) : POOL_MOST_THREADS;
    pthread_t thread;
    while (pool.threads < wanted && pool.threads + 1 < pool.limit &&
           pool_start_thread(&thread, help, nullptr)) {
        if (known)
            pthread_setaffinity_np(thread, sizeof allowed, &allowed);
        pthread_detach(thread);
        pool.threads++;
    }
}

static bool post(struct job *job)
{
    pthread_mutex_lock(&pool.lock);
    bool posted = !pool.job;
    if (posted) {
        job->places = job->count / ITEMS_FOR_EACH_THREAD;
        grow(job->places);
        job->stride = job->count >= POOL_SPAN * pool.limit ? POOL_SPAN : 1;
        pool.job = job;
        pthread_cond_broadcast(&pool.posted);
    }
    pthread_mutex_unlock(&pool.lock);
    return posted;
}

void pool_run_spans(size_t count, void (*work)(void *context, size_t first, size_t end), void *context)
{
    struct job job = {.work = work, .context = context, .count = count, .stride = POOL_SPAN};
    bool shared = count >= ITEMS_FOR_EACH_THREAD && post(&job);
    drain(&job);
    if (!shared)
        return;
    pthread_mutex_lock(&pool.lock);
    pool.job = nullptr;
    while (job.helpers)
        pthread_cond_wait(&pool.left, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
}

struct singly {
    void (*work)(void *context, size_t index);
    void *context;
};

static void work_singly(void *context, size_t first, size_t end)
{
    const struct singly *singly = context;
    for (size_t i = first; i < end; i++)
        singly->work(singly->context, i);
}

void pool_run(size_t count, void (*work)(void *context, size_t index), void *context)
{
    pool_run_spans(count, work_singly, &(struct singly){work, context});
}

void pool_after_fork(void)
{
    pool = (struct pool){
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER, nullptr, 0, 0};
}
