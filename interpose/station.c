#include "interpose/station.h"

#include "base/clock.h"
#include "format/pool.h"
#include "interpose/staging.h"

#include <utlist.h>

struct station {
    struct station *prev, *next;
    cl_context context;
    cl_device_id device;
    struct staging *staging;
    pthread_t thread;
    pthread_cond_t posted;
    size_t holds;
    struct job *jobs;
    bool closes_itself;
    unsigned forks;
};

/* Guards all stations. Nothing calls the driver under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t idle = PTHREAD_COND_INITIALIZER;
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
        job->run(job, station->staging);
        if (!(open = !station->closes_itself))
            destroy(station);
        pthread_mutex_lock(&lock);
        if (!--busy)
            pthread_cond_broadcast(&idle);
    }
    pthread_mutex_unlock(&lock);
    return NULL;
}

/* A station lets the program go on, and then tidies up. The driver must not be torn down meanwhile. */
static void await_idle(void)
{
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
        return NULL;
    *station = (struct station){.context = queue->context,
                                .device = queue->device,
                                .posted = PTHREAD_COND_INITIALIZER,
                                .holds = 1,
                                .forks = forks};
    if (!(station->staging = staging_create(queue->context, queue->device)) ||
        !pool_start_thread(&station->thread, serve, station)) {
        destroy(station);
        return NULL;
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
        pthread_join(station->thread, NULL);
        destroy(station);
    }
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
    pthread_mutex_init(&lock, NULL);
    stations = NULL;
    busy = 0;
    forks++;
}
