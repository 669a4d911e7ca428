/* Also the hooks of SVM; those of USM are with the other extensions. */
#include "interpose/shared.h"

#include "interpose/races.h"
#include "interpose/recorder.h"

#include <search.h>

/* The tree orders these; two that overlap compare equal. */
struct extent {
    uintptr_t start, end;
    struct memory *memory;
};

static struct registry allocations = {.destroy = memory_destroy};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree;
static atomic_size_t count;
static _Atomic uintptr_t lowest = UINTPTR_MAX, highest;

static int compare(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;
    return a->end <= b->start ? -1 : b->end <= a->start;
}

bool shared_any(void)
{
    return count != 0;
}

/* Removes one allocation that overlaps `range`; if `only` is given, just that one. */
static bool remove_one(struct extent range, const struct memory *only)
{
    pthread_mutex_lock(&lock);
    struct extent **node = tfind(&range, &tree, compare), *extent = node ? *node : nullptr;
    if (extent && only && extent->memory != only)
        extent = nullptr;
    if (extent) {
        tdelete(extent, &tree, compare);
        count--;
    }
    pthread_mutex_unlock(&lock);
    if (!extent)
        return false;
    struct memory *memory = extent->memory;
    free(extent);
    pthread_mutex_lock(&memory->lock);
    memory->freed = true;
    pthread_mutex_unlock(&memory->lock);
    memory->object.program_holds = 0;
    memory_note(memory, CAP__COMMAND__TYPE__RELEASE, false);
    object_drop(memory);
    return true;
}

static struct extent point(const void *address)
{
    return (struct extent){(uintptr_t)address, (uintptr_t)address + 1, nullptr};
}

void *shared_note(Cap__Region__Kind kind, cl_context context, void *address, size_t size, cl_mem_flags flags)
{
    struct extent *extent = address && size ? recorder_need(malloc(sizeof *extent)) : nullptr;
    struct memory *memory = extent ? memory_create(kind, context, size, flags) : nullptr;
    if (!memory) {
        free(extent);
        return address;
    }
    memory->address = address;
    memory->exposed = true;
    object_register(&allocations, memory, memory);
    *extent = (struct extent){(uintptr_t)address, (uintptr_t)address + size, memory};
    /* What was there went with its context, or by a command whose end we have not heard of yet. */
    while (remove_one(*extent, nullptr)) {
    }
    memory_note(memory, CAP__COMMAND__TYPE__CREATE, false);
    pthread_mutex_lock(&lock);
    bool added = tsearch(extent, &tree, compare) != nullptr;
    count += added;
    lowest = extent->start < lowest ? extent->start : lowest;
    highest = extent->end > highest ? extent->end : highest;
    pthread_mutex_unlock(&lock);
    if (!added) {
        object_drop(memory);
        free(extent);
        recorder_need(nullptr);
    }
    return address;
}

void shared_forget(const void *address)
{
    struct memory *memory = shared_find(address);
    if (memory && memory->address == address)
        remove_one(point(address), memory);
    object_drop(memory);
}

struct memory *shared_find(const void *address)
{
    if (!count)
        return nullptr;
    struct extent key = point(address);
    pthread_mutex_lock(&lock);
    struct extent **node = key.end ? tfind(&key, &tree, compare) : nullptr;
    struct memory *memory = node ? object_hold((*node)->memory) : nullptr;
    pthread_mutex_unlock(&lock);
    return memory;
}

struct memory *shared_pointed_to(const void *pointer)
{
    struct memory *memory = shared_find(pointer);
    return memory ? memory : shared_find((const char *)pointer - 1);
}

void shared_scan(const void *data, size_t size, void (*found)(void *context, struct memory *memory),
                 void *context)
{
    uintptr_t low = lowest, span = highest - low, last = 0, last_size = 0;
    for (size_t at = 0; at + sizeof(uintptr_t) <= size; at += sizeof(uintptr_t)) {
        const char *pointer = nullptr;
        memcpy(&pointer, (const char *)data + at, sizeof pointer);
        if ((uintptr_t)pointer - low > span || (uintptr_t)pointer - last < last_size)
            continue;
        struct memory *memory = shared_pointed_to(pointer);
        if (memory) {
            last = (uintptr_t)memory->address;
            last_size = memory->size;
            found(context, memory);
        }
        object_drop(memory);
    }
}

