#include "analysis/align.h"
#include "tests/unit/unit.h"

#include "base/must.h"

static constexpr size_t UNPAIRED = SIZE_MAX;

struct arrays {
    const struct likeness *unread[2];
    size_t taken[2], *partners;
};

static struct likeness read_item(void *context, int side)
{
    return *((struct arrays *)context)->unread[side]++;
}

static bool take_items(void *context, bool first, bool second)
{
    struct arrays *arrays = context;
    if (first)
        arrays->partners[arrays->taken[0]++] = second ? arrays->taken[1] : UNPAIRED;
    arrays->taken[1] += second;
    return true;
}

/* For each item of `a`, its partner's index in `b`. */
static size_t *align_arrays(const struct likeness *a, size_t a_count, const struct likeness *b,
                            size_t b_count)
{
    struct arrays arrays = {{a, b}, {0, 0}, NEW_ARRAY(size_t, a_count)};
    align_sequences(&(struct sequences){{a_count, b_count}, read_item, take_items, &arrays});
    CU_ASSERT(arrays.taken[0] == a_count && arrays.taken[1] == b_count);
    return arrays.partners;
}

/* One kernel launched again and again, so that only the inputs tell the calls apart. */
TEST(extra_calls_of_any_length_are_passed_over)
{
    enum { CALLS = 12000, GAP_AT = 7000 };
    static struct likeness a[CALLS], b[2 * CALLS];
    static const size_t gaps[] = {1, 100, 300, 1500};
    for (const size_t *gap = gaps; gap < gaps + COUNT(gaps); gap++) {
        for (size_t i = 0; i < CALLS + *gap; i++)
            b[i] = (struct likeness){{1, 1, i}};
        for (size_t i = 0; i < CALLS; i++)
            a[i] = b[i < GAP_AT ? i : i + *gap];
        size_t *partners = align_arrays(a, CALLS, b, CALLS + *gap), wrong = 0;
        for (size_t i = 0; i < CALLS; i++)
            wrong += partners[i] != a[i].levels[2];
        CU_ASSERT_EQUAL(wrong, 0);
        free(partners);
    }
}

TEST(calls_whose_inputs_differ_pair_by_kernel)
{
    const struct likeness a[] = {{{1, 1, 1}}, {{2, 2, 2}}, {{3, 3, 3}}},
                          b[] = {{{1, 1, 7}}, {{4, 4, 8}}, {{3, 9, 9}}};
    size_t *partners = align_arrays(a, COUNT(a), b, COUNT(b));
    CU_ASSERT(partners[0] == 0 && partners[1] == UNPAIRED && partners[2] == 2);
    free(partners);
}
