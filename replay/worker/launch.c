#include "replay/worker/launch.h"

#include "replay/edits.h"
#include "replay/worker/addresses.h"
#include "replay/worker/guards.h"

#include <inttypes.h>
#include <stdckdint.h>

/* Below this many bytes, moving memory is too quick to be worth a message of its own. */
enum { WORTH_A_PHASE = 4 << 20 };

struct run {
    struct bench *bench;
    struct call call;
    cl_kernel kernel;
    struct place *places;
    struct view *views;   /* of each region with its guard bands, */
    const char **outputs; /* and where in that the region is */
    struct relocation there, back;
    cl_mem *objects; /* for each argument */
    cl_mem *temporaries;
    size_t temporary_count;
    cl_sampler *samplers;
    size_t sampler_count;
    bool large;
};

static cl_mem keep(struct run *run, cl_mem object)
{
    if (object)
        APPEND(run->temporaries, run->temporary_count, object);
    return object;
}

/* NVIDIA's driver gives sub-buffers storage of their own until a command names their parent. So where the
 * program had not named it, a replay must not either. */
static bool imitates_parts(const struct run *run)
{
    return !run->bench->request->checking;
}

/* The resident itself if the argument covers it, else a sub-buffer. */
static cl_mem buffer_for(struct run *run, const Cap__Argument *argument)
{
    const struct place *place = &run->places[argument->region];
    const struct resident *resident = place->resident;
    cl_buffer_region range = {place->offset + argument->offset, argument->size};
    /* An image need not fill its buffer, and PoCL makes none from a sub-buffer. */
    if (!range.origin && !(argument->lone_part && imitates_parts(run)) &&
        (range.size == resident_size(resident) || argument->kind == CAP__ARGUMENT__KIND__IMAGE))
        return resident->handle;
    cl_int status = CL_SUCCESS;
    cl_mem part = cl.clCreateSubBuffer(resident->handle, kernel_access(argument->flags),
                                       CL_BUFFER_CREATE_TYPE_REGION, &range, &status);
    if (status)
        (void)UNSUPPORTED(run->bench, "the device cannot make a sub-buffer of %zu bytes at offset %zu: %s",
                          range.size, range.origin, status_name(status));
    return status ? nullptr : keep(run, part);
}

static cl_mem object_for(struct run *run, const Cap__Argument *argument)
{
    const struct place *place = &run->places[argument->region];
    const Cap__Region *shape = place->region->shape;
    if (shape->kind == CAP__REGION__KIND__IMAGE)
        return argument->image->channel_order == shape->image->channel_order
                   ? place->resident->handle
                   : keep(run, image_create(run->bench, argument->image, argument->flags,
                                            place->resident->handle));
    cl_mem buffer = buffer_for(run, argument);
    return buffer && argument->kind == CAP__ARGUMENT__KIND__IMAGE
               ? keep(run, image_create(run->bench, argument->image, argument->flags, buffer))
               : buffer;
}

static bool set_memory(struct run *run, cl_uint index, const Cap__Argument *argument, cl_int *status)
{
    const struct place *place = &run->places[argument->region];
    if (place->resident->address) {
        const char *pointer = place->resident->address + place->offset + argument->offset;
        *status = place->resident->usm
                      ? USM(run->bench, clSetKernelArgMemPointerINTEL)(run->kernel, index, pointer)
                      : cl.clSetKernelArgSVMPointer(run->kernel, index, pointer);
        return true;
    }
    size_t twin = argument_twin(&run->call, index);
    cl_mem object = run->objects[index] = twin < index ? run->objects[twin] : object_for(run, argument);
    if (object)
        *status = cl.clSetKernelArg(run->kernel, index, sizeof(cl_mem), &object);
    return object != nullptr;
}

static bool set_argument(struct run *run, cl_uint index, Cap__Argument *argument)
{
    struct bench *bench = run->bench;
    cl_int status = CL_SUCCESS;
    if (argument_has_memory(argument)) {
        if (!set_memory(run, index, argument, &status))
            return false;
    } else if (argument->kind == CAP__ARGUMENT__KIND__VALUE) {
        if (!relocation_apply(&run->there, argument->value.data, argument->value.len))
            return UNSUPPORTED(
                bench, "argument %u holds a pointer to shared memory, and the device has no SVM", index);
        status = cl.clSetKernelArg(run->kernel, index, argument->value.len, argument->value.data);
    } else if (argument->kind == CAP__ARGUMENT__KIND__SAMPLER) {
        const Cap__Sampler *recorded = argument->sampler;
        cl_sampler sampler = cl.clCreateSampler(bench->context, recorded->normalized, recorded->addressing,
                                                recorded->filter, &status);
        if (status)
            return UNSUPPORTED(bench, "the device cannot make the sampler of argument %u: %s", index,
                               status_name(status));
        APPEND(run->samplers, run->sampler_count, sampler);
        status = cl.clSetKernelArg(run->kernel, index, sizeof(cl_sampler), &sampler);
    } else if (argument->kind != CAP__ARGUMENT__KIND__UNSET) {
        status = cl.clSetKernelArg(
            run->kernel, index,
            argument->kind == CAP__ARGUMENT__KIND__LOCAL ? argument->size : sizeof(cl_mem), nullptr);
    }
    return !status || TROUBLE(bench, "the driver refuses argument %u: %s", index, status_name(status));
}