void shared_access(struct command *command, const void *address, uint64_t size, enum effect effect)
{
    struct memory *memory = shared_find(address);
    if (memory)
        command_access(command, memory, (const char *)address - memory->address, size, effect);
}

void *hook_clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    return shared_note(CAP__REGION__KIND__SVM, context, next.clSVMAlloc(context, flags, size, alignment),
                       size, flags);
}

void hook_clSVMFree(cl_context context, void *pointer)
{
    shared_forget(pointer);
    next.clSVMFree(context, pointer);
}

static void forget_when_freed(cl_event, cl_int, void *context)
{
    struct memory *memory = context;
    WITH_GUARD(true, (remove_one(point(memory->address), memory), object_drop(memory)));
}

/* Earlier launches may yet follow pointers into these allocations; later ones must not. */
cl_int hook_clEnqueueSVMFree(cl_command_queue queue, cl_uint pointer_count, void **pointers,
                             svm_free_callback function, void *data, cl_uint wait_count,
                             const cl_event *waits, cl_event *event)
{
    struct command command = command_start(CAP__COMMAND__TYPE__OTHER, queue, wait_count, waits, event);
    for (cl_uint i = 0; pointers && !function && i < pointer_count; i++)
        shared_access(&command, pointers[i], UINT64_MAX, EFFECT_MAY_WRITE);
    event = command_event(&command);
    cl_int status =
        next.clEnqueueSVMFree(queue, pointer_count, pointers, function, data, wait_count, waits, event);
    for (size_t i = 0; !status && event && i < command.access_count; i++) {
        struct memory *memory = object_hold(command.accesses[i].root);
        memory->freed_at = command.sequence;
        if (next.clSetEventCallback(*event, CL_COMPLETE, forget_when_freed, memory))
            object_drop(memory);
    }
    return command_finish(&command, status);
}

cl_int hook_clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void *to, const void *from,
                               size_t size, cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    struct command command = command_start(CAP__COMMAND__TYPE__COPY, queue, wait_count, waits, event);
    command.blocking = blocking != CL_FALSE;
    shared_access(&command, from, size, EFFECT_READS);
    shared_access(&command, to, size, EFFECT_WRITES);
    return command_finish(&command, next.clEnqueueSVMMemcpy(queue, blocking, to, from, size, wait_count,
                                                            waits, command_event(&command)));
}

cl_int hook_clEnqueueSVMMemFill(cl_command_queue queue, void *to, const void *pattern, size_t pattern_size,
                                size_t size, cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    struct command command = command_start(CAP__COMMAND__TYPE__FILL, queue, wait_count, waits, event);
    shared_access(&command, to, size, EFFECT_WRITES);
    return command_finish(&command, next.clEnqueueSVMMemFill(queue, to, pattern, pattern_size, size,
                                                             wait_count, waits, command_event(&command)));
}

cl_int hook_clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void *pointer,
                            size_t size, cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    struct command command = command_start(CAP__COMMAND__TYPE__MAP, queue, wait_count, waits, event);
    command.blocking = blocking != CL_FALSE;
    command.flags = flags;
    shared_access(&command, pointer, size, map_effect(flags));
    cl_int status = next.clEnqueueSVMMap(queue, blocking, flags, pointer, size, wait_count, waits,
                                         command_event(&command));
    /* Fine-grained memory needs no unmap. */
    if (!status && command.access_count && !(command.accesses->root->flags & CL_MEM_SVM_FINE_GRAIN_BUFFER))
        races_mapped(&command, pointer);
    return command_finish(&command, status);
}

cl_int hook_clEnqueueSVMUnmap(cl_command_queue queue, void *pointer, cl_uint wait_count,
                              const cl_event *waits, cl_event *event)
{
    struct command command = command_start(CAP__COMMAND__TYPE__UNMAP, queue, wait_count, waits, event);
    races_unmapping(&command, shared_find(pointer), pointer);
    return command_finish(&command,
                          next.clEnqueueSVMUnmap(queue, pointer, wait_count, waits, command_event(&command)));
}

cl_int hook_clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint pointer_count, const void **pointers,
                                   const size_t *sizes, cl_mem_migration_flags flags, cl_uint wait_count,
                                   const cl_event *waits, cl_event *event)
{
    struct command command = command_start(CAP__COMMAND__TYPE__MIGRATE, queue, wait_count, waits, event);
    return command_finish(&command, next.clEnqueueSVMMigrateMem(queue, pointer_count, pointers, sizes, flags,
                                                                wait_count, waits, event));
}
