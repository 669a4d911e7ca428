/* Prints the rate, in GB/s of one side, at which one core compares arrays of values that are in memory and
 * differ everywhere. bench/compare.py runs it. */
#include "analysis/strips.h"

#include "base/must.h"

#include <math.h>
#include <time.h>

enum { VALUES = 16 << 20, ROUNDS = 5 };

static void measure(const char *title, const Type__Type *type, struct tolerance tolerance,
                    const void *expected, const void *actual)
{
    double best = INFINITY, size = VALUES * sizeof(float);
    for (int round = 0; round < ROUNDS; round++) {
        struct tally tally = {};
        clock_t start = clock();
        strips_tally(&tally, type, &tolerance, expected, actual, 0, VALUES * sizeof(float) / type->size);
        best = fmin(best, (double)(clock() - start) / CLOCKS_PER_SEC);
    }
    printf("in memory, %-8s %-22s %5.2f GB/s a core\n", type->name, title, size / best / 1e9);
}

/* struct { float3 position, velocity; float mass, charge; int id; } */
static const Type__Type *particle(void)
{
    static Type__Field fields[] = {{.offset = 0, .scalar = TYPE__SCALAR__FLOAT, .count = 3},
                                   {.offset = 16, .scalar = TYPE__SCALAR__FLOAT, .count = 3},
                                   {.offset = 32, .scalar = TYPE__SCALAR__FLOAT, .count = 1},
                                   {.offset = 36, .scalar = TYPE__SCALAR__FLOAT, .count = 1},
                                   {.offset = 40, .scalar = TYPE__SCALAR__INT, .count = 1}};
    static Type__Field *listed[] = {fields, fields + 1, fields + 2, fields + 3, fields + 4};
    static const Type__Type type = {
        .name = "struct", .size = 48, .n_fields = COUNT(listed), .fields = listed};
    return &type;
}

int main(void)
{
    static float expected[VALUES], actual[VALUES];
    const Type__Type *single = type_builtin("float");
    const struct tolerance exact = {};
    for (size_t i = 0; i < VALUES; i++) {
        expected[i] = (float)(int32_t)hash_seeded(&i, sizeof i, 0);
        actual[i] = expected[i] * 1.000001F;
    }
    measure("random", single, exact, expected, actual);
    measure("random, with --rel", single, (struct tolerance){.given = true, .relative = 1e-6}, expected,
            actual);
    measure("random", type_builtin("float3"), exact, expected, actual);
    measure("random", type_builtin("float4"), exact, expected, actual);
    measure("random", type_builtin("double"), exact, expected, actual);
    measure("random", type_builtin("int"), exact, expected, actual);
    for (size_t i = 10; i < VALUES; i += 12)
        actual[i] = expected[i];
    measure("random, but for an int", particle(), exact, expected, actual);
    for (size_t i = 0; i < VALUES; i += 100)
        actual[i] = NAN;
    measure("a NaN in each hundred", single, exact, expected, actual);
    for (size_t i = 0; i < VALUES; i++)
        actual[i] = NAN;
    measure("all NaN", single, exact, expected, actual);
    for (size_t i = 0; i < VALUES; i++)
        actual[i] = (expected[i] = (float)i + 1) * 1.5F;
    measure("ever larger errors", single, exact, expected, actual);
    /* Two finite halves in each word, a step apart. */
    for (size_t i = 0; i < VALUES; i++) {
        uint32_t halves = hash_seeded(&i, sizeof i, 0) & 0xbfffbfff;
        memcpy(&expected[i], &halves, sizeof halves);
        memcpy(&actual[i], &(uint32_t){halves ^ 0x10001}, sizeof halves);
    }
    measure("random", type_builtin("half"), exact, expected, actual);
    return 0;
}
