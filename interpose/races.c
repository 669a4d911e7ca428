#include "interpose/races.h"

#include "format/array.h"
#include "interpose/events.h"
#include "interpose/recorder.h"

#include <utlist.h>

struct pending_write {
    struct pending_write *prev, *next;
    struct write_list *list;
    struct span span;
    cl_event done; /* null until its enqueue returns */
    struct access *accesses;
    size_t access_count;
    size_t blocker_count;
    cl_event blockers[]; /* it cannot start before all of these have ended */
};

struct write_list {
    struct write_list *prev, *next;
    struct lane lane;
    struct pending_write *writes;
    size_t added;
};

struct mapping {
    struct mapping *next;
    const void *pointer;
    struct access access; /* its root is not held */
    cl_map_flags flags;
};

/* Recursive, since a driver may run callbacks inside a status query. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_cond_t launch_retired = PTHREAD_COND_INITIALIZER;
static struct write_list *lists;
static struct launch *running;
static uint64_t launches_started;
static atomic_bool blind;

bool races_see_everything(void)
{
    return !blind;
}

void races_lose_sight(void)
{
    if (!blind)
        blind = true;
}

static void disturb(struct region *region, enum disturbance how)
{
    if (how > region->disturbed)
        region->disturbed = how;
}

/* Two enqueues that overlapped in time may have reached even one in-order queue in either order. */
static bool in_order(const struct span *a, const struct span *b)
{
    return lanes_in_order(a->lane, b->lane) && (a->left < b->entered || b->left < a->entered);
}

static void take_effect(const struct pending_write *write)
{
    for (const struct access *access = write->accesses; access < write->accesses + write->access_count;
         access++) {
        access->root->use.writes++;
        for (struct launch *launch = running; launch; launch = launch->next)
            for (size_t i = 0; i < launch->region_count && !in_order(&write->span, &launch->span); i++)
                if (region_overlaps(&launch->regions[i], access->root, access->offset, access->size))
                    disturb(&launch->regions[i], access->effect == EFFECT_WRITES && !access->strided
                                                     ? DISTURBED_BY_WRITE
                                                     : DISTURBED_BY_COMMAND);
    }
}

static bool is_blocked(const struct pending_write *write)
{
    for (size_t i = 0; i < write->blocker_count; i++)
        if (event_status(write->blockers[i]) > CL_COMPLETE)
            return true;
    return false;
}

/* Moves the writes that have ended to `ended`, to be freed outside the lock. */
static void poll_list(struct write_list *list, struct pending_write **ended)
{
    struct pending_write *write = nullptr, *following = nullptr;
    DL_FOREACH_SAFE(list->writes, write, following)
    {
        bool over = write->done && event_status(write->done) <= CL_COMPLETE;
        if (over || !is_blocked(write))
            take_effect(write);
        if (over) {
            /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a list with a member has a head. */
            DL_DELETE(list->writes, write);
            DL_APPEND(*ended, write);
        } else if (write->done && !list->lane.out_of_order) {
            break;
        }
    }
}

static struct pending_write *poll_all(void)
{
    struct pending_write *ended = nullptr;
    struct write_list *list = nullptr, *following = nullptr;
    DL_FOREACH_SAFE(lists, list, following)
    {
        poll_list(list, &ended);
        if (!list->writes) {
            /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference) */
            DL_DELETE(lists, list);
            free(list);
        }
    }
    return ended;
}

static void free_write(struct pending_write *write)
{
    for (size_t i = 0; i < write->blocker_count; i++)
        event_release(write->blockers[i]);
    for (size_t i = 0; i < write->access_count; i++)
        object_drop(write->accesses[i].root);
    event_release(write->done);
    free(write->accesses);
    free(write);
}

static void unlock_and_free(struct pending_write *ended)
{
    pthread_mutex_unlock(&lock);
    for (struct pending_write *following; ended; ended = following) {
        following = ended->next;
        free_write(ended);
    }
}

void races_settle(void)
{
    pthread_mutex_lock(&lock);
    unlock_and_free(poll_all());
}

