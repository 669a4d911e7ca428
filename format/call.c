#include "format/call.h"

#include "format/limits.h"

#include <inttypes.h>
#include <stdckdint.h>
#include <stdlib.h>

const char *call_state_name(enum call_state state)
{
    static const char *const names[CALL_STATES] = {"complete", "unfinished", "queued", "rejected", "partial"};
    return names[state];
}

bool argument_has_memory(const Cap__Argument *argument)
{
    return argument->kind == CAP__ARGUMENT__KIND__BUFFER || argument->kind == CAP__ARGUMENT__KIND__IMAGE ||
           argument->kind == CAP__ARGUMENT__KIND__POINTER;
}

bool region_has_lone_parts(const struct call *call, size_t region)
{
    for (size_t i = 0; i < call->launch->n_arguments; i++) {
        const Cap__Argument *argument = call->launch->arguments[i];
        if (argument->lone_part && argument->kind == CAP__ARGUMENT__KIND__BUFFER &&
            argument->region == region)
            return call->regions[region].shape->kind == CAP__REGION__KIND__BUFFER;
    }
    return false;
}

size_t argument_twin(const struct call *call, size_t index)
{
    const Cap__Argument *own = call->launch->arguments[index];
    for (size_t i = 0; own->lone_part && own->kind == CAP__ARGUMENT__KIND__BUFFER && i < index; i++) {
        const Cap__Argument *other = call->launch->arguments[i];
        if (other->lone_part == own->lone_part && other->kind == own->kind && other->region == own->region &&
            other->offset == own->offset && other->size == own->size)
            return i;
    }
    return index;
}

const char *call_argument_name(const struct call *call, size_t index)
{
    return index < call->kernel->n_parameters ? call->kernel->parameters[index]->name : "";
}

uint64_t call_duration(const struct call *call)
{
    bool ended = call->inputs && call->outputs && call->outputs->time > call->inputs->time;
    return ended ? call->outputs->time - call->inputs->time : 0;
}

static bool range_within(uint64_t offset, uint64_t size, uint64_t whole)
{
    return offset <= whole && size <= whole - offset;
}

static bool image_fills(const Cap__Image *image, uint64_t size)
{
    uint64_t row = 0, rows = 0, bytes = 0;
    return image && !ckd_mul(&row, image->width, image->pixel_size) && row &&
           (!image->row_pitch || image->row_pitch >= row) && !ckd_mul(&rows, image->rows, image->slices) &&
           !ckd_mul(&bytes, image->row_pitch ? image->row_pitch : row, rows) && bytes == size;
}

static bool region_valid(const Cap__Region *region)
{
    if (!region->size || region->allocation_size > BLOB_SIZE_LIMIT ||
        !range_within(region->offset, region->size, region->allocation_size))
        return false;
    if (region->kind == CAP__REGION__KIND__BUFFER)
        return true;
    if (region->size != region->allocation_size || (unsigned)region->kind > CAP__REGION__KIND__USM_SHARED)
        return false;
    if (region->kind == CAP__REGION__KIND__IMAGE)
        return image_fills(region->image, region->size) && !region->image->row_pitch;
    return range_within(region->address, region->size, UINT64_MAX);
}

static bool argument_valid(const Cap__Call *launch, const Cap__Argument *argument)
{
    if (argument->kind == CAP__ARGUMENT__KIND__SAMPLER)
        return argument->sampler != nullptr;
    if (!argument_has_memory(argument))
        return (unsigned)argument->kind <= CAP__ARGUMENT__KIND__UNKNOWN;
    if (argument->region >= launch->n_regions)
        return false;
    const Cap__Region *region = launch->regions[argument->region];
    if (!range_within(argument->offset, argument->size, region->size))
        return false;
    if (argument->kind == CAP__ARGUMENT__KIND__POINTER)
        return region->kind >= CAP__REGION__KIND__SVM;
    if (argument->kind == CAP__ARGUMENT__KIND__BUFFER)
        return region->kind == CAP__REGION__KIND__BUFFER && argument->size;
    return image_fills(argument->image, argument->size) &&
           (region->kind == CAP__REGION__KIND__BUFFER ||
            (region->kind == CAP__REGION__KIND__IMAGE && argument->size == region->size));
}

static bool launch_valid(const Cap__Call *launch)
{
    size_t counts[] = {launch->n_global_size, launch->n_local_size, launch->n_global_offset};
    for (size_t i = 0; i < 3; i++)
        if (counts[i] && (counts[i] != launch->dimensions || counts[i] > 3))
            return false;
    for (size_t i = 0; i < launch->n_arguments; i++)
        if (!argument_valid(launch, launch->arguments[i]))
            return false;
    return true;
}

