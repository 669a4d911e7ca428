#include "viewer/page/history.h"

#include "base/opencl.h"
#include "viewer/page/catalog.h"

/* The values are those of assets/history.js. */
enum effect { READS = 1, WRITES = 2, MAY_WRITE = 4, STRIDED = 8 };

/* Doubles, which the browser reads as they are. Allocation 0 has the places where history is missing. */
struct touch {
    double allocation, sequence;
    double call, command; /* the call's number; or 0 and the command's type */
    double offset, size, effects, queue, time;
};

/* The capture tells what a kernel changed, but not what it read: any memory that is not write-only may be. */
static unsigned effects_of_call(const struct reader *reader, const struct call *call, size_t region)
{
    bool argued = false, readable = false;
    for (size_t i = 0; i < call->launch->n_arguments; i++) {
        const Cap__Argument *argument = call->launch->arguments[i];
        if (!argument_has_memory(argument) || argument->region != region)
            continue;
        argued = true;
        readable |= !(argument->flags & CL_MEM_WRITE_ONLY) &&
                    (i >= call->kernel->n_parameters ||
                     call->kernel->parameters[i]->access != CL_KERNEL_ARG_ACCESS_WRITE_ONLY);
    }
    const struct call_region *memory = &call->regions[region];
    return (readable || !argued ? READS : 0) | (!memory->before || !memory->after ? MAY_WRITE
                                                : region_changed(reader, memory)  ? WRITES
                                                                                  : 0);
}

void page_history_add_call(struct page_history *history, const struct reader *reader, const struct call *call)
{
    const Cap__Call *launch = call->launch;
    for (size_t i = 0; call->state != CALL_REJECTED && call->state != CALL_QUEUED && i < call->region_count;
         i++) {
        const Cap__Region *shape = call->regions[i].shape;
        APPEND(history->touches, history->count,
               (struct touch){shape->allocation, launch->sequence, call->number, 0, shape->offset,
                              shape->size, effects_of_call(reader, call, i), launch->queue, launch->time});
    }
}

static unsigned effects_of_command(const Cap__Command *command, const Cap__Access *access)
{
    switch (command->type) {
    case CAP__COMMAND__TYPE__MAP:
        return command->flags & CL_MAP_READ ? READS : 0;
    case CAP__COMMAND__TYPE__UNMAP:
        return access->writes ? MAY_WRITE : 0;
    case CAP__COMMAND__TYPE__CREATE:
        return access->writes ? WRITES : 0;
    case CAP__COMMAND__TYPE__RELEASE:
    case CAP__COMMAND__TYPE__MIGRATE:
        return 0;
    default:
        return (access->writes ? WRITES : READS) | (access->strided ? STRIDED : 0);
    }
}

static void add_commands(struct page_history *history, struct reader *reader)
{
    for (uint64_t number = 0; (number = reader_next(reader, RECORD_COMMAND, number));) {
        struct failure ignored;
        Cap__Command *command = reader_load(reader, RECORD_COMMAND, number, &ignored);
        if (!command || command->type == CAP__COMMAND__TYPE__LEFT_OUT)
            APPEND(history->touches, history->count, (struct touch){.sequence = number});
        for (size_t i = 0; command && i < command->n_accesses; i++) {
            const Cap__Access *access = command->accesses[i];
            APPEND(history->touches, history->count,
                   (struct touch){access->allocation, number, 0, command->type, access->offset, access->size,
                                  effects_of_command(command, access), command->queue, command->time});
        }
        record_free(command);
    }
}

static int by_allocation(const void *left, const void *right)
{
    const struct touch *a = left, *b = right;
    double order = a->allocation != b->allocation ? a->allocation - b->allocation : a->sequence - b->sequence;
    return (order > 0) - (order < 0);
}

uint64_t page_history_store(struct page_history *history, struct reader *reader, struct store *store,
                            uint64_t limit)
{
    add_commands(history, reader);
    if (history->count)
        qsort(history->touches, history->count, sizeof *history->touches, by_allocation);
    uint64_t mark = store_mark(store);
    json_object *json = json_new(), *names = json_add(json, "commands", json_new_list());
    for (unsigned i = 0; i < cap__command__type__descriptor.n_values; i++)
        json_add_text(names, nullptr, cap__command__type__descriptor.values[i].name);
    json_add(json, "columns", store_table(store, history->touches, history->count, sizeof *history->touches));
    free(history->touches);
    *history = (struct page_history){};
    if (store_size(store) <= limit)
        return store_record(store, json);
    store_rewind(store, mark);
    json_object_put(json);
    return 0;
}
