/* Samplers: which handles are ones. What they do is asked when one becomes an argument. */
#include "interpose/memory.h"

static struct registry samplers = {.destroy = free};

static cl_sampler note_sampler(cl_sampler handle)
{
    struct object *object = handle ? object_allocate(sizeof *object) : nullptr;
    if (object)
        object_register(&samplers, object, handle);
    return handle;
}

bool sampler_find(const void *value, Cap__Sampler *sampler)
{
    if (!object_exists(&samplers, value))
        return false;
    cl_sampler handle = (cl_sampler)value;
    cl_bool normalized = CL_FALSE;
    cap__sampler__init(sampler);
    next.clGetSamplerInfo(handle, CL_SAMPLER_NORMALIZED_COORDS, sizeof normalized, &normalized, nullptr);
    next.clGetSamplerInfo(handle, CL_SAMPLER_ADDRESSING_MODE, sizeof(cl_uint), &sampler->addressing, nullptr);
    next.clGetSamplerInfo(handle, CL_SAMPLER_FILTER_MODE, sizeof(cl_uint), &sampler->filter, nullptr);
    sampler->normalized = normalized != CL_FALSE;
    return true;
}

cl_sampler hook_clCreateSampler(cl_context context, cl_bool normalized, cl_addressing_mode addressing,
                                cl_filter_mode filter, cl_int *status)
{
    return note_sampler(next.clCreateSampler(context, normalized, addressing, filter, status));
}

cl_sampler hook_clCreateSamplerWithProperties(cl_context context, const cl_sampler_properties *properties,
                                              cl_int *status)
{
    return note_sampler(next.clCreateSamplerWithProperties(context, properties, status));
}

cl_int hook_clRetainSampler(cl_sampler handle)
{
    return object_retained(&samplers, handle, next.clRetainSampler(handle));
}

cl_int hook_clReleaseSampler(cl_sampler handle)
{
    object_drop(object_releasing(&samplers, handle));
    return next.clReleaseSampler(handle);
}
