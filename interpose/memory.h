/* Buffers, images and shared allocations. */
#ifndef INTERPOSE_MEMORY_H
#define INTERPOSE_MEMORY_H

#include "format/store.h"
#include "interpose/queues.h"

struct memory {
    struct object object;
    cl_mem handle;         /* null for SVM and USM */
    struct memory *root;   /* the object that owns the bytes: this one, or one that it holds */
    struct memory *base;   /* for an image made from a sub-buffer, that one, held; else null */
    uint64_t offset, size; /* within the root */
    cl_mem_flags flags;
    bool is_image;
    Cap__Image image;
    const char *unsupported;  /* why it cannot be recorded, or null */
    struct memory *pinned[2]; /* its root and base, while it retains their handles for clcap to use */
    atomic_size_t pins;

    atomic_bool used; /* a command or launch has named this very object, or an image on it */

    /* Of a root only. */
    Cap__Region__Kind kind;
    uint64_t allocation;
    cl_context context;
    char *address;                      /* of SVM, USM or the program's own host memory; else null */
    atomic_bool divided;                /* another object has been made from it */
    const char *_Atomic native_address; /* these two are of route_native.c */
    _Atomic uint64_t located_on;
    atomic_bool exposed;       /* its bytes may change with no OpenCL call */
    _Atomic uint64_t freed_at; /* the sequence number of the command that frees it, or 0 */
    struct memory_use {        /* under the lock of races.c */
        size_t pending_launches;
        struct lane lane; /* of all those launches; id 0 if they have several */
        uint64_t writes;  /* goes up whenever a command may have changed it */
        struct mapping *mappings;
    } use;

    pthread_mutex_t lock; /* guards what follows */
    bool freed;
    struct track track;
    struct stamp {
        uint64_t offset, launches, writes;
    } stamp; /* what the last snapshot covered, and the counts of races.c then; zero if it cannot be trusted
              */
};

/* An object that is its own root, not yet in any table. */
struct memory *memory_create(Cap__Region__Kind kind, cl_context context, uint64_t size, cl_mem_flags flags);
void memory_destroy(void *object);

/* Held for the caller; null unless `value` is a handle that the program holds. */
struct memory *memory_find(const void *value);

/* The same for a handle that the driver has accepted, which an extension may have made unseen. */
struct memory *memory_get(cl_mem handle);

bool memory_is_alive(const struct memory *memory);

/* The object itself, or the one on which an image lies. */
static inline struct memory *memory_storage(struct memory *memory)
{
    return !memory->is_image ? memory : memory->base ? memory->base : memory->root;
}

static inline void memory_note_use(struct memory *memory)
{
    if (memory)
        atomic_store_explicit(&memory_storage(memory)->used, true, memory_order_release);
}

/* Adds its creation or release to the history. */
void memory_note(struct memory *memory, Cap__Command__Type type, bool initialized);

/* Whether `value` is a sampler's handle; if so, describes it. */
bool sampler_find(const void *value, Cap__Sampler *sampler);

#endif
