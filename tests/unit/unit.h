/* TEST(name) { ... } defines a CUnit test; each file is a suite. */
#ifndef TESTS_UNIT_UNIT_H
#define TESTS_UNIT_UNIT_H

#include <CUnit/CUnit.h>

void unit_register(const char *file, const char *name, void (*test)(void));

#define TEST(name)                                         \
    static void name(void);                                \
    [[gnu::constructor]] static void register_##name(void) \
    {                                                      \
        unit_register(__FILE__, #name, name);              \
    }                                                      \
    static void name(void)

#endif
