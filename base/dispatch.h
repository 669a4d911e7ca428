/* Fills a table with the functions of an OpenCL library; those that it lacks are null. */
#ifndef BASE_DISPATCH_H
#define BASE_DISPATCH_H

#include "base/opencl.h"

#define LOADER_NAME "libOpenCL.so.1"

/* `library` is from dlopen. */
void dispatch_fill(cl_icd_dispatch *table, void *library);

#endif