/* The kernel may reach any of the call's shared memory through pointers. */
static void declare_shared_memory(struct run *run)
{
    for (int usm = 0; usm < 2; usm++) {
        void **pointers = nullptr;
        size_t count = 0;
        for (const struct place *place = run->places; place < run->places + run->call.region_count; place++)
            if (place->resident->address && place->resident->usm == usm)
                APPEND(pointers, count, place->resident->address);
        /* Intel's driver refuses a launch that lists USM without these. */
        for (cl_kernel_exec_info kind = CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL;
             usm && count && kind <= CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL; kind++)
            cl.clSetKernelExecInfo(run->kernel, kind, sizeof(cl_bool), &(cl_bool){CL_TRUE});
        if (count)
            cl.clSetKernelExecInfo(run->kernel,
                                   usm ? CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL : CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                   count * sizeof *pointers, pointers);
        free(pointers);
    }
}

/* Some drivers crash, rather than refuse, when a launch is past their limits. */
static bool check_limits(struct run *run)
{
    const Cap__Device *device = run->bench->description;
    const Cap__Call *launch = run->call.launch;
    uint64_t local_memory = 0, group = 1;
    for (size_t i = 0; i < launch->n_arguments; i++)
        if (launch->arguments[i]->kind == CAP__ARGUMENT__KIND__LOCAL &&
            ckd_add(&local_memory, local_memory, launch->arguments[i]->size))
            local_memory = UINT64_MAX;
    if (local_memory > device->local_memory)
        return UNSUPPORTED(run->bench,
                           "the call needs %" PRIu64 " bytes of local memory, and the device has %" PRIu64,
                           local_memory, device->local_memory);
    for (size_t i = 0; i < launch->n_local_size; i++) {
        if (launch->local_size[i] > device->max_item_sizes[i])
            return UNSUPPORTED(run->bench,
                               "its work-groups are %" PRIu64
                               " wide in dimension %zu, and the device's limit is %" PRIu64,
                               launch->local_size[i], i, device->max_item_sizes[i]);
        group *= launch->local_size[i];
    }
    return group <= device->max_group_size ||
           UNSUPPORTED(run->bench,
                       "its work-groups have %" PRIu64 " items, and the device's limit is %" PRIu64, group,
                       device->max_group_size);
}

static bool explain_refusal(struct run *run, cl_int status)
{
    struct bench *bench = run->bench;
    const Cap__Call *launch = run->call.launch;
    size_t most = 0;
    cl_ulong local_memory = 0;
    uint64_t group = 1;
    cl.clGetKernelWorkGroupInfo(run->kernel, bench->device, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most,
                                nullptr);
    cl.clGetKernelWorkGroupInfo(run->kernel, bench->device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_memory,
                                &local_memory, nullptr);
    for (size_t i = 0; i < launch->n_local_size; i++)
        group *= launch->local_size[i];
    if (run->call.outputs && run->call.outputs->status == status)
        return UNSUPPORTED(bench, "the driver refuses the launch, as it did when recorded: %s",
                           status_name(status));
    if (most && group > most)
        return UNSUPPORTED(
            bench, "its work-groups have %" PRIu64 " items, and the device's limit for this kernel is %zu",
            group, most);
    if (local_memory > bench->description->local_memory)
        return UNSUPPORTED(bench,
                           "the kernel needs %" PRIu64 " bytes of local memory, and the device has %" PRIu64,
                           local_memory, bench->description->local_memory);
    return UNSUPPORTED(bench, "the driver refuses the launch: %s", status_name(status));
}

