#include "analysis/scalars.h"

#include "base/opencl.h"

#include <CL/cl_half.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    size_t size;
} SCALARS[] = {{"char", 1},   {"uchar", 1}, {"short", 2},  {"ushort", 2}, {"int", 4},
               {"uint", 4},   {"long", 8},  {"ulong", 8},  {"half", 2},   {"float", 4},
               {"double", 8}, {"byte", 1},  {"pointer", 8}};

const char *scalar_name(Type__Scalar scalar)
{
    return SCALARS[scalar].name;
}

size_t scalar_size(Type__Scalar scalar)
{
    return SCALARS[scalar].size;
}

struct value value_load(Type__Scalar scalar, const void *bytes)
{
    struct value value = {scalar, 0};
    /* Constant sizes, so that each copy is one instruction. */
    switch (scalar_size(scalar)) {
    case 1:
        memcpy(&value.bits, bytes, 1);
        break;
    case 2:
        memcpy(&value.bits, bytes, 2);
        break;
    case 4:
        memcpy(&value.bits, bytes, 4);
        break;
    default:
        memcpy(&value.bits, bytes, 8);
    }
    return value;
}

static uint64_t sign_bit(Type__Scalar scalar)
{
    return UINT64_C(1) << (8 * scalar_size(scalar) - 1);
}

static int64_t as_signed(struct value value)
{
    return (int64_t)((value.bits ^ sign_bit(value.scalar)) - sign_bit(value.scalar));
}

double value_real(struct value value)
{
    float single = 0;
    double real = 0;
    switch (value.scalar) {
    case TYPE__SCALAR__HALF:
        /* The header shifts a sign into the top bit of an int, which C leaves undefined. */
        single = cl_half_to_float((cl_half)(value.bits & ~sign_bit(value.scalar)));
        return value.bits & sign_bit(value.scalar) ? -single : single;
    case TYPE__SCALAR__FLOAT:
        memcpy(&single, &value.bits, sizeof single);
        return single;
    case TYPE__SCALAR__DOUBLE:
        memcpy(&real, &value.bits, sizeof real);
        return real;
    default:
        return scalar_is_signed(value.scalar) ? (double)as_signed(value) : (double)value.bits;
    }
}

static size_t count_within(Type__Scalar scalar, const char *bytes, size_t count, size_t stride, double low,
                           double high)
{
    size_t done = 0;
    for (; done < count; done++) {
        double real = value_real(value_load(scalar, bytes + done * stride));
        if (!(real >= low && real <= high))
            break;
    }
    return done;
}

/* The commonest types get loops of their own. */
[[gnu::flatten]]
size_t values_within(Type__Scalar scalar, const char *bytes, size_t count, size_t stride, double low,
                     double high)
{
    switch (scalar) {
#define LOOP_FOR(name)         \
    case TYPE__SCALAR__##name: \
        return count_within(TYPE__SCALAR__##name, bytes, count, stride, low, high)
        LOOP_FOR(FLOAT);
        LOOP_FOR(DOUBLE);
        LOOP_FOR(INT);
        LOOP_FOR(UINT);
        LOOP_FOR(UCHAR);
    default:
        return count_within(scalar, bytes, count, stride, low, high);
    }
}

struct value value_from_real(Type__Scalar scalar, double real)
{
    float single = (float)real;
    if (scalar == TYPE__SCALAR__HALF)
        return (struct value){scalar, cl_half_from_double(real, CL_HALF_RTE)};
    return value_load(scalar, scalar == TYPE__SCALAR__FLOAT ? (const void *)&single : &real);
}

/* A place on an unsigned line that has the values in order. */
static uint64_t rank(struct value value)
{
    uint64_t sign = sign_bit(value.scalar);
    if (scalar_is_float(value.scalar))
        return value.bits & sign ? sign - (value.bits ^ sign) : sign + value.bits;
    return scalar_is_signed(value.scalar) ? value.bits ^ sign : value.bits;
}

uint64_t value_distance(struct value a, struct value b)
{
    uint64_t x = rank(a), y = rank(b);
    return x > y ? x - y : y - x;
}

static void format_real(struct value value, char *text, size_t size)
{
    double real = value_real(value);
    /* Fewer digits than these need no trying: %g drops the zeros that they would end in. */
    int digits = value.scalar == TYPE__SCALAR__DOUBLE  ? DBL_DIG
                 : value.scalar == TYPE__SCALAR__FLOAT ? FLT_DIG
                                                       : 3;
    if (value.scalar == TYPE__SCALAR__HALF && fabs(real) >= 1000)
        digits = 5;
    do
        snprintf(text, size, "%.*g", digits, real);
    while (digits++ < DBL_DECIMAL_DIG &&
           value_from_real(value.scalar, strtod(text, nullptr)).bits != value.bits);
}

struct value_text value_text(struct value value, bool exact)
{
    struct value_text out;
    if (value.scalar == TYPE__SCALAR__BYTE)
        snprintf(out.text, sizeof out.text, "0x%02" PRIx64, value.bits);
    else if (value.scalar == TYPE__SCALAR__ADDRESS)
        snprintf(out.text, sizeof out.text, "0x%" PRIx64, value.bits);
    else if (scalar_is_signed(value.scalar))
        snprintf(out.text, sizeof out.text, "%" PRId64, as_signed(value));
    else if (!scalar_is_float(value.scalar))
        snprintf(out.text, sizeof out.text, "%" PRIu64, value.bits);
    else if (isnan(value_real(value)))
        snprintf(out.text, sizeof out.text, exact ? "nan(0x%" PRIx64 ")" : "nan", value.bits);
    else
        format_real(value, out.text, sizeof out.text);
    return out;
}
