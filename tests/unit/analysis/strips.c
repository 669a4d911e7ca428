#include "analysis/strips.h"
#include "tests/unit/unit.h"

#include "base/must.h"

#include <math.h>

enum { BYTES = 1 << 16 };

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
    for (const struct scale *x = a->scales, *y = b->scales; x < a->scales + TALLY_SCALES; x++, y++) {
        CU_ASSERT(x->exponent_sum == y->exponent_sum && x->exponent_count == y->exponent_count);
        /* The wide loop subtracts in the values' own precision. */
        CU_ASSERT(x->far_error == y->far_error || fabs(x->far_error / y->far_error - 1) < 1e-7);
    }
}

static bool tally_one(struct tally *tally, struct scale *scale, const struct tolerance *tolerance,
                      const struct mismatch *pair)
{
    if (pair->expected.bits == pair->actual.bits)
        return false;
    if (scalar_is_float(pair->field->scalar))
        return tally_pairs(tally, scale, tolerance, pair, 1);
    tally->values++;
    tally->gross |= !pair->field->quantized || value_distance(pair->expected, pair->actual) > 1;
    tally_rank(tally, pair);
    return true;
}

/* One value at a time, in the order of memory. */
static struct tally tally_slowly(const Type__Type *type, const struct tolerance *tolerance,
                                 const char *expected, const char *actual)
{
    struct tally tally = {};
    struct mismatch first = {}, worst = {};
    for (uint64_t element = 0; element < BYTES / type->size; element++) {
        uint64_t before = tally.values;
        for (size_t f = 0; f < type->n_fields; f++)
            for (uint64_t i = 0; i < type->fields[f]->count; i++) {
                const Type__Field *field = type->fields[f];
                size_t at = element * type->size + field->offset + i * scalar_size(field->scalar);
                struct mismatch pair = {element, field, i, value_load(field->scalar, expected + at),
                                        value_load(field->scalar, actual + at)};
                if (!tally_one(&tally, &tally.scales[f % TALLY_SCALES], tolerance, &pair))
                    continue;
                first = first.field ? first : pair;
                worst = worst.field && mismatch_absolute(&worst) >= mismatch_absolute(&pair) ? worst : pair;
            }
        tally.elements += tally.values > before;
    }
    CU_ASSERT(same_mismatch(&first, &tally.first) && same_mismatch(&worst, &tally.worst));
    return tally;
}

enum recipe { NEAR, UNRELATED, GROWING, CONSTANT, RARE, RARE_STEPS, SOME_ODD, MOSTLY_ODD, ANY_BITS, RECIPES };

static uint64_t bits_of(Type__Scalar scalar, double real)
{
    return scalar_is_float(scalar) ? value_from_real(scalar, real).bits
           : fabs(real) < 1e18     ? (uint64_t)(int64_t)real
                                   : UINT64_C(1) << (8 * scalar_size(scalar) - 1);
}

static void make_pair(Type__Scalar scalar, enum recipe recipe, size_t place, uint64_t *bits)
{
    static const double odd[] = {NAN,   -NAN,   INFINITY, -INFINITY, 0.0,     -0.0,    1e-6,
                                 1e-40, 1e-310, 3e38,     -3e38,     1.7e308, -1.7e308};
    double x = (double)(int32_t)draw() / 1e5, y = recipe == UNRELATED ? (double)(int32_t)draw() / 1e5 : x;
    if (recipe == GROWING)
        y = (x = (double)place / 2) * 1.01;
    if (recipe == CONSTANT)
        x = 0.1, y = 5000.3;
    if (recipe == RARE_STEPS)
        x = 8, y = draw() % 100 ? 8 : 9;
    if (recipe == MOSTLY_ODD || (recipe == SOME_ODD && draw() % 500 == 0))
        x = draw() % 4 ? odd[draw() % COUNT(odd)] : x, y = draw() % 4 ? odd[draw() % COUNT(odd)] : y;
    bits[0] = recipe == ANY_BITS ? draw() : bits_of(scalar, x);
    bits[1] = recipe == ANY_BITS ? draw() : bits_of(scalar, y);
    if (recipe == NEAR || (recipe == SOME_ODD && draw() % 2) || (recipe == RARE && draw() % 900 == 0))
        bits[1] += draw() % 100;
}

