/* Preloaded: makes a program do, at the worst moment, what real ones do.
 * UNRULY=arguments clears argv's ends. UNRULY=exit has a signal handler call exit(5) during the main
 * thread's third write to the capture. UNRULY=handler handles SIGURG from the capture's first write on,
 * and raises it at exit. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static volatile sig_atomic_t handled;

static bool chosen(const char *habit)
{
    const char *value = getenv("UNRULY");
    return value && !strcmp(value, habit);
}

static void on_signal(int number)
{
    if (number == SIGTERM)
        exit(5); // NOLINT(bugprone-signal-handler,cert-*): the habit under test
    handled = 1;
}

[[gnu::constructor]]
static void start(int count, char **arguments)
{
    if (count && chosen("arguments"))
        arguments[0] = arguments[count - 1] = nullptr;
}

[[gnu::destructor]]
static void end(void)
{
    if (chosen("handler") && !raise(SIGURG) && handled)
        puts("handled");
}

[[gnu::visibility("default")]]
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
ssize_t pwritev(int descriptor, const struct iovec *parts, int count, off_t offset)
{
    static int writes;
    bool counted = gettid() == getpid() && ++writes;
    if (counted && writes == 1 && chosen("handler"))
        signal(SIGURG, on_signal);
    if (counted && writes == 3 && chosen("exit")) {
        signal(SIGTERM, on_signal);
        raise(SIGTERM);
    }
    return ((typeof(pwritev) *)dlsym(RTLD_NEXT, "pwritev"))(descriptor, parts, count, offset);
}
