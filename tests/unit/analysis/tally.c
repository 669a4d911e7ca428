#include "analysis/tally.h"
#include "tests/unit/unit.h"

#include "base/must.h"

#include <math.h>

enum { VALUES = 16 * 1000 };

static uint64_t draw(void)
{
    static uint64_t count;
    count++;
    return hash_seeded(&count, sizeof count, 0);
}

static bool same_mismatch(const struct mismatch *a, const struct mismatch *b)
{
    return a->field == b->field && a->element == b->element && a->index == b->index &&
           a->expected.bits == b->expected.bits && a->actual.bits == b->actual.bits;
}

static void assert_same(const struct tally *a, const struct tally *b)
{
    CU_ASSERT(a->elements == b->elements && a->values == b->values && a->tolerated == b->tolerated);
    CU_ASSERT(a->new_nans == b->new_nans && a->new_infinities == b->new_infinities);
    CU_ASSERT(a->nan_payloads == b->nan_payloads && a->zero_signs == b->zero_signs);
    CU_ASSERT(a->most_ulp == b->most_ulp && a->gross == b->gross);
    CU_ASSERT(same_mismatch(&a->first, &b->first));
    CU_ASSERT(same_mismatch(&a->worst, &b->worst));
    CU_ASSERT(same_mismatch(&a->first_new_special, &b->first_new_special));
    CU_ASSERT_EQUAL(a->scales->exponent_sum, b->scales->exponent_sum);
    CU_ASSERT_EQUAL(a->scales->exponent_count, b->scales->exponent_count);
    /* The wide loop subtracts in the values' own precision. */
    CU_ASSERT(a->scales->far_error == b->scales->far_error ||
              fabs(a->scales->far_error / b->scales->far_error - 1) < 1e-7);
}

enum recipe { NEAR, UNRELATED, GROWING, CONSTANT, RARE, WITH_ODD_VALUES, ANY_BITS, RECIPES };

static void make_pair(Type__Scalar scalar, enum recipe recipe, size_t place, uint64_t *bits)
{
    static const double odd[] = {NAN,    INFINITY, -INFINITY, 0.0,     -0.0,    1e-40,
                                 1e-310, 3e38,     -3e38,     1.7e308, -1.7e308};
    double x = (double)(int32_t)draw() / 1e4, y = recipe == UNRELATED ? (double)(int32_t)draw() / 1e4 : x;
    if (recipe == GROWING)
        y = (x = (double)place) * 1.001;
    if (recipe == CONSTANT)
        x = 0.1, y = 5000.3;
    if (recipe == WITH_ODD_VALUES && draw() % 500 == 0)
        x = draw() % 4 ? odd[draw() % COUNT(odd)] : x, y = draw() % 4 ? odd[draw() % COUNT(odd)] : y;
    bits[0] = recipe == ANY_BITS ? draw() : value_from_real(scalar, x).bits;
    bits[1] = recipe == ANY_BITS ? draw() : value_from_real(scalar, y).bits;
    if (recipe == NEAR || (recipe == WITH_ODD_VALUES && draw() % 2) || (recipe == RARE && draw() % 900 == 0))
        bits[1] += draw() % 100;
}

static void compare_both_ways(const Type__Type *type, const char *expected, const char *actual)
{
    static const struct tolerance tolerances[] = {{},
                                                  {true, 0, 0, 0},
                                                  {true, 30, 0, 0},
                                                  {true, 0, 0.3, 0},
                                                  {true, 0, 0, 2e-6},
                                                  {true, UINT64_MAX, 0, 0}};
    uint64_t count = VALUES * scalar_size(type->fields[0]->scalar) / type->size, half = count / 2 + 1;
    for (const struct tolerance *tolerance = tolerances; tolerance < tolerances + COUNT(tolerances);
         tolerance++) {
        struct tally slow = {}, quick = {}, later = {};
        tally_slowly(&slow, type, tolerance, expected, actual, 0, count);
        tally_elements(&quick, type, tolerance, expected, actual, 0, half);
        tally_elements(&later, type, tolerance, expected + half * type->size, actual + half * type->size,
                       half, count - half);
        tally_merge(&quick, &later);
        assert_same(&slow, &quick);
        CU_ASSERT(tolerance->given || slow.values);
    }
}

TEST(the_wide_loops_agree_with_the_slow_one)
{
    static const char *const names[] = {"float",  "float2",  "float3", "float16",
                                        "double", "double3", "double4"};
    static char sides[2][VALUES * sizeof(double)];
    for (size_t n = 0; n < COUNT(names); n++)
        for (enum recipe recipe = 0; recipe < RECIPES; recipe++) {
            const Type__Type *type = type_builtin(names[n]);
            size_t size = scalar_size(type->fields[0]->scalar);
            for (size_t i = 0; i < VALUES; i++) {
                uint64_t bits[2];
                make_pair(type->fields[0]->scalar, recipe, i, bits);
                memcpy(sides[0] + i * size, &bits[0], size);
                memcpy(sides[1] + i * size, &bits[1], size);
            }
            compare_both_ways(type, sides[0], sides[1]);
        }
}

TEST(every_single_bit_is_seen)
{
    static const char *const names[] = {"byte", "short", "ulong", "half", "float", "float4", "double"};
    static uint8_t expected[2048], actual[2048];
    for (size_t n = 0; n < COUNT(names); n++)
        for (size_t bit = 0, missed = 0; bit < 8 * sizeof actual; bit += 7) {
            const Type__Type *type = type_builtin(names[n]);
            struct tally tally = {};
            actual[bit / 8] = 1 << bit % 8;
            tally_elements(&tally, type, &(struct tolerance){}, expected, actual, 0,
                           sizeof actual / type->size);
            actual[bit / 8] = 0;
            missed += tally.values != 1 || tally.first.element != bit / 8 / type->size;
            if (bit + 7 >= 8 * sizeof actual)
                CU_ASSERT_EQUAL(missed, 0);
        }
}

static bool is_rounding(const float *expected, const float *actual)
{
    struct tally tally = {};
    tally_elements(&tally, type_builtin("float"), &(struct tolerance){}, expected, actual, 0, 3);
    return tally_is_rounding(&tally);
}

TEST(rounding_is_judged_beside_the_size_of_the_values)
{
    const float expected[] = {1000, 2000, 0};
    CU_ASSERT(is_rounding(expected, (float[]){1000.0001F, 2000.0002F, 1e-4F}));
    CU_ASSERT(!is_rounding(expected, (float[]){1000.0001F, 2000.0002F, 0.1F}));
    CU_ASSERT(!is_rounding(expected, (float[]){1001, 2000, 0}));
    CU_ASSERT(!is_rounding(expected, (float[]){1000, 2000, NAN}));
}
