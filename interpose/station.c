#include "interpose/station.h"

#include "base/clock.h"
#include "format/pool.h"
#include "interpose/hooks.h"
#include "interpose/staging.h"

#include <utlist.h>

struct station {
    struct station *prev, *next;
    cl_context context;
    cl_device_id device;
    struct staging *staging;
    pthread_t thread;
    pthread_cond_t posted;
    pthread_mutex_t working; /* held by whoever uses the staging area */
    size_t holds;
    atomic_size_t pending;
    uint64_t ended, stalled_at;
    struct job *jobs;
    bool closes_itself;
    unsigned forks;
};

/* Guards all stations. Nothing calls the driver under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t idle = PTHREAD_COND_INITIALIZER, caught_up = PTHREAD_COND_INITIALIZER;
static struct station *stations;
static size_t busy;
static unsigned forks;

static void destroy(struct station *station)
{
    staging_destroy(station->staging);
    pthread_cond_destroy(&station->posted);
    free(station);
}

static void *serve(void *context)
{
    struct station *station = context;
    inside_hook = true;
    pthread_mutex_lock(&lock);
    for (bool open = true; open;) {
        while (!station->jobs && station->holds)
            pthread_cond_wait(&station->posted, &lock);
        struct job *job = station->jobs;
        if (!job)
            break;
        DL_DELETE(station->jobs, job);
        busy++;
        pthread_mutex_unlock(&lock);
        pthread_mutex_lock(&station->working);
        job->run(job, station->staging);
        pthread_mutex_unlock(&station->working);
        if (!(open = !station->closes_itself))
            destroy(station);
        pthread_mutex_lock(&lock);
        if (!--busy)
            pthread_cond_broadcast(&idle);
    }
    pthread_mutex_unlock(&lock);
    return nullptr;
}

/* A station lets the program go on, and then tidies up. The driver must not be torn down meanwhile. */
static void await_idle(void)
{
    /* A signal handler may call exit on a thread that holds the lock. */
    if (inside_hook)
        return;
    struct timespec deadline = clock_timespec(clock_now() + 2 * SECOND);
    pthread_mutex_lock(&lock);
    while (busy && !pthread_cond_clockwait(&idle, &lock, CLOCK_MONOTONIC, &deadline)) {
    }
    pthread_mutex_unlock(&lock);
}

static struct station *start(const struct queue *queue)
{
    static atomic_flag registered = ATOMIC_FLAG_INIT;
    struct station *station = calloc(1, sizeof *station);
    if (!station)
        return nullptr;
    *station = (struct station){.context = queue->context,
                                .device = queue->device,
                                .posted = PTHREAD_COND_INITIALIZER,
                                .working = PTHREAD_MUTEX_INITIALIZER,
                                .stalled_at = UINT64_MAX,
                                .holds = 1,
                                .forks = forks};
    if (!(station->staging = staging_create(queue->context, queue->device)) ||
        !pool_start_thread(&station->thread, serve, station)) {
        destroy(station);
        return nullptr;
    }
    if (!atomic_flag_test_and_set(&registered))
        atexit(await_idle);
    pthread_mutex_lock(&lock);
    DL_APPEND(stations, station);
    pthread_mutex_unlock(&lock);
    return station;
}

struct station *station_of(struct queue *queue)
{
    if (queue->station && queue->station->forks == forks)
        return queue->station;
    pthread_mutex_lock(&lock);
    struct station *station = stations;
    while (station && (station->context != queue->context || station->device != queue->device))
        station = station->next;
    if (station)
        station->holds++;
    pthread_mutex_unlock(&lock);
    return queue->station = station ? station : start(queue);
}

struct station *station_hold(struct station *station)
{
    pthread_mutex_lock(&lock);
    station->holds++;
    pthread_mutex_unlock(&lock);
    return station;
}

void station_drop(struct station *station)
{
    if (!station || station->forks != forks)
        return;
    pthread_mutex_lock(&lock);
    bool last = !--station->holds, own = pthread_equal(station->thread, pthread_self());
    if (last) {
        DL_DELETE(stations, station);
        pthread_cond_signal(&station->posted);
    }
    pthread_mutex_unlock(&lock);
    if (last && own) {
        station->closes_itself = true;
        pthread_detach(station->thread);
    } else if (last) {
        pthread_join(station->thread, nullptr);
        destroy(station);
    }
}

void station_launch_began(struct station *station)
{
    pthread_mutex_lock(&lock);
    station->pending++;
    pthread_mutex_unlock(&lock);
}

void station_launch_ended(struct station *station)
{
    pthread_mutex_lock(&lock);
    station->ended++;
    if (!--station->pending)
        pthread_cond_broadcast(&caught_up);
    pthread_mutex_unlock(&lock);
}

void station_catch_up(struct station *station)
{
    enum { MANY = 16 };
    pthread_mutex_lock(&lock);
    bool behind = station->pending >= MANY && !pthread_equal(station->thread, pthread_self());
    /* After one wait in vain there is no other until something ends: the program may be what it waits for. */
    while (behind && station->pending && station->stalled_at != station->ended) {
        uint64_t ended = station->ended;
        struct timespec deadline = clock_timespec(clock_now() + SECOND);
        if (pthread_cond_clockwait(&caught_up, &lock, CLOCK_MONOTONIC, &deadline) && station->ended == ended)
            station->stalled_at = ended;
    }
    pthread_mutex_unlock(&lock);
}

struct staging *station_borrow(struct station *station)
{
    struct timespec deadline = clock_timespec(clock_now() + SECOND / 1000);
    if (station->pending || pthread_equal(station->thread, pthread_self()) ||
        pthread_mutex_clocklock(&station->working, CLOCK_MONOTONIC, &deadline))
        return nullptr;
    if (!station->pending)
        return station->staging;
    station_return(station);
    return nullptr;
}

void station_return(struct station *station)
{
    pthread_mutex_unlock(&station->working);
}

void station_post(struct station *station, struct job *job)
{
    pthread_mutex_lock(&lock);
    DL_APPEND(station->jobs, job);
    pthread_cond_signal(&station->posted);
    pthread_mutex_unlock(&lock);
}

void stations_after_fork(void)
{
    pthread_mutex_init(&lock, nullptr);
    pthread_cond_init(&idle, nullptr);
    pthread_cond_init(&caught_up, nullptr);
    stations = nullptr;
    busy = 0;
    forks++;
}
