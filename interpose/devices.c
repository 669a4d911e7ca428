#include "interpose/devices.h"

#include "base/describe.h"
#include "interpose/recorder.h"

#include <pthread.h>

static struct registry devices;

cl_platform_id platform_of_device(cl_device_id device)
{
    cl_platform_id platform = nullptr;
    next.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, nullptr);
    return platform;
}

cl_platform_id platform_of_context(cl_context context)
{
    enum { MOST_DEVICES = 1024 };
    cl_device_id members[MOST_DEVICES];
    return next.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof members, members, nullptr)
               ? nullptr
               : platform_of_device(*members);
}

static struct device *add_device(cl_device_id handle)
{
    static uint64_t count;
    struct device *device = object_allocate(sizeof *device);
    if (!device || !(device->description = recorder_need(describe_device(&next, handle)))) {
        free(device);
        return nullptr;
    }
    const Cap__Device *description = device->description;
    device->number = ++count;
    device->platform = platform_of_device(handle);
    device->runs_only_in_waits = device_is_oclgrind(description);
    device->runs_native_kernels =
        description->type & CL_DEVICE_TYPE_CPU && description->execution_capabilities & CL_EXEC_NATIVE_KERNEL;
    device->divides_buffers =
        strstr(description->platform_vendor, "pocl") && strtol(description->driver_version, nullptr, 10) >= 4;
    recorder_write(RECORD_DEVICE, device->number, description, false);
    object_register(&devices, device, handle);
    return device;
}

const struct device *device_get(cl_device_id handle)
{
    static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
    struct device *device = object_find(&devices, handle);
    if (!device && recorder_active()) {
        pthread_mutex_lock(&adding);
        if (!(device = object_find(&devices, handle)))
            device = add_device(handle);
        pthread_mutex_unlock(&adding);
    }
    return device;
}
