/* Prints the rate, in GB/s of one side, at which one core compares arrays of floats that are in memory and
 * differ everywhere. bench/compare.py runs it. */
#include "analysis/tally.h"

#include "base/must.h"

#include <math.h>
#include <time.h>

enum { VALUES = 16 << 20, ROUNDS = 5 };

static void measure(const char *title, const char *name, struct tolerance tolerance, const float *expected,
                    const float *actual)
{
    const Type__Type *type = type_builtin(name);
    double best = INFINITY, size = VALUES * sizeof(float);
    for (int round = 0; round < ROUNDS; round++) {
        struct tally tally = {};
        clock_t start = clock();
        tally_elements(&tally, type, &tolerance, expected, actual, 0, VALUES * sizeof(float) / type->size);
        best = fmin(best, (double)(clock() - start) / CLOCKS_PER_SEC);
    }
    printf("in memory, %-8s %-22s %5.2f GB/s a core\n", name, title, size / best / 1e9);
}

int main(void)
{
    static float expected[VALUES], actual[VALUES];
    for (size_t i = 0; i < VALUES; i++) {
        expected[i] = (float)(int32_t)hash_seeded(&i, sizeof i, 0);
        actual[i] = expected[i] * 1.000001F;
    }
    measure("random", "float", (struct tolerance){}, expected, actual);
    measure("random, with --rel", "float", (struct tolerance){.given = true, .relative = 1e-6}, expected,
            actual);
    measure("random", "float3", (struct tolerance){}, expected, actual);
    measure("random", "float4", (struct tolerance){}, expected, actual);
    for (size_t i = 0; i < VALUES; i++)
        actual[i] = (expected[i] = (float)i + 1) * 1.5F;
    measure("ever larger errors", "float", (struct tolerance){}, expected, actual);
    return 0;
}