/* Whether a launch that the queue does not order may need memory that the command writes: one that is
 * pending, or one still to come while the host holds the command back. */
static bool may_meet_a_launch(const struct pending_write *write)
{
    bool found = events_await_the_host();
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < write->access_count; i++) {
        const struct memory_use *use = &write->accesses[i].root->use;
        found |= use->pending_launches && !lanes_in_order(use->lane, write->span.lane);
    }
    pthread_mutex_unlock(&lock);
    return found;
}

static bool add_to_list(struct pending_write *write)
{
    struct write_list *list = nullptr;
    DL_SEARCH_SCALAR(lists, list, lane.id, write->span.lane.id);
    if (!list) {
        if (!(list = calloc(1, sizeof *list)))
            return false;
        list->lane = write->span.lane;
        DL_APPEND(lists, list);
    }
    write->list = list;
    DL_APPEND(list->writes, write);
    return true;
}

struct pending_write *races_write_starts(const struct command *command)
{
    struct pending_write *write = nullptr;
    for (size_t i = 0; i < command->access_count; i++) {
        if (command->accesses[i].effect == EFFECT_READS)
            continue;
        if (!write && !(write = recorder_need(
                            calloc(1, sizeof *write + (command->waits.count + 1) * sizeof(cl_event)))))
            return nullptr;
        if (ARRAY_ADD(write->accesses, write->access_count, command->accesses[i]))
            object_hold(command->accesses[i].root);
        else
            recorder_need(nullptr);
    }
    if (!write)
        return nullptr;
    write->span = (struct span){command->queue->lane, command->sequence, UINT64_MAX};
    for (cl_uint i = 0; i < command->waits.count; i++)
        if (command->waits.events[i] && !next.clRetainEvent(command->waits.events[i]))
            write->blockers[write->blocker_count++] = command->waits.events[i];
    cl_event entry = may_meet_a_launch(write) ? queue_mark_entry(command->queue, (struct waits){}) : nullptr;
    if (entry)
        write->blockers[write->blocker_count++] = entry;
    pthread_mutex_lock(&lock);
    bool added = add_to_list(write);
    pthread_mutex_unlock(&lock);
    if (added)
        return write;
    free_write(write);
    return recorder_need(nullptr);
}

void races_write_enqueued(struct pending_write *write, cl_event event)
{
    enum { POLL_EVERY = 64 };
    struct pending_write *ended = nullptr;
    if (event)
        next.clRetainEvent(event);
    pthread_mutex_lock(&lock);
    write->done = event;
    write->span.left = sequence_latest();
    if (!event) {
        DL_DELETE(write->list->writes, write);
        DL_APPEND(ended, write);
    } else if (++write->list->added % POLL_EVERY == 0) {
        ended = poll_all();
    }
    unlock_and_free(ended);
}

void races_mapped(const struct command *command, const void *pointer)
{
    struct mapping *mapping = command->access_count ? recorder_need(malloc(sizeof *mapping)) : nullptr;
    if (!mapping)
        return;
    *mapping = (struct mapping){nullptr, pointer, *command->accesses, command->flags};
    /* Where a mapping is the memory itself, a faulty host can write through it for ever after. */
    mapping->access.root->exposed = true;
    pthread_mutex_lock(&lock);
    LL_PREPEND(mapping->access.root->use.mappings, mapping);
    pthread_mutex_unlock(&lock);
}

void races_unmapping(struct command *command, struct memory *memory, const void *pointer)
{
    struct mapping *mapping = nullptr;
    if (!memory)
        return;
    pthread_mutex_lock(&lock);
    LL_SEARCH_SCALAR(memory->root->use.mappings, mapping, pointer, pointer);
    if (mapping)
        LL_DELETE(memory->root->use.mappings, mapping);
    pthread_mutex_unlock(&lock);
    if (mapping) {
        struct access access = mapping->access;
        command->flags = mapping->flags;
        command_access(command, object_hold(access.root), access.offset, access.size,
                       access.effect ? EFFECT_WRITES : EFFECT_READS);
        if (command->access_count)
            command->accesses->strided = access.strided;
    }
    free(mapping);
    object_drop(memory);
}

