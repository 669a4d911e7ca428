/* What every hook needs: its prototype, the way down to the driver, and the guard against re-entry.
 *
 * A hook gives the driver the program's own arguments and returns the driver's own answer. It may be
 * called on any thread, and reads through a pointer only once the driver has accepted it or it is
 * known not to be null. */
#ifndef INTERPOSE_HOOKS_H
#define INTERPOSE_HOOKS_H

#include "base/opencl.h"

#include <errno.h>

/* The loader's functions, or the next layer's. */
extern cl_icd_dispatch next;

/* Set while this thread runs clcap's code, so that a driver that calls its own public entry points, or a
 * second route into the library, passes straight through. Cleared around the program's callbacks. */
extern thread_local bool inside_hook;

/* Runs a statement as a hook, unless one is running; errno is as the program left it afterwards. */
#define GUARDED(hooked, passed)    \
    do {                           \
        if (inside_hook) {         \
            passed;                \
            break;                 \
        }                          \
        int errno_before_ = errno; \
        inside_hook = true;        \
        hooked;                    \
        inside_hook = false;       \
        errno = errno_before_;     \
    } while (0)

/* Runs a statement with the guard as given, in a callback that may come on any thread. */
#define WITH_GUARD(value, statement)      \
    do {                                  \
        bool guard_before_ = inside_hook; \
        inside_hook = (value);            \
        statement;                        \
        inside_hook = guard_before_;      \
    } while (0)

typedef void (*context_error_callback)(const char *, const void *, size_t, void *);
typedef void (*context_callback)(cl_context, void *);
typedef void (*memory_callback)(cl_mem, void *);
typedef void (*program_callback)(cl_program, void *);
typedef void (*event_callback)(cl_event, cl_int, void *);
typedef void (*svm_free_callback)(cl_command_queue, cl_uint, void *[], void *);
typedef void (*native_kernel)(void *);

#define PASSED(...)
#define HOOKED(version, result, name, ...) result hook_##name(__VA_ARGS__);
#include "base/entry_points.inc"
#undef PASSED
#undef HOOKED
void hook_clSVMFree(cl_context context, void *pointer);

/* From a list of types, PARAMETERS makes `int a2, char a1` and ARGUMENTS makes `a2, a1`. */
#define PARAMETERS(...) EACH(PARAMETER_, __VA_ARGS__)
#define ARGUMENTS(...) EACH(ARGUMENT_, __VA_ARGS__)
// clang-format off
#define PARAMETER_(type, name) type name
#define ARGUMENT_(type, name) name
#define EACH(m, ...) PICK_(__VA_ARGS__, E17, E16, E15, E14, E13, E12, E11, E10, E9, E8, E7, E6, E5, E4, E3, E2, E1, )(m, __VA_ARGS__)
#define PICK_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, picked, ...) picked
#define E1(m, type) m(type, a1)
#define E2(m, type, ...) m(type, a2), E1(m, __VA_ARGS__)
#define E3(m, type, ...) m(type, a3), E2(m, __VA_ARGS__)
#define E4(m, type, ...) m(type, a4), E3(m, __VA_ARGS__)
#define E5(m, type, ...) m(type, a5), E4(m, __VA_ARGS__)
#define E6(m, type, ...) m(type, a6), E5(m, __VA_ARGS__)
#define E7(m, type, ...) m(type, a7), E6(m, __VA_ARGS__)
#define E8(m, type, ...) m(type, a8), E7(m, __VA_ARGS__)
#define E9(m, type, ...) m(type, a9), E8(m, __VA_ARGS__)
#define E10(m, type, ...) m(type, a10), E9(m, __VA_ARGS__)
#define E11(m, type, ...) m(type, a11), E10(m, __VA_ARGS__)
#define E12(m, type, ...) m(type, a12), E11(m, __VA_ARGS__)
#define E13(m, type, ...) m(type, a13), E12(m, __VA_ARGS__)
#define E14(m, type, ...) m(type, a14), E13(m, __VA_ARGS__)
#define E15(m, type, ...) m(type, a15), E14(m, __VA_ARGS__)
#define E16(m, type, ...) m(type, a16), E15(m, __VA_ARGS__)
#define E17(m, type, ...) m(type, a17), E16(m, __VA_ARGS__)
// clang-format on

#endif
