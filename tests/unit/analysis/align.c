#include "analysis/align.h"
#include "tests/unit/unit.h"

#include "base/must.h"

/* One kernel launched again and again, so that only the inputs tell the calls apart. */
TEST(extra_calls_of_any_length_are_passed_over)
{
    enum { CALLS = 3000, GAP_AT = 700 };
    static struct likeness a[CALLS], b[2 * CALLS];
    static const size_t gaps[] = {1, 100, 300, 1500};
    for (const size_t *gap = gaps; gap < gaps + COUNT(gaps); gap++) {
        for (size_t i = 0; i < CALLS + *gap; i++)
            b[i] = (struct likeness){{1, 1, i}};
        for (size_t i = 0; i < CALLS; i++)
            a[i] = b[i < GAP_AT ? i : i + *gap];
        size_t *partners = align_sequences(a, CALLS, b, CALLS + *gap), wrong = 0;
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
    size_t *partners = align_sequences(a, COUNT(a), b, COUNT(b));
    CU_ASSERT(partners[0] == 0 && partners[1] == UNPAIRED && partners[2] == 2);
    free(partners);
}