/* Their padding differs too. */
static void fill_sides(const Type__Type *type, enum recipe recipe, char (*sides)[BYTES])
{
    memset(sides[0], 0x11, BYTES);
    memset(sides[1], 0xff, BYTES);
    for (size_t start = 0; start + type->size <= BYTES; start += type->size)
        for (Type__Field **field = type->fields; field < type->fields + type->n_fields; field++)
            for (size_t i = 0, size = scalar_size((*field)->scalar); i < (*field)->count; i++) {
                size_t at = start + (*field)->offset + i * size;
                uint64_t bits[2];
                make_pair((*field)->scalar, recipe, at, bits);
                memcpy(sides[0] + at, &bits[0], size);
                memcpy(sides[1] + at, &bits[1], size);
            }
}

static void compare_both_ways(const Type__Type *type)
{
    static const struct tolerance tolerances[] = {{},
                                                  {true, 0, 0, 0},
                                                  {true, 30, 0, 0},
                                                  {true, 0, 0.3, 0},
                                                  {true, 0, 1, 0},
                                                  {true, 0, 0, 2e-6},
                                                  {true, 0, 0, 0.01},
                                                  {true, UINT64_MAX, 0, 0}};
    static char sides[2][BYTES];
    uint64_t count = BYTES / type->size, half = count / 2 + 1;
    CU_ASSERT(type_valid(type));
    for (enum recipe recipe = 0; recipe < RECIPES; recipe++) {
        fill_sides(type, recipe, sides);
        for (size_t i = 0; i < COUNT(tolerances); i++) {
            struct tally slow = tally_slowly(type, &tolerances[i], sides[0], sides[1]), quick = {},
                         later = {};
            strips_tally(&quick, type, &tolerances[i], sides[0], sides[1], 0, half);
            strips_tally(&later, type, &tolerances[i], sides[0] + half * type->size,
                         sides[1] + half * type->size, half, count - half);
            tally_merge(&quick, &later);
            assert_same(&slow, &quick);
            CU_ASSERT(tolerances[i].given || slow.values);
        }
    }
}

TEST(the_wide_loops_agree_with_a_slow_one)
{
    static const char *const names[] = {"float", "float2", "float3", "float16", "double", "double3",
                                        "half",  "half3",  "char3",  "byte",    "short2", "ushort",
                                        "int",   "uint8",  "long",   "ulong2"};
    for (size_t n = 0; n < COUNT(names); n++)
        compare_both_ways(type_builtin(names[n]));
}

static void compare_struct(Type__Field *fields, size_t count, size_t size)
{
    Type__Field *listed[8];
    for (size_t i = 0; i < count; i++)
        listed[i] = &fields[i];
    compare_both_ways(&(Type__Type){.size = size, .n_fields = count, .fields = listed});
}

TEST(they_agree_on_structs_and_pixels)
{
#define FIELD(at, kind, ...) {.offset = (at), .scalar = TYPE__SCALAR__##kind, .count = __VA_ARGS__}
#define STRUCT(size, ...) \
    compare_struct((Type__Field[]){__VA_ARGS__}, COUNT(((Type__Field[]){__VA_ARGS__})), size)
    STRUCT(48, FIELD(0, FLOAT, 3), FIELD(16, FLOAT, 3), FIELD(32, FLOAT, 1), FIELD(36, INT, 1),
           FIELD(40, DOUBLE, 1));
    STRUCT(17, FIELD(1, FLOAT, 1), FIELD(5, CHAR, 1), FIELD(6, HALF, 5));
    STRUCT(9016, FIELD(0, SHORT, 1), FIELD(4, FLOAT, 2100), FIELD(8404, UCHAR, 601), FIELD(9008, DOUBLE, 1));
    STRUCT(4, FIELD(0, UCHAR, 4, .quantized = true));
}

TEST(every_half_is_read_as_the_header_reads_it)
{
    size_t wrong = 0;
    for (uint32_t bits = 1; bits <= UINT16_MAX; bits++) {
        struct tally tally = {};
        double real = fabs(value_real((struct value){TYPE__SCALAR__HALF, bits}));
        strips_tally(&tally, type_builtin("half"), &(struct tolerance){}, &bits, &(uint16_t){0}, 0, 1);
        bool far = isfinite(real) && (bits & INT16_MAX) > ROUNDING_ULP_OF_HALF;
        wrong += tally.values != 1 ||
                 tally.scales->far_error != (far ? real / rounding_step(TYPE__SCALAR__HALF) : 0);
    }
    CU_ASSERT_EQUAL(wrong, 0);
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
            strips_tally(&tally, type, &(struct tolerance){}, expected, actual, 0,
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
    strips_tally(&tally, type_builtin("float"), &(struct tolerance){}, expected, actual, 0, 3);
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
