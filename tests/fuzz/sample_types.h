/* Types for the tests of values and .npy files. */
#ifndef TESTS_FUZZ_SAMPLE_TYPES_H
#define TESTS_FUZZ_SAMPLE_TYPES_H

#include "analysis/types.h"
#include "format/array.h"

/* struct { char tag; float3 at; short bias[2]; } */
static inline const Type__Type *body_type(void)
{
    static Type__Field tag = {.path = ".tag", .scalar = TYPE__SCALAR__CHAR, .count = 1},
                       at = {.path = ".at",
                             .offset = 16,
                             .scalar = TYPE__SCALAR__FLOAT,
                             .count = 3,
                             .form = TYPE__FIELD__FORM__VECTOR},
                       bias = {.path = ".bias",
                               .offset = 32,
                               .scalar = TYPE__SCALAR__SHORT,
                               .count = 2,
                               .form = TYPE__FIELD__FORM__ARRAY};
    static Type__Field *fields[] = {&tag, &at, &bias};
    static Type__Type type = {.name = "body", .size = 48, .n_fields = COUNT(fields), .fields = fields};
    return &type;
}

static inline const Type__Type *sample_type(uint8_t choice)
{
    static const char *const names[] = {"char", "uint",   "long",     "ulong",
                                        "half", "float3", "double16", "byte"};
    return choice % 16 < COUNT(names) ? type_builtin(names[choice % 16]) : body_type();
}

#endif
