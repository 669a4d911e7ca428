/* Extension functions are the vendor's own and bypass the loader, so the program is given hooks in their
 * place, which find the vendor's function again by platform. */
#ifndef INTERPOSE_EXTENSIONS_H
#define INTERPOSE_EXTENSIONS_H

#include "interpose/queues.h"

struct extension_hook {
    const char *name; /* null ends a table */
    void *function;
};

/* A platform's own function; null if it has none. `name` is a string literal. */
void *extension_real(cl_platform_id platform, const char *name);

#define REAL(platform, name) ((name##_fn)extension_real(platform, #name))

/* Defines `name`_hook, which runs `implementation` as a hook. Drivers never call their own this way. */
#define EXTENSION_HOOK(result, name, implementation, ...)                  \
    static result name##_hook(PARAMETERS(__VA_ARGS__))                     \
    {                                                                      \
        result answer;                                                     \
        int errno_before = errno;                                          \
        WITH_GUARD(true, answer = implementation(ARGUMENTS(__VA_ARGS__))); \
        errno = errno_before;                                              \
        return answer;                                                     \
    }

cl_platform_id platform_of_queue(cl_command_queue handle);
cl_platform_id platform_of_kernel(cl_kernel handle);

extern const struct extension_hook USM_HOOKS[];

/* The hook for a function of cl_khr_command_buffer as the platform has it, or null. */
void *command_buffer_hook(cl_platform_id platform, const char *name);

void *extension_look_up(const struct extension_hook *table, const char *name);

#endif
