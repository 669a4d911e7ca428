/* Asks a driver about a device or a kernel, for the recorder and for the replay worker alike.
 * What is returned is the caller's to record_free, and null when out of memory. */
#ifndef BASE_DESCRIBE_H
#define BASE_DESCRIBE_H

#include "base/opencl.h"
#include "format/block.h"

Cap__Device *describe_device(const cl_icd_dispatch *driver, cl_device_id device);

/* Leaves `build` 0. */
Cap__Kernel *describe_kernel(const cl_icd_dispatch *driver, cl_kernel kernel);

/* For the caller to free. */
char *describe_build_log(const cl_icd_dispatch *driver, cl_program program, cl_device_id device);

bool device_is_oclgrind(const Cap__Device *device);

/* The same model under the same version of one driver. `recorded` may be null. */
bool device_is_same(const Cap__Device *recorded, const Cap__Device *device);

/* Whether a program that the device built has variables that outlive a launch. `options` is null
 * where they do not tell the language version: for a binary, an IL or a link. */
Cap__Call__Globals describe_globals(const cl_icd_dispatch *driver, cl_program program, cl_device_id device,
                                    const Cap__Device *description, const char *options);

#endif
