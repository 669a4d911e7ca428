#include "export/delivery.h"

#include "base/must.h"
#include "base/places.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

char *delivery_begin(const char *folder, struct failure *why)
{
    struct stat status;
    bool exists = !stat(folder, &status);
    char *copy = COPY(folder), *staging = FORMAT("%s/.clcap-export-XXXXXX", exists ? folder : dirname(copy));
    if (mkdtemp(staging)) {
        remove_tree_after_exit(staging);
    } else {
        failure_set(why, errno == ENOTDIR ? "%s is a file, and a folder is needed" : "cannot write %s: %m",
                    folder);
        free(staging);
        staging = nullptr;
    }
    free(copy);
    return staging;
}

/* Without `moving`, only looks for what is in the way. */
static bool merge(const char *from, const char *to, bool force, bool moving, struct failure *why)
{
    struct dirent **entries = nullptr;
    int count = scandir(from, &entries, nullptr, alphasort);
    bool sound = count >= 0 || FAIL(why, "cannot read %s: %m", from);
    for (int i = 0; i < count; free(entries[i++])) {
        const char *name = entries[i]->d_name;
        if (!sound || !strcmp(name, ".") || !strcmp(name, ".."))
            continue;
        char *source = FORMAT("%s/%s", from, name), *target = FORMAT("%s/%s", to, name);
        struct stat own, other;
        bool is_folder = !lstat(source, &own) && S_ISDIR(own.st_mode), taken = !lstat(target, &other);
        if (taken && S_ISDIR(other.st_mode))
            sound = is_folder ? merge(source, target, force, moving, why)
                              : FAIL(why, "the folder %s is in the way", target);
        else if (taken && !force)
            sound = FAIL(why, "%s exists; use --force to replace it", target);
        else if (moving)
            sound = ((!taken || !is_folder || !unlink(target)) &&
                     !chmod(source, is_folder ? S_IRWXU : S_IRUSR | S_IWUSR) && !rename(source, target)) ||
                    FAIL(why, "cannot write %s: %m", target);
        free(source);
        free(target);
    }
    free(entries);
    return sound;
}

bool delivery_finish(const char *staging, const char *folder, bool force, struct failure *why)
{
    if (access(folder, F_OK))
        return !rename(staging, folder) || FAIL(why, "cannot write %s: %m", folder);
    return merge(staging, folder, force, false, why) && merge(staging, folder, force, true, why);
}