static bool prepare(struct run *run, struct program *program)
{
    static uint64_t launches;
    struct bench *bench = run->bench;
    const struct call *call = &run->call;
    bool unset = false;
    for (size_t i = 0; i < call->launch->n_arguments; i++)
        unset |= call->launch->arguments[i]->kind == CAP__ARGUMENT__KIND__UNSET;
    if ((run->large = call_memory(call) > WORTH_A_PHASE || bench->phase != WORK__REPLY__KIND__RUNNING))
        bench_enter(bench, WORK__REPLY__KIND__PREPARING);
    if (!check_limits(run) || !(run->kernel = program_kernel(bench, program, call->kernel->name, unset)) ||
        !residents_place(bench, call, ++launches, run->places))
        return false;
    run->there = relocation_create(run->places, call->region_count, false);
    run->back = relocation_create(run->places, call->region_count, true);
    for (size_t i = 0; i < call->region_count; i++)
        if (!transfer_inputs(bench, &run->places[i], &run->there) || !guards_fill(bench, &run->places[i]))
            return false;
    for (size_t i = 0; imitates_parts(run) && i < call->region_count; i++)
        if (region_has_lone_parts(call, i) && !transfer_to_unused(bench, &run->places[i]))
            return false;
    for (size_t i = 0; i < call->launch->n_arguments; i++)
        if (!set_argument(run, (cl_uint)i, call->launch->arguments[i]))
            return false;
    declare_shared_memory(run);
    return !bench->request->checking || addresses_report(bench, run->places, call->region_count);
}

static const size_t *sizes(const uint64_t *values, size_t count)
{
    static_assert(sizeof(size_t) == sizeof(uint64_t), "sizes are passed as they are recorded");
    return count ? (const size_t *)values : nullptr;
}

static uint64_t time_of(cl_event event)
{
    cl_ulong start = 0, end = 0;
    cl.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, nullptr);
    cl.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr);
    return end > start ? end - start : 0;
}

static bool execute(struct run *run)
{
    struct bench *bench = run->bench;
    const Cap__Call *launch = run->call.launch;
    cl_event event = nullptr;
    bench_enter(bench, WORK__REPLY__KIND__RUNNING);
    cl_int status = cl.clEnqueueNDRangeKernel(
        bench->queue, run->kernel, launch->dimensions, sizes(launch->global_offset, launch->n_global_offset),
        sizes(launch->global_size, launch->n_global_size), sizes(launch->local_size, launch->n_local_size), 0,
        nullptr, &event);
    if (status)
        return explain_refusal(run, status);
    if (run->large && !(status = cl.clWaitForEvents(1, &event)))
        bench_enter(bench, WORK__REPLY__KIND__PREPARING);
    bool opened = true;
    for (size_t i = 0; !status && opened && i < run->call.region_count; i++)
        opened = (run->outputs[i] = guards_open(bench, &run->places[i], &run->views[i]));
    cl_int finished = cl.clFinish(bench->queue), ended = CL_COMPLETE;
    cl.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof ended, &ended, nullptr);
    bench->reply->device_time = bench->request->timed ? time_of(event) : 0;
    cl.clReleaseEvent(event);
    if (!status && !finished && ended >= 0)
        return opened;
    bench->reply->kind = WORK__REPLY__KIND__FAULT;
    return TROUBLE(bench, "the device failed while running the kernel: %s",
                   status_name(ended < 0  ? ended
                               : finished ? finished
                                          : status));
}

static bool collect(struct run *run)
{
    Work__Reply *reply = run->bench->reply;
    reply->outputs = NEW_ARRAY(uint64_t, reply->n_outputs = run->call.region_count);
    for (size_t i = 0; i < run->call.region_count; i++) {
        if (run->bench->request->digest)
            reply->digest = hash_seeded(run->outputs[i], run->places[i].region->shape->size, reply->digest);
        guards_check(run->bench, &run->places[i], i, run->outputs[i]);
        if (!transfer_outputs(run->bench, &run->places[i], run->outputs[i], &run->back, &reply->outputs[i]))
            return false;
    }
    residents_remember(run->places, run->call.region_count);
    return true;
}

bool launch_call(struct bench *bench, struct program *program)
{
    const Work__Request *request = bench->request;
    struct run run = {.bench = bench,
                      .call = {.number = request->call,
                               .launch = request->launch,
                               .inputs = request->inputs,
                               .outputs = request->outputs,
                               .kernel = request->kernel}};
    transfer_reset();
    bool ran = call_assemble(&run.call, &bench->why);
    size_t count = ran ? run.call.region_count : 0;
    run.places = NEW_ARRAY(struct place, count);
    run.views = NEW_ARRAY(struct view, count);
    run.outputs = NEW_ARRAY(const char *, count);
    run.objects = NEW_ARRAY(cl_mem, run.call.launch->n_arguments);
    ran = ran && prepare(&run, program) && execute(&run) && collect(&run);
    for (size_t i = 0; i < count; i++) {
        view_close(bench, &run.views[i]);
        free(run.places[i].hashes);
    }
    while (run.temporary_count)
        cl.clReleaseMemObject(run.temporaries[--run.temporary_count]);
    while (run.sampler_count)
        cl.clReleaseSampler(run.samplers[--run.sampler_count]);
    free(run.objects);
    free(run.temporaries);
    free(run.samplers);
    free(run.there.moves);
    free(run.back.moves);
    free(run.views);
    free(run.outputs);
    free(run.places);
    free(run.call.regions);
    return ran;
}
