#include "interpose/objects.h"

#include "interpose/recorder.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;

void objects_lock(void)
{
    pthread_mutex_lock(&lock);
}

void objects_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void *object_allocate(size_t size)
{
    return recorder_need(calloc(1, size));
}

static struct object *look_up(struct registry *registry, const void *handle)
{
    struct object *found = nullptr;
    HASH_FIND_PTR(registry->table, &handle, found);
    return found;
}

static void unlist(struct object *object)
{
    if (object && object->listed) {
        HASH_DEL(object->registry->table, object);
        object->listed = false;
    }
}

void object_register(struct registry *registry, void *object, const void *handle)
{
    struct object *made = object;
    made->handle = handle;
    made->registry = registry;
    made->holds++;
    made->program_holds = 1;
    objects_lock();
    unlist(look_up(registry, handle));
    HASH_ADD_PTR(registry->table, handle, made);
    bool listed = made->listed = TABLE_ADDED(made);
    objects_unlock();
    if (!listed)
        recorder_need(nullptr);
}

void *object_find(struct registry *registry, const void *handle)
{
    objects_lock();
    struct object *found = object_hold(look_up(registry, handle));
    objects_unlock();
    return found;
}

bool object_exists(struct registry *registry, const void *handle)
{
    objects_lock();
    bool exists = look_up(registry, handle) != nullptr;
    objects_unlock();
    return exists;
}

void *object_hold(void *object)
{
    if (object)
        ((struct object *)object)->holds++;
    return object;
}

void object_drop(void *object)
{
    struct object *dropped = object;
    if (!dropped)
        return;
    /* Only the last hold needs the lock, since a look-up may be about to take another. */
    for (size_t holds = dropped->holds; holds > 1;)
        if (atomic_compare_exchange_weak(&dropped->holds, &holds, holds - 1))
            return;
    objects_lock();
    bool last = --dropped->holds == 0;
    if (last)
        unlist(dropped);
    objects_unlock();
    if (last)
        dropped->registry->destroy(dropped);
}

int32_t object_retained(struct registry *registry, const void *handle, int32_t status)
{
    struct object *object = status ? nullptr : object_find(registry, handle);
    if (object)
        object->program_holds++;
    return status;
}

void *object_releasing(struct registry *registry, const void *handle)
{
    objects_lock();
    struct object *object = look_up(registry, handle);
    bool last = false;
    if (object && object->program_holds && !(last = --object->program_holds == 0))
        object->holds--;
    objects_unlock();
    return last ? object : nullptr;
}
