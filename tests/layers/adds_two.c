/* A layer that stands for a faulty compiler: the first "+= 1" of a program's source becomes "+= 2". */
#include "layer.h"

#include <stdlib.h>

static const cl_icd_dispatch *below;

static cl_program create(cl_context context, cl_uint count, const char **texts, const size_t *sizes,
                         cl_int *status)
{
    char *text = count == 1 && !sizes ? strdup(*texts) : nullptr,
         *place = text ? strstr(text, "+= 1") : nullptr;
    if (place)
        place[strlen("+= ")] = '2';
    cl_program made =
        below->clCreateProgramWithSource(context, count, place ? (const char **)&text : texts, sizes, status);
    free(text);
    return made;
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
