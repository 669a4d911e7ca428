#include "replay/worker/addresses.h"

static cl_kernel probe;
static cl_mem answer;

static bool build_probe(struct bench *bench)
{
    const char *source = "kernel void where(global char *p, global ulong *address) { *address = (ulong)p; }";
    cl_int status = CL_SUCCESS;
    cl_program program = cl.clCreateProgramWithSource(bench->context, 1, &source, nullptr, &status);
    if (!status && !(status = cl.clBuildProgram(program, 1, &bench->device, "", nullptr, nullptr)) &&
        (answer = cl.clCreateBuffer(bench->context, 0, sizeof(cl_ulong), nullptr, &status)))
        probe = cl.clCreateKernel(program, "where", &status);
    if (program)
        cl.clReleaseProgram(program);
    return succeeded(bench, status, "building a probe");
}

static bool locate(struct bench *bench, struct resident *resident)
{
    const size_t one = 1;
    if (!probe && !build_probe(bench))
        return false;
    cl.clSetKernelArg(probe, 0, sizeof(cl_mem), &resident->handle);
    cl.clSetKernelArg(probe, 1, sizeof(cl_mem), &answer);
    return succeeded(
               bench,
               cl.clEnqueueNDRangeKernel(bench->queue, probe, 1, nullptr, &one, &one, 0, nullptr, nullptr),
               "running a probe") &&
           succeeded(bench,
                     cl.clEnqueueReadBuffer(bench->queue, answer, CL_TRUE, 0, sizeof(cl_ulong),
                                            &resident->device_address, 0, nullptr, nullptr),
                     "running a probe");
}

bool addresses_report(struct bench *bench, const struct place *places, size_t count)
{
    Work__Reply *reply = bench->reply;
    reply->addresses = NEW_ARRAY(uint64_t, reply->n_addresses = count);
    for (size_t i = 0; i < count; i++) {
        struct resident *resident = places[i].resident;
        if (resident->key.kind == CAP__REGION__KIND__IMAGE || !resident->handle)
            continue;
        if (!resident->device_address && !locate(bench, resident))
            return false;
        reply->addresses[i] = resident->device_address + places[i].offset;
    }
    return true;
}
