/* Vector clocks for the steps of a history. The host has one clock for all its threads, since they can order
 * one another by means that a capture does not see. */
#include "why/history.h"

#include "base/must.h"
#include "format/table.h"

enum { MOST_CHAINS = 128 };

struct lane {
    uint64_t queue;
    struct clock all;     /* every command so far */
    struct clock barrier; /* what the next command waits for */
    UT_hash_handle hh;
};

struct ordering {
    struct history *history;
    struct clock host;
    struct lane *lanes;
    uint32_t lengths[MOST_CHAINS];
};

static void widen(struct clock *clock, size_t count)
{
    if (count <= clock->count)
        return;
    clock->ticks = must(reallocarray(clock->ticks, count, sizeof *clock->ticks));
    memset(clock->ticks + clock->count, 0, (count - clock->count) * sizeof *clock->ticks);
    clock->count = count;
}

static void extend_horizon(struct clock *clock, uint64_t horizon)
{
    if (horizon > clock->horizon)
        clock->horizon = horizon;
}

static void join(struct clock *clock, const struct clock *other)
{
    widen(clock, other->count);
    for (size_t i = 0; i < other->count; i++)
        if (other->ticks[i] > clock->ticks[i])
            clock->ticks[i] = other->ticks[i];
    extend_horizon(clock, other->horizon);
}

static struct lane *lane_of(struct ordering *ordering, uint64_t queue)
{
    struct lane *lane = nullptr;
    HASH_FIND(hh, ordering->lanes, &queue, sizeof queue, lane);
    if (!lane) {
        lane = NEW(struct lane);
        lane->queue = queue;
        HASH_ADD(hh, ordering->lanes, queue, sizeof queue, lane);
    }
    return lane;
}

/* What waits for a user event may follow anything that the host knew of when it set that event. */
static void join_waits(const struct history *history, const struct step *step, struct clock *clock)
{
    for (size_t i = 0; i < step->wait_count; i++) {
        const struct step *awaited = history_find(history, step->waits[i]);
        if (!awaited || awaited >= step)
            extend_horizon(clock, step->sequence);
        else if (step_is(awaited, CAP__COMMAND__TYPE__USER_EVENT))
            extend_horizon(clock, awaited->set_at);
        else
            join(clock, &awaited->clock);
    }
}

/* It extends the first chain whose last step it follows. With too many side by side, it claims no place. */
static void join_chain(struct ordering *ordering, struct step *step)
{
    struct clock *clock = &step->clock;
    uint32_t chain = 0;
    while (chain < MOST_CHAINS &&
           ordering->lengths[chain] != (chain < clock->count ? clock->ticks[chain] : 0))
        chain++;
    if (chain == MOST_CHAINS)
        return;
    widen(clock, chain + 1);
    step->chain = chain;
    step->tick = clock->ticks[chain] = ++ordering->lengths[chain];
}

static void order_on_queue(struct ordering *ordering, struct step *step)
{
    struct lane *lane = lane_of(ordering, step->queue);
    bool barrier = step_is(step, CAP__COMMAND__TYPE__BARRIER);
    if (step_is(step, CAP__COMMAND__TYPE__FINISH)) {
        join(&ordering->host, &lane->all);
        return;
    }
    join(&step->clock, &ordering->host);
    join(&step->clock, &lane->barrier);
    join_waits(ordering->history, step, &step->clock);
    if (!step->wait_count && (barrier || step_is(step, CAP__COMMAND__TYPE__MARKER)))
        join(&step->clock, &lane->all);
    join_chain(ordering, step);
    join(&lane->all, &step->clock);
    if (barrier || !step->out_of_order)
        join(&lane->barrier, &step->clock);
    if (step->blocking)
        join(&ordering->host, &step->clock);
}

static void find_settings(struct history *history)
{
    for (struct step *step = history->steps; step < history->steps + history->step_count; step++) {
        step->set_at = UINT64_MAX;
        struct step *event = step_is(step, CAP__COMMAND__TYPE__SET_USER_EVENT) && step->wait_count
                                 ? (struct step *)history_find(history, *step->waits)
                                 : nullptr;
        if (event)
            event->set_at = step->sequence;
    }
}

void history_order(struct history *history)
{
    struct ordering ordering = {.history = history};
    find_settings(history);
    for (struct step *step = history->steps; step < history->steps + history->step_count; step++) {
        if (step->after_gap || history->last_gap == UINT64_MAX) {
            history->last_gap = step->call ? step->sequence : UINT64_MAX;
            step->after_gap = true;
            extend_horizon(&ordering.host, step->sequence);
        }
        if (step->queue)
            order_on_queue(&ordering, step);
        else if (step_is(step, CAP__COMMAND__TYPE__WAIT))
            join_waits(history, step, &ordering.host);
    }
    for (struct lane *lane = ordering.lanes; lane; lane = lane->hh.next) {
        free(lane->all.ticks);
        free(lane->barrier.ticks);
    }
    TABLE_FREE(ordering.lanes);
    free(ordering.host.ticks);
}

bool step_precedes(const struct step *first, const struct step *second)
{
    if (!first->tick || !second->tick)
        return first->sequence < second->sequence;
    return first->sequence < second->clock.horizon ||
           (first->chain < second->clock.count && second->clock.ticks[first->chain] >= first->tick);
}
