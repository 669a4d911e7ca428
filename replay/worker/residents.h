/* The memory that the worker keeps on the device from call to call, and where a call's regions go in it. */
#ifndef REPLAY_WORKER_RESIDENTS_H
#define REPLAY_WORKER_RESIDENTS_H

#include "format/table.h"
#include "replay/worker/bench.h"

struct resident {
    struct resident_key {
        uint64_t allocation, start, size; /* the part of the recorded allocation that it stands for */
        uint64_t before, after;           /* bytes added for alignment and guard bands */
        uint64_t flags, kind, format;
    } key;
    cl_mem handle; /* a buffer or image; or else */
    char *address; /* SVM or USM */
    bool usm;
    uint64_t device_address; /* of a buffer, once addresses.c has asked */
    uint64_t used_by;        /* the count of the last launch that used it */
    struct holding {
        uint64_t offset, size;
        struct hash *hashes; /* of its chunks, when that launch ended */
    } *holdings;
    size_t holding_count;
    UT_hash_handle hh;
};

struct place {
    const struct call_region *region;
    struct resident *resident;
    uint64_t offset;     /* of the region in the resident */
    struct hash *hashes; /* of what is there; null if that is unknown */
    bool confirmed;      /* no kernel has run since those were taken */
};

/* Finds or makes room for each region of the call. `launch` counts the worker's launches from 1. */
bool residents_place(struct bench *bench, const struct call *call, uint64_t launch, struct place *places);

/* Remembers what the places hold, for the next call, and takes over their hashes. */
void residents_remember(struct place *places, size_t count);

static inline uint64_t resident_size(const struct resident *resident)
{
    return resident->key.before + resident->key.size + resident->key.after;
}

/* `buffer` is null, or what the image is made from. */
cl_mem image_create(struct bench *bench, const Cap__Image *image, cl_mem_flags flags, cl_mem buffer);

static inline cl_mem_flags kernel_access(uint64_t flags)
{
    return flags & (CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
}

#define USM(bench, name) ((name##_fn)cl.clGetExtensionFunctionAddressForPlatform((bench)->platform, #name))

#endif
