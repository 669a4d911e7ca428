#include "why/history.h"

#include "base/must.h"
#include "base/opencl.h"
#include "format/call.h"

enum { MOST_STEPS = 2000000 };

static void add_step(struct history *history, struct step step, const uint64_t *waits)
{
    step.waits = step.wait_count
                     ? memcpy(NEW_ARRAY(uint64_t, step.wait_count), waits, step.wait_count * sizeof *waits)
                     : nullptr;
    APPEND(history->steps, history->step_count, step);
}

static void add_command(struct history *history, uint64_t sequence, const Cap__Command *command)
{
    bool maps_for_writing = command->type == CAP__COMMAND__TYPE__MAP && command->flags != CL_MAP_READ;
    for (size_t i = 0; i < command->n_accesses; i++) {
        const Cap__Access *access = command->accesses[i];
        APPEND(history->uses, history->use_count,
               (struct use){.allocation = access->allocation,
                            .offset = access->offset,
                            .size = access->size,
                            .sequence = sequence,
                            .writes = access->writes || maps_for_writing,
                            .strided = access->strided});
    }
    add_step(history,
             (struct step){.sequence = sequence,
                           .queue = command->queue,
                           .type = command->type,
                           .flags = command->flags,
                           .out_of_order = command->out_of_order,
                           .blocking = command->blocking,
                           .after_gap = command->type == CAP__COMMAND__TYPE__LEFT_OUT,
                           .wait_count = command->n_waits},
             command->waits);
}

static bool is_shared(const Cap__Region *region)
{
    return region->kind > CAP__REGION__KIND__SVM ||
           (region->kind == CAP__REGION__KIND__SVM && region->flags & CL_MEM_SVM_FINE_GRAIN_BUFFER);
}

static void add_call(struct history *history, const struct call *call, bool after_gap)
{
    const Cap__Call *launch = call->launch;
    for (uint32_t i = 0; call->state != CALL_REJECTED && i < call->region_count; i++) {
        const struct call_region *region = &call->regions[i];
        APPEND(history->uses, history->use_count,
               (struct use){.allocation = region->shape->allocation,
                            .offset = region->shape->offset,
                            .size = region->shape->size,
                            .sequence = launch->sequence,
                            .writes = region->before && region->after && region->before != region->after,
                            .shared = is_shared(region->shape),
                            .region = i,
                            .before = region->before,
                            .after = region->after});
    }
    add_step(history,
             (struct step){.sequence = launch->sequence,
                           .queue = call->state == CALL_REJECTED ? 0 : launch->queue,
                           .call = call->number,
                           .out_of_order = launch->out_of_order,
                           .after_gap = after_gap,
                           .wait_count = launch->n_waits},
             launch->waits);
}

static const char *find_lack(struct reader *reader)
{
    struct failure ignored;
    const Cap__Process *process = reader_definition(reader, RECORD_PROCESS, 1, &ignored);
    for (size_t i = 0; process && i < process->n_settings; i++)
        if (text_starts(process->settings[i], "last="))
            return "the capture keeps only the last calls";
    if (reader_condition(reader)->damaged_bytes)
        return "the capture is damaged";
    if (reader_count(reader, RECORD_COMMAND) + reader_count(reader, RECORD_CALL) > MOST_STEPS)
        return "the capture has too many commands";
    return reader_count(reader, RECORD_COMMAND) ? nullptr : "the capture has no history of commands";
}

static bool load_steps(struct history *history, struct reader *reader)
{
    struct failure ignored;
    for (uint64_t number = 0; (number = reader_next(reader, RECORD_COMMAND, number));) {
        Cap__Command *command = reader_load(reader, RECORD_COMMAND, number, &ignored);
        if (!command)
            return false;
        add_command(history, number, command);
        record_free(command);
    }
    for (uint64_t number = 0, last = 0; (number = reader_next(reader, RECORD_CALL, number)); last = number) {
        struct call call;
        if (!call_load(&call, reader, number, &ignored))
            return false;
        add_call(history, &call, number != last + 1);
        call_free(&call);
    }
    return true;
}

static int order_of(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_sequence(const void *a, const void *b)
{
    return order_of(((const struct step *)a)->sequence, ((const struct step *)b)->sequence);
}

static int by_allocation(const void *a, const void *b)
{
    const struct use *left = a, *right = b;
    return left->allocation != right->allocation ? order_of(left->allocation, right->allocation)
                                                 : order_of(left->sequence, right->sequence);
}

void history_load(struct history *history, struct reader *reader)
{
    *history = (struct history){.missing = find_lack(reader)};
    if (!history->missing && !load_steps(history, reader)) {
        history_free(history);
        history->missing = "the capture is damaged";
    }
    if (!history->step_count)
        return;
    qsort(history->steps, history->step_count, sizeof *history->steps, by_sequence);
    if (history->use_count)
        qsort(history->uses, history->use_count, sizeof *history->uses, by_allocation);
    for (size_t i = 0; i < history->use_count; i++)
        history->uses[i].step = history_find(history, history->uses[i].sequence);
    history_order(history);
    history->whole_end = reader_condition(reader)->sealed && !reader_count(reader, RECORD_STOP) &&
                         history->last_gap != UINT64_MAX;
}

void history_learn(struct history *history, uint64_t call, const uint64_t *outputs)
{
    for (size_t i = 0; i < history->use_count; i++) {
        struct use *use = &history->uses[i];
        if (use->step->call == call && use->before && !use->after) {
            use->after = outputs[use->region];
            use->writes = use->after != use->before;
        }
    }
}

void history_free(struct history *history)
{
    for (size_t i = 0; i < history->step_count; i++) {
        free(history->steps[i].waits);
        free(history->steps[i].clock.ticks);
    }
    free(history->steps);
    free(history->uses);
    *history = (struct history){};
}

const struct step *history_find(const struct history *history, uint64_t sequence)
{
    return history->step_count ? bsearch(&(struct step){.sequence = sequence}, history->steps,
                                         history->step_count, sizeof *history->steps, by_sequence)
                               : nullptr;
}

const struct use *history_uses(const struct history *history, uint64_t allocation, size_t *count)
{
    size_t first = 0;
    for (size_t end = history->use_count; first < end;) {
        size_t middle = (first + end) / 2;
        if (history->uses[middle].allocation < allocation)
            first = middle + 1;
        else
            end = middle;
    }
    *count = 0;
    while (first + *count < history->use_count && history->uses[first + *count].allocation == allocation)
        ++*count;
    return *count ? history->uses + first : nullptr;
}
