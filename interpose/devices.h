/* The devices that the program has used. They are never forgotten. */
#ifndef INTERPOSE_DEVICES_H
#define INTERPOSE_DEVICES_H

#include "format/block.h"
#include "interpose/hooks.h"
#include "interpose/objects.h"

struct device {
    struct object object;
    uint64_t number; /* of its record */
    cl_platform_id platform;
    Cap__Device *description;
    bool runs_native_kernels; /* on memory that the host can address */
    bool divides_buffers;     /* its native kernels crash on a buffer that has had sub-buffers */
    bool runs_only_in_waits;  /* as Oclgrind does */
};

/* Writes the device's record the first time. Null if recording has stopped. Not within recorder_begin. */
const struct device *device_get(cl_device_id handle);

cl_platform_id platform_of_device(cl_device_id device);
cl_platform_id platform_of_context(cl_context context);

#endif
