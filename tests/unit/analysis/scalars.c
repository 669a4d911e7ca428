#include "analysis/scalars.h"
#include "tests/unit/unit.h"

#include <math.h>
#include <stdlib.h>

TEST(every_half_reads_back_from_its_text)
{
    unsigned wrong = 0;
    for (uint64_t bits = 0; bits <= UINT16_MAX; bits++) {
        struct value value = {TYPE__SCALAR__HALF, bits};
        wrong += !isnan(value_real(value)) &&
                 value_from_real(value.scalar, strtod(value_text(value, false).text, nullptr)).bits != bits;
    }
    CU_ASSERT_EQUAL(wrong, 0);
}

TEST(distances_cross_zero_and_do_not_overflow)
{
    CU_ASSERT_EQUAL(value_distance((struct value){TYPE__SCALAR__FLOAT, 0x80000001},
                                   (struct value){TYPE__SCALAR__FLOAT, 2}),
                    3);
    CU_ASSERT_EQUAL(
        value_distance((struct value){TYPE__SCALAR__CHAR, 0x80}, (struct value){TYPE__SCALAR__CHAR, 0x7f}),
        255);
    CU_ASSERT_EQUAL(value_distance((struct value){TYPE__SCALAR__LONG, INT64_MAX},
                                   (struct value){TYPE__SCALAR__LONG, UINT64_C(1) << 63}),
                    UINT64_MAX);
}
