/* Program objects: what each was made from, and its latest build for each device. */
#ifndef INTERPOSE_PROGRAMS_H
#define INTERPOSE_PROGRAMS_H

#include "interpose/devices.h"

#include <pthread.h>

struct bytes {
    char *data; /* with a NUL after it */
    size_t size;
};

struct program {
    struct object object;
    cl_program handle;
    Cap__Build__Form form;
    struct bytes code;
    struct program_binary {
        cl_device_id device;
        struct bytes bytes;
    } *binaries;
    size_t binary_count;

    pthread_mutex_t lock; /* guards what follows */
    struct program_constant {
        cl_uint id;
        struct bytes value;
    } *constants;
    size_t constant_count;
    struct program_build {
        cl_device_id device;
        struct build *build; /* held */
    } *builds;
    size_t build_count;
};

/* Notes a program whose code, if it has any, is in `code`, and returns `handle`, which may be null. */
cl_program program_note(cl_program handle, Cap__Build__Form form, const void *code, size_t size);

/* Held for the caller, or null. */
struct program *program_find(cl_program handle);

/* The build that a device would run, held for the caller: its own, or else the latest. May be null. */
struct build *program_build_for(struct program *program, cl_device_id device);

void program_set_build(struct program *program, cl_device_id device, struct build *build);

/* The number of the build that made a binary, if the program asked the driver for those bytes; else 0. */
uint64_t program_binary_origin(struct bytes binary);

/* A program's devices, for the caller to free. */
cl_device_id *program_devices(cl_program handle, cl_uint *count);

#endif
