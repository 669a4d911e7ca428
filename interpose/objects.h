/* Tables from the driver's handles to what clcap knows of each. Handles are never wrapped.
 *
 * An object lives while the program holds its handle or clcap holds the object. Drivers reuse handles,
 * so a new object pushes an old one with the same handle out of its table. */
#ifndef INTERPOSE_OBJECTS_H
#define INTERPOSE_OBJECTS_H

#include "format/table.h"

#include <stdatomic.h>

struct registry {
    struct object *table;
    void (*destroy)(void *object); /* frees it; called with no lock held */
};

/* The first member of each kind of object. */
struct object {
    const void *handle;
    struct registry *registry;
    atomic_size_t holds; /* clcap's own, and one for each of the program's references */
    atomic_size_t program_holds;
    bool listed;
    UT_hash_handle hh;
};

/* Zeroed memory for an object; null, with recording stopped, if there is none. */
void *object_allocate(size_t size);

/* Lists an object, with one reference of the program's. */
void object_register(struct registry *registry, void *object, const void *handle);

/* Held for the caller, or null. */
void *object_find(struct registry *registry, const void *handle);

bool object_exists(struct registry *registry, const void *handle);

/* Both accept null. */
void *object_hold(void *object);
void object_drop(void *object);

/* Follows a clRetain that gave `status`, and returns that. */
int32_t object_retained(struct registry *registry, const void *handle, int32_t status);

/* Comes before a clRelease, after which the handle may be another object's. If that is the program's
 * last reference, returns the object, held for the caller. */
void *object_releasing(struct registry *registry, const void *handle);

/* The lock of all the tables, for fork. */
void objects_lock(void);
void objects_unlock(void);

#endif