static bool gather_regions(struct call *call)
{
    const Cap__Inputs *inputs = call->inputs;
    const Cap__Outputs *outputs = call->outputs;
    size_t own = call->launch->n_regions;
    for (size_t i = 0; i < call->region_count; i++) {
        struct call_region *region = &call->regions[i];
        region->shape = i < own ? call->launch->regions[i] : inputs->reached[i - own];
        region->before = inputs && i < inputs->n_contents ? inputs->contents[i] : 0;
        region->after = outputs && i < outputs->n_contents ? outputs->contents[i] : 0;
        if (!region_valid(region->shape))
            return false;
    }
    return true;
}

/* A call is complete only if every region has both its contents, whatever its records claim. */
static const char *find_gap(const struct call *call, struct reader *reader)
{
    const Cap__Outputs *outputs = call->outputs;
    if (*call->launch->incomplete)
        return call->launch->incomplete;
    if (call->inputs && *call->inputs->incomplete)
        return call->inputs->incomplete;
    if (outputs && *outputs->incomplete)
        return outputs->incomplete;
    struct failure ignored;
    const Cap__Stop *stop = outputs ? nullptr : reader_definition(reader, RECORD_STOP, 1, &ignored);
    if (stop)
        return *stop->reason ? stop->reason : "recording stopped";
    bool ended = outputs && !outputs->status;
    if (ended && !call->inputs)
        return "its inputs are missing from the capture";
    for (size_t i = 0; i < call->region_count; i++)
        if ((call->inputs && !call->regions[i].before) || (ended && !call->regions[i].after))
            return "some of its memory is missing from the capture";
    for (size_t i = 0; i < call->launch->n_arguments; i++)
        if (call->launch->arguments[i]->kind == CAP__ARGUMENT__KIND__UNKNOWN)
            return "it has an argument of an unknown kind";
    return "";
}

static void decide_state(struct call *call, struct reader *reader)
{
    call->reason = find_gap(call, reader);
    if (call->outputs && call->outputs->rejected)
        call->state = CALL_REJECTED;
    else if (*call->reason)
        call->state = CALL_PARTIAL;
    else if (!call->inputs)
        call->state = CALL_QUEUED;
    else
        call->state = call->outputs && !call->outputs->status ? CALL_COMPLETE : CALL_UNFINISHED;
}

bool call_assemble(struct call *call, struct failure *why)
{
    call->region_count = call->launch->n_regions + (call->inputs ? call->inputs->n_reached : 0);
    if (call->region_count > REGION_LIMIT)
        return REFUSE(why, "a call has %zu memory regions, and may have %d", call->region_count,
                      REGION_LIMIT);
    if (call->launch->n_arguments > ARGUMENT_LIMIT)
        return REFUSE(why, "a call has %zu arguments, and may have %d", call->launch->n_arguments,
                      ARGUMENT_LIMIT);
    free(call->regions);
    if (!(call->regions = calloc(call->region_count + 1, sizeof *call->regions)))
        return FAIL_MEMORY(why);
    return (gather_regions(call) && launch_valid(call->launch) &&
            call->launch->previous_call < call->number) ||
           FAIL(why, "the capture is damaged: the record of call %" PRIu64 " contradicts itself",
                call->number);
}

static bool load_records(struct call *call, struct reader *reader, struct failure *why)
{
    uint64_t number = call->number;
    if (!(call->launch = reader_load(reader, RECORD_CALL, number, why)) ||
        !(call->kernel = reader_definition(reader, RECORD_KERNEL, call->launch->kernel, why)) ||
        (reader_find(reader, RECORD_INPUTS, number) &&
         !(call->inputs = reader_load(reader, RECORD_INPUTS, number, why))) ||
        (reader_find(reader, RECORD_OUTPUTS, number) &&
         !(call->outputs = reader_load(reader, RECORD_OUTPUTS, number, why))))
        return false;
    return call_assemble(call, why) && limits_allow_call(reader, call, why);
}

bool call_load(struct call *call, struct reader *reader, uint64_t number, struct failure *why)
{
    *call = (struct call){.number = number};
    if (!load_records(call, reader, why)) {
        call_free(call);
        return false;
    }
    decide_state(call, reader);
    return true;
}

void call_free(struct call *call)
{
    record_free(call->launch);
    record_free(call->inputs);
    record_free(call->outputs);
    free(call->regions);
    *call = (struct call){};
}
