/* Preloaded: makes clcap's library, and nothing else in the process, run out of something.
 * SCARCE=memory fails its allocations from number SCARCE_AFTER on; SCARCE=disk fills the disk at that many
 * bytes. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *libc_realloc(void *old, size_t size) __asm__("__libc_realloc");

static const char *scarce = "";
static long allowance;

[[gnu::constructor]]
static void start(void)
{
    const char *what = getenv("SCARCE"), *after = getenv("SCARCE_AFTER");
    scarce = what ? what : "";
    allowance = after ? atol(after) : 0;
}

static int is_scarce(const char *what, void *caller)
{
    struct dl_find_object found;
    return !strcmp(scarce, what) && !_dl_find_object(caller, &found) &&
           strstr(found.dlfo_link_map->l_name, "libclcap");
}

static int exhausted(void *caller)
{
    static atomic_long allocations;
    return is_scarce("memory", caller) && allocations++ >= allowance && (errno = ENOMEM);
}

void *malloc(size_t size)
{
    return exhausted(__builtin_return_address(0)) ? nullptr : libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return exhausted(__builtin_return_address(0)) ? nullptr : libc_calloc(nmemb, size);
}

void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
    return exhausted(__builtin_return_address(0)) ? nullptr : libc_realloc(ptr, nmemb * size);
}

/* As a disk does, it takes what fits before it refuses. */
ssize_t pwritev(int fd, const struct iovec *iovec, int count, off_t offset)
{
    while (count > 1 && !iovec->iov_len)
        iovec++, count--;
    size_t length = iovec->iov_len;
    if (is_scarce("disk", __builtin_return_address(0)) && offset + (long)length > allowance) {
        errno = ENOSPC;
        if (offset >= allowance)
            return -1;
        length = allowance - offset;
    }
    return pwrite(fd, iovec->iov_base, length, offset);
}
