/* Kernel objects and their arguments. As in OpenCL, one thread uses a kernel at a time. */
#ifndef INTERPOSE_KERNELS_H
#define INTERPOSE_KERNELS_H

#include "interpose/builds.h"
#include "interpose/memory.h"

/* All kernels of one name, for the filters. Never freed. */
struct kernel_name {
    bool selected;
    atomic_uint_fast64_t recorded;
    UT_hash_handle hh;
    char text[];
};

/* A kernel of one build. Its build owns it. */
struct definition {
    uint64_t number; /* of its record; 0 until that is written */
    Cap__Kernel *record;
    struct kernel_name *name;
    cl_uint argument_count;
    _Atomic uint8_t *classes; /* what arguments.c has learnt of each parameter */
    UT_hash_handle hh;
};

struct argument {
    Cap__Argument__Kind kind;
    size_t size;    /* of the value or the local memory */
    uint8_t *value; /* with room for `capacity` bytes */
    size_t capacity;
    struct memory *memory; /* held */
    uint64_t offset;       /* of a pointer, in `memory` */
    Cap__Sampler sampler;
    const char *unknown; /* what it is, if its kind is UNKNOWN */
};

struct kernel {
    struct object object;
    cl_kernel handle;
    struct program *program; /* held */
    cl_platform_id platform;
    cl_device_id device; /* the one that `build` and `definition` are for; null for any */
    struct build *build; /* held; null if none was seen */
    struct definition *definition;
    struct argument *arguments;
    cl_uint argument_count;
    struct pointer_list {
        void **pointers;
        size_t count;
    } declared[2];           /* through clSetKernelExecInfo: SVM, then USM */
    const char *unsupported; /* an execution setting that makes its calls partial */
};

/* Held for the caller; null if the handle is no kernel, or for lack of memory. */
struct kernel *kernel_get(cl_kernel handle);

/* Points `build` and `definition` at those for a device. False for lack of memory. */
bool kernel_bind(struct kernel *kernel, cl_device_id device);

/* The number of the bound definition's record, which is written the first time. */
uint64_t kernel_record(struct kernel *kernel);

void definitions_free(struct definition *table);

/* After the driver accepted a pointer argument; or one of a kind that cannot be recorded, if `unknown` is
 * given. */
void argument_set_pointer(cl_kernel handle, cl_uint index, const void *pointer, const char *unknown);

bool arguments_copy(struct kernel *to, const struct kernel *from);
void arguments_free(struct kernel *kernel);

#endif
