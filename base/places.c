#include "base/places.h"

#include "base/must.h"
#include "base/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

char *place_in_library(const char *name)
{
    /* Not realpath, which fails once the executable has been replaced by a newer one. */
    char self[PATH_MAX] = "";
    (void)!readlink("/proc/self/exe", self, sizeof self - 1);
    char *folder = dirname(self);
    /* A helper is inside that folder. */
    return text_ends(folder, "/" CLCAP_LIBRARY_FOLDER "/clcap")
               ? FORMAT("%s/%s", dirname(folder), name)
               : FORMAT("%s/%s/%s", dirname(folder), CLCAP_LIBRARY_FOLDER, name);
}

char *place_on_path(const char *name)
{
    for (const char *list = getenv("PATH"); list && *list;) {
        size_t length = strcspn(list, ":");
        char *path = FORMAT("%.*s/%s", (int)length, list, name);
        if (length && !access(path, X_OK))
            return path;
        free(path);
        list += length + (list[length] != '\0');
    }
    return nullptr;
}

static char *root;

static void remove_root(void)
{
    remove_tree(root);
}

/* A process of its own session waits until we, and the children that inherit the pipe, are gone. */
void remove_tree_after_exit(const char *path)
{
    int ends[2];
    if (pipe(ends))
        return;
    if (fork() == 0) {
        char byte = 0;
        setsid();
        dup2(ends[0], STDIN_FILENO);
        closefrom(STDOUT_FILENO);
        while (read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR) {
        }
        remove_tree(path);
        _exit(0);
    }
    close(ends[0]);
    enum { CLEAR_OF_THOSE_GIVEN_TO_CHILDREN = 64 };
    if (fcntl(ends[1], F_DUPFD, CLEAR_OF_THOSE_GIVEN_TO_CHILDREN) >= 0)
        close(ends[1]);
}

char *scratch_folder(struct failure *why)
{
    static unsigned count;
    if (!root) {
        const char *chosen = getenv("TMPDIR"), *parent = chosen && *chosen ? chosen : P_tmpdir;
        char *pattern = FORMAT("%s/clcap-XXXXXX", parent);
        root = mkdtemp(pattern) ? realpath(pattern, nullptr) : nullptr;
        free(pattern);
        if (!root) {
            failure_set(why, "cannot make a temporary folder in %s: %m", parent);
            return nullptr;
        }
        atexit(remove_root);
        remove_tree_after_exit(root);
    }
    char *path = FORMAT("%s/%u", root, ++count);
    if (!mkdir(path, S_IRWXU))
        return path;
    failure_set(why, "cannot make %s: %m", path);
    free(path);
    return nullptr;
}

void make_folders(const char *path)
{
    char *copy = COPY(path);
    for (char *slash = copy; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(copy, ACCESSPERMS);
        *slash = '/';
    }
    free(copy);
}

bool write_new_file(const char *path, const void *data, size_t size, struct failure *why)
{
    make_folders(path);
    FILE *file = fopen(path, "wbxe");
    bool written = file && fwrite(data, 1, size, file) == size;
    if (file && fclose(file))
        written = false;
    return written || FAIL(why, "cannot write %s: %m", path);
}
