#include "interpose/commands.h"

#include "format/array.h"
#include "interpose/events.h"
#include "interpose/races.h"
#include "interpose/recorder.h"

static atomic_uint_fast64_t sequence;
static atomic_bool paused;

uint64_t sequence_next(void)
{
    return ++sequence;
}

uint64_t sequence_latest(void)
{
    return sequence;
}

void history_launch_recorded(void)
{
    if (paused)
        paused = false;
}

void history_launch_left_out(void)
{
    static atomic_flag reported = ATOMIC_FLAG_INIT;
    if (paused)
        return;
    struct command command = command_start(CAP__COMMAND__TYPE__LEFT_OUT, nullptr, 0, nullptr, nullptr);
    command_finish(&command, CL_SUCCESS);
    paused = true;
    if (recorder_active() && !atomic_flag_test_and_set(&reported))
        recorder_report(REPORT_LEFT_OUT, "");
}

struct command command_start(Cap__Command__Type type, cl_command_queue queue, cl_uint wait_count,
                             const cl_event *waits, cl_event *event)
{
    if (queue)
        events_note_waits((struct waits){wait_count, waits});
    return (struct command){.type = type,
                            .queue = queue ? queue_get(queue) : nullptr,
                            .waits = {waits ? wait_count : 0, waits},
                            .sequence = sequence_next(),
                            .time = recorder_time(),
                            .program_event = event};
}

static void add_access(struct command *command, struct memory *memory, struct access access)
{
    if (command->queue)
        memory_note_use(memory);
    if (memory && access.offset < memory->size && access.size) {
        if (access.size > memory->size - access.offset)
            access.size = memory->size - access.offset;
        access.offset += memory->offset;
        access.root = memory->root;
        if (ARRAY_ADD(command->accesses, command->access_count, access))
            object_hold(access.root);
        else
            recorder_need(nullptr);
    }
    object_drop(memory);
}

void command_access(struct command *command, struct memory *memory, uint64_t offset, uint64_t size,
                    enum effect effect)
{
    add_access(command, memory, (struct access){nullptr, offset, size, effect, false});
}

void command_access_rectangle(struct command *command, struct memory *memory, const size_t *origin,
                              const size_t *region, size_t row_pitch, size_t slice_pitch, enum effect effect)
{
    struct access access = {.effect = effect};
    if (origin && region && region[0] && region[1] && region[2]) {
        row_pitch = row_pitch ? row_pitch : region[0];
        slice_pitch = slice_pitch ? slice_pitch : region[1] * row_pitch;
        access.offset = origin[2] * slice_pitch + origin[1] * row_pitch + origin[0];
        access.size = (region[2] - 1) * slice_pitch + (region[1] - 1) * row_pitch + region[0];
        access.strided = access.size != region[0] * region[1] * region[2];
    }
    add_access(command, memory, access);
}

uint64_t command_access_image(struct command *command, struct memory *image, const size_t *origin,
                              const size_t *region, enum effect effect)
{
    if (!image || !image->is_image || !origin || !region) {
        object_drop(image);
        return 0;
    }
    const Cap__Image *shape = &image->image;
    size_t pixel = shape->pixel_size, row_pitch = shape->row_pitch ? shape->row_pitch : shape->width * pixel;
    size_t start[] = {origin[0] * pixel, origin[1], origin[2]},
           extent[] = {region[0] * pixel, region[1], region[2]};
    command_access_rectangle(command, image, start, extent, row_pitch, row_pitch * shape->rows, effect);
    return extent[0] * extent[1] * extent[2];
}

cl_event *command_event(struct command *command)
{
    if (command->queue && recorder_active())
        command->write = races_write_starts(command);
    return command->program_event || !command->write ? command->program_event : &command->own_event;
}

static void write_history(const struct command *command)
{
    Cap__Command record = CAP__COMMAND__INIT;
    record.type = command->type;
    record.queue = command->queue ? command->queue->lane.id : 0;
    record.out_of_order = command->queue && command->queue->lane.out_of_order;
    record.thread = recorder_thread();
    record.time = command->time;
    record.blocking = command->blocking;
    record.flags = command->flags;
    record.waits = events_sequences(command->waits, &record.n_waits);
    size_t count = command->access_count;
    record.accesses =
        count ? recorder_need(malloc(count * (sizeof(Cap__Access *) + sizeof(Cap__Access)))) : nullptr;
    for (size_t i = 0; record.accesses && i < count; i++) {
        const struct access *access = &command->accesses[i];
        Cap__Access *out = record.accesses[record.n_accesses++] =
            (Cap__Access *)(record.accesses + count) + i;
        cap__access__init(out);
        out->allocation = access->root->allocation;
        out->offset = access->offset;
        out->size = access->size;
        out->writes = access->effect == EFFECT_WRITES;
        out->strided = access->strided;
    }
    recorder_write(RECORD_COMMAND, command->sequence, &record, false);
    free(record.accesses);
    free(record.waits);
}

cl_int command_finish(struct command *command, cl_int status)
{
    cl_event event = status ? nullptr : command->program_event ? *command->program_event : command->own_event;
    if (event && command->program_event)
        event_note(event, command->sequence);
    if (command->write)
        races_write_enqueued(command->write, event);
    if (!command->program_event)
        event_release(event);
    if (!status && !paused && !command->unlisted && recorder_active())
        write_history(command);
    for (size_t i = 0; i < command->access_count; i++)
        object_drop(command->accesses[i].root);
    free(command->accesses);
    object_drop(command->queue);
    return status;
}
