/* A layer that stands for a faulty compiler: the first "+= 1" of a program's source becomes "+= 2". */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdlib.h>
#include <string.h>

static const cl_icd_dispatch *below;

static cl_program create(cl_context context, cl_uint count, const char **texts, const size_t *sizes,
                         cl_int *status)
{
    char *text = count == 1 && !sizes ? strdup(*texts) : NULL, *place = text ? strstr(text, "+= 1") : NULL;
    if (place)
        place[strlen("+= ")] = '2';
    cl_program made =
        below->clCreateProgramWithSource(context, count, place ? (const char **)&text : texts, sizes, status);
    free(text);
    return made;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
cl_int clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *size_out)
{
    if (name != CL_LAYER_API_VERSION || (value && size < sizeof(cl_layer_api_version)))
        return CL_INVALID_VALUE;
    if (value)
        *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
    if (size_out)
        *size_out = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
                   const cl_icd_dispatch **out)
{
    static cl_icd_dispatch own = {.clCreateProgramWithSource = create};
    below = target;
    *count_out = count < sizeof own / sizeof(void *) ? count : sizeof own / sizeof(void *);
    *out = &own;
    return CL_SUCCESS;
}
