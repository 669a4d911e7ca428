/* Why something failed, in words for the user. The caller owns the storage. */
#ifndef FORMAT_FAILURE_H
#define FORMAT_FAILURE_H

struct failure {
    char text[512];
};

/* The arguments may include why->text itself, to put words around a deeper failure. */
[[gnu::format(printf, 2, 3)]]
void failure_set(struct failure *why, const char *format, ...);

/* Sets the failure and is false, for `return FAIL(why, ...)`. */
#define FAIL(...) (failure_set(__VA_ARGS__), false)
#define FAIL_MEMORY(why) FAIL(why, "out of memory")

#endif
