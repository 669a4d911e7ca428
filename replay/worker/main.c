/* clcap-worker: loads one driver and serves the requests of protocol.proto. Only clcap starts it. */
#include "replay/worker/bench.h"

#include "base/describe.h"
#include "replay/worker/launch.h"
#include "replay/worker/programs.h"

#include <dlfcn.h>
#include <unistd.h>

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 64 };

cl_icd_dispatch cl;

static cl_platform_id platforms[MOST_PLATFORMS];
static cl_device_id devices[MOST_PLATFORMS][MOST_DEVICES];
static Work__Hello hello = WORK__HELLO__INIT;

static void look_around(void)
{
    void *loader = dlopen(LOADER_NAME, RTLD_NOW);
    if (!loader) {
        hello.error = "the OpenCL loader is not installed: apt install ocl-icd-libopencl1";
        return;
    }
    dispatch_fill(&cl, loader);
    cl.clGetPlatformIDs(MOST_PLATFORMS, platforms, nullptr);
    for (size_t p = 0; p < MOST_PLATFORMS && platforms[p]; p++) {
        Work__Platform *platform = NEW(Work__Platform);
        work__platform__init(platform);
        APPEND(hello.platforms, hello.n_platforms, platform);
        cl.clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST_DEVICES, devices[p], nullptr);
        for (size_t d = 0; d < MOST_DEVICES && devices[p][d]; d++)
            APPEND(platform->devices, platform->n_devices, must(describe_device(&cl, devices[p][d])));
    }
}

void bench_enter(struct bench *bench, Work__Reply__Kind phase)
{
    Work__Reply progress = WORK__REPLY__INIT;
    if (bench->phase != phase) {
        progress.kind = bench->phase = phase;
        channel_send(&bench->channel, &progress);
    }
}

static bool set_up(struct bench *bench)
{
    const Work__Request *request = bench->request;
    if (bench->queue)
        return true;
    bench_enter(bench, WORK__REPLY__KIND__PREPARING);
    if (request->platform >= hello.n_platforms ||
        request->device >= hello.platforms[request->platform]->n_devices)
        return TROUBLE(bench, "the device is no longer there");
    if (!bench->reader) {
        if (!(bench->reader = reader_borrow(WORKER_CAPTURE, UINT64_MAX, &bench->why)))
            return false;
        reader_annex(bench->reader, WORKER_EDITS);
    }
    bench->platform = platforms[request->platform];
    bench->device = devices[request->platform][request->device];
    bench->description = hello.platforms[request->platform]->devices[request->device];
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)bench->platform, 0};
    cl_int status = CL_SUCCESS;
    /* The 1.2 call, since Oclgrind loops for ever in the newer one. Rusticl 22 cannot profile. */
    if ((bench->context = cl.clCreateContext(properties, 1, &bench->device, nullptr, nullptr, &status)) &&
        !(bench->queue =
              cl.clCreateCommandQueue(bench->context, bench->device, CL_QUEUE_PROFILING_ENABLE, &status)))
        bench->queue = cl.clCreateCommandQueue(bench->context, bench->device, 0, &status);
    return succeeded(bench, status, "opening the device");
}

static bool serve(struct bench *bench, const Work__Request *request)
{
    Work__Reply reply = WORK__REPLY__INIT;
    reply.kind = WORK__REPLY__KIND__ERROR;
    bench->request = request;
    bench->reply = &reply;
    bench->phase = request->launch ? WORK__REPLY__KIND__RUNNING : WORK__REPLY__KIND__BUILDING;
    struct program *program = set_up(bench) ? program_get(bench) : nullptr;
    if (program && (!request->launch || launch_call(bench, program)))
        reply.kind = WORK__REPLY__KIND__DONE;
    else
        reply.reason = bench->why.text;
    reply.note = bench->note;
    reply.log = bench->log;
    fflush(stdout);
    bool sent = channel_send(&bench->channel, &reply);
    for (size_t i = 0; i < reply.n_breaches; i++)
        free(reply.breaches[i]);
    free(reply.breaches);
    free(reply.outputs);
    free(reply.addresses);
    free(bench->note);
    free(bench->log);
    bench->note = bench->log = nullptr;
    bench->reply = nullptr;
    return sent && reply.kind != WORK__REPLY__KIND__FAULT;
}

int main(int count, char **arguments)
{
    static struct bench bench = {.channel = {.descriptor = CHILD_CHANNEL}};
    if (count != 2) {
        fputs("clcap-worker is started by clcap, not by hand\n", stderr);
        return EXIT_TROUBLE;
    }
    bench.folder = arguments[1];
    look_around();
    Work__Request *request = nullptr;
    for (bool open = channel_send(&bench.channel, &hello);
         open && !channel_receive(&bench.channel, &work__request__descriptor, 0, &request);) {
        open = serve(&bench, request);
        record_free(request);
    }
    return EXIT_WELL;
}
