#include "interpose/file.h"

#include "base/run.h"
#include "base/text.h"
#include "format/compact.h"
#include "format/reader.h"
#include "interpose/builds.h"
#include "interpose/recorder.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Out of the way of the numbers that the program expects to get. The lock tells others that it is in use. */
static int open_private(const char *path, int flags)
{
    enum { HIGH = 900 };
    int low = open(path, O_RDWR | O_CLOEXEC | flags, S_IRUSR | S_IWUSR);
    if (low < 0)
        return low;
    flock(low, LOCK_EX | LOCK_NB);
    int high = fcntl(low, F_DUPFD_CLOEXEC, HIGH);
    /* Under a low limit, at least keep clear of a closed standard stream that the program may write to. */
    if (high < 0)
        high = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (high >= 0)
        close(low);
    return high >= 0 ? high : low;
}

static int create_private(const char *path)
{
    return open_private(path, O_CREAT | O_EXCL);
}

static const char *own_path;

static int reopen(void)
{
    return open_private(own_path, 0);
}

/* --force replaces what an earlier recording left, but never another process's share of this one. */
static bool may_replace(const char *path, uint64_t run)
{
    struct stat status;
    if (!settings.force || lstat(path, &status) || !(S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)))
        return false;
    struct failure ignored;
    struct reader *reader = reader_open(path, &ignored);
    bool in_use = reader && (reader_condition(reader)->run == run ||
                             (flock(reader_descriptor(reader), LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK));
    reader_close(reader);
    return !in_use;
}

static int create_nearest(const char *wanted, uint64_t run, char **path)
{
    if (!(*path = run_ranked_name(wanted)))
        return -1;
    if (may_replace(*path, run))
        unlink(*path);
    int descriptor = create_private(*path);
    char *first = *path;
    for (unsigned attempt = 1; descriptor < 0 && errno == EEXIST; attempt++) {
        char tag[32];
        snprintf(tag, sizeof tag, attempt == 1 ? "%d" : "%d-%u", getpid(), attempt);
        if (*path != first)
            free(*path);
        if ((*path = run_tagged_name(first, tag)))
            descriptor = create_private(*path);
    }
    if (*path != first)
        free(first);
    return descriptor;
}

static int open_folder_of(const char *path)
{
    char *copy = strdup(path);
    int folder = copy ? open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    free(copy);
    return folder;
}

/* With --sync, the file's new name must survive a lock-up too. */
static void close_folder(int folder)
{
    if (folder >= 0 && settings.sync)
        fsync(folder);
    if (folder >= 0)
        close(folder);
}

struct writer *file_create(const char *wanted, uint64_t run, char **path, struct failure *why)
{
    /* The lock on the folder keeps a sibling from taking our file, still without a header, for an old one. */
    int folder = open_folder_of(wanted);
    for (int wait = 0;
         settings.force && wait < 1000 && flock(folder, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK; wait++)
        usleep(1000);
    struct writer *writer = nullptr;
    struct writer_options options = {
        .run = run, .size_limit = settings.max_size, .sync = settings.sync, .reopen = reopen};
    int descriptor = create_nearest(wanted, run, path);
    if (descriptor < 0)
        failure_set(why, "%m");
    else if (!(writer = writer_create(descriptor, options, why)))
        unlink(*path);
    own_path = *path;
    if (!writer)
        failure_set(why, "cannot write %s: %s", *path ? *path : wanted, why->text);
    close_folder(folder);
    return writer;
}

bool file_compact(struct writer *writer, const char *path, uint64_t run, struct failure *why)
{
    char *temporary = run_temporary_name(path, run);
    int descriptor = temporary ? create_private(temporary) : -1;
    bool compacted = descriptor >= 0 || FAIL(why, "%m");
    if (compacted) {
        if (!(compacted =
                  writer_compact(writer, settings.last, build_is_in_use, descriptor, temporary, path, why)))
            unlink(temporary);
        close_folder(open_folder_of(path));
    }
    free(temporary);
    return compacted;
}