void races_forget(struct memory *memory)
{
    struct mapping *mapping = nullptr, *following = nullptr;
    LL_FOREACH_SAFE(memory->use.mappings, mapping, following)
    {
        free(mapping);
    }
}

static void claim(const struct launch *launch, struct region *region)
{
    struct memory_use *use = &region->root->use;
    if (!use->pending_launches++)
        use->lane = launch->span.lane;
    else if (use->lane.id != launch->span.lane.id)
        use->lane.id = 0;
    if (region->root->kind == CAP__REGION__KIND__SVM && region->root->flags & CL_MEM_SVM_ATOMICS)
        disturb(region, DISTURBED_BY_HOST);
}

/* Launches that a reached region links are marked when the later of the two claims it. */
static void meet_running_launches(const struct launch *launch, struct region *region)
{
    for (struct launch *other = running; other; other = other->next)
        for (size_t i = 0; other != launch && i < other->region_count; i++)
            if (region_overlaps(&other->regions[i], region->root, region->shape.offset, region->shape.size)) {
                disturb(&other->regions[i], DISTURBED_BY_LAUNCH);
                disturb(region, DISTURBED_BY_LAUNCH);
            }
}

void races_launch_enqueued(struct launch *launch)
{
    pthread_mutex_lock(&lock);
    for (struct region *region = launch->regions; region < launch->regions + launch->region_count; region++) {
        claim(launch, region);
        for (const struct mapping *mapping = region->root->use.mappings; mapping; mapping = mapping->next)
            if (mapping->access.effect &&
                region_overlaps(region, region->root, mapping->access.offset, mapping->access.size))
                disturb(region, DISTURBED_BY_MAPPING);
    }
    launch->claims = true;
    pthread_mutex_unlock(&lock);
}

void races_launch_started(struct launch *launch)
{
    pthread_mutex_lock(&lock);
    struct pending_write *ended = poll_all();
    for (size_t i = 0; i < launch->region_count; i++)
        meet_running_launches(launch, &launch->regions[i]);
    launch->start_count = ++launches_started;
    DL_APPEND(running, launch);
    unlock_and_free(ended);
}

bool races_add_region(struct launch *launch, struct region region)
{
    pthread_mutex_lock(&lock);
    bool added = ARRAY_ADD(launch->regions, launch->region_count, region);
    if (added) {
        claim(launch, &launch->regions[launch->region_count - 1]);
        meet_running_launches(launch, &launch->regions[launch->region_count - 1]);
    }
    pthread_mutex_unlock(&lock);
    return added;
}

static void stop_running(struct launch *launch)
{
    if (launch->prev)
        DL_DELETE(running, launch);
    launch->prev = nullptr;
}

void races_launch_ended(struct launch *launch)
{
    pthread_mutex_lock(&lock);
    struct pending_write *ended = poll_all();
    stop_running(launch);
    unlock_and_free(ended);
}

void races_launch_retired(struct launch *launch)
{
    pthread_mutex_lock(&lock);
    stop_running(launch);
    for (size_t i = 0; launch->claims && i < launch->region_count; i++)
        launch->regions[i].root->use.pending_launches--;
    launch->claims = false;
    pthread_cond_broadcast(&launch_retired);
    pthread_mutex_unlock(&lock);
}

/* Any kernel may write outside its own memory, so a snapshot stays true only until the next one starts. */
struct stamp races_stamp(const struct launch *launch, size_t region, bool inputs)
{
    struct stamp stamp = {};
    pthread_mutex_lock(&lock);
    const struct region *place = &launch->regions[region];
    if (!blind && !place->root->exposed && running == launch && !launch->next &&
        (!inputs || launch->start_count == launches_started))
        stamp = (struct stamp){place->shape.offset, launches_started - inputs, place->root->use.writes};
    pthread_mutex_unlock(&lock);
    return stamp;
}

void races_await_launches(struct memory *root)
{
    pthread_mutex_lock(&lock);
    while (root->use.pending_launches)
        pthread_cond_wait(&launch_retired, &lock);
    pthread_mutex_unlock(&lock);
}
