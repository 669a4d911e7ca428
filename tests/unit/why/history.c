#include "why/history.h"
#include "format/array.h"
#include "tests/unit/unit.h"

#define LAUNCH(number, on, ...) {.sequence = number, .call = number, .queue = on, __VA_ARGS__}
#define STEP(number, kind, ...) {.sequence = number, .type = CAP__COMMAND__TYPE__##kind, __VA_ARGS__}
#define AFTER(number) .waits = (uint64_t[]){number}, .wait_count = 1
#define ORDERED(first, second, ...) \
    is_ordered((struct step[]){__VA_ARGS__}, COUNT(((struct step[]){__VA_ARGS__})), first, second)

static bool is_ordered(struct step *steps, size_t count, uint64_t first, uint64_t second)
{
    struct history history = {.steps = steps, .step_count = count};
    history_order(&history);
    bool ordered = step_precedes(history_find(&history, first), history_find(&history, second));
    for (size_t i = 0; i < count; i++)
        free(steps[i].clock.ticks);
    return ordered;
}

TEST(queues_and_events_order_steps)
{
    CU_ASSERT(ORDERED(1, 2, LAUNCH(1, 1), LAUNCH(2, 1)));
    CU_ASSERT_FALSE(ORDERED(1, 2, LAUNCH(1, 1), LAUNCH(2, 2)));
    CU_ASSERT(ORDERED(1, 4, LAUNCH(1, 1), LAUNCH(2, 1), LAUNCH(3, 2, AFTER(2)), LAUNCH(4, 2)));
    CU_ASSERT_FALSE(ORDERED(2, 3, LAUNCH(1, 1), LAUNCH(2, 1), LAUNCH(3, 2, AFTER(1))));
}

TEST(the_host_orders_what_it_waited_for)
{
    CU_ASSERT(ORDERED(1, 3, LAUNCH(1, 1), STEP(2, FINISH, .queue = 1), LAUNCH(3, 2)));
    CU_ASSERT_FALSE(ORDERED(1, 3, LAUNCH(1, 1), STEP(2, FINISH, .queue = 2), LAUNCH(3, 2)));
    CU_ASSERT(ORDERED(1, 3, LAUNCH(1, 1), STEP(2, WAIT, AFTER(1)), LAUNCH(3, 2)));
    CU_ASSERT(ORDERED(1, 3, LAUNCH(1, 1), STEP(2, READ, .queue = 1, .blocking = true), LAUNCH(3, 2)));
}

TEST(out_of_order_queues_need_barriers)
{
#define LOOSE .out_of_order = true
    CU_ASSERT_FALSE(ORDERED(1, 2, LAUNCH(1, 1, LOOSE), LAUNCH(2, 1, LOOSE)));
    CU_ASSERT(ORDERED(1, 3, LAUNCH(1, 1, LOOSE), STEP(2, BARRIER, .queue = 1, LOOSE), LAUNCH(3, 1, LOOSE)));
    CU_ASSERT_FALSE(
        ORDERED(1, 3, LAUNCH(1, 1, LOOSE), STEP(2, MARKER, .queue = 1, LOOSE), LAUNCH(3, 1, LOOSE)));
}

TEST(what_the_record_cannot_tell_counts_as_ordered)
{
    CU_ASSERT(ORDERED(1, 3, LAUNCH(1, 1), STEP(2, LEFT_OUT, .after_gap = true), LAUNCH(3, 2)));
    CU_ASSERT(ORDERED(1, 2, LAUNCH(1, 1), LAUNCH(2, 2, AFTER(0))));
    CU_ASSERT(ORDERED(3, 2, STEP(1, USER_EVENT), LAUNCH(2, 1, AFTER(1)), LAUNCH(3, 2),
                      STEP(4, SET_USER_EVENT, AFTER(1))));
    CU_ASSERT_FALSE(ORDERED(4, 2, STEP(1, USER_EVENT), LAUNCH(2, 1, AFTER(1)),
                            STEP(3, SET_USER_EVENT, AFTER(1)), LAUNCH(4, 2)));
}
