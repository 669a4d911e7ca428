/* The worker's one device, and the request that it is serving. */
#ifndef REPLAY_WORKER_BENCH_H
#define REPLAY_WORKER_BENCH_H

#include "base/dispatch.h"
#include "base/must.h"
#include "base/names.h"
#include "format/call.h"
#include "replay/worker.h"

/* The loader's functions. */
extern cl_icd_dispatch cl;

struct bench {
    struct channel channel;
    const char *folder;
    struct reader *reader;
    cl_platform_id platform;
    cl_device_id device;
    const Cap__Device *description;
    cl_context context;
    cl_command_queue queue;

    const Work__Request *request;
    Work__Reply *reply;
    Work__Reply__Kind phase;
    struct failure why;
    char *note, *log;
};

/* Tells clcap what the worker is doing, so that it applies the right time limit and blames the right step. */
void bench_enter(struct bench *bench, Work__Reply__Kind phase);

/* Each ends the request with that kind of reply, and is false. */
#define UNSUPPORTED(bench, ...) \
    ((bench)->reply->kind = WORK__REPLY__KIND__UNSUPPORTED, FAIL(&(bench)->why, __VA_ARGS__))
#define TROUBLE(bench, ...) FAIL(&(bench)->why, __VA_ARGS__)

/* True if `status` is success; else the request ends in an error that says what was being done. */
static inline bool succeeded(struct bench *bench, cl_int status, const char *doing)
{
    return !status || TROUBLE(bench, "the driver failed at %s: %s", doing, status_name(status));
}

#endif
