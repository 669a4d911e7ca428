#include "cli/output.h"

#include "base/must.h"
#include "viewer/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_capture(const char *path)
{
    char magic[sizeof CAPTURE_MAGIC] = "";
    FILE *file = fopen(path, "rbe");
    bool found = file && fread(magic, 1, strlen(CAPTURE_MAGIC), file) && !strcmp(magic, CAPTURE_MAGIC);
    if (file)
        fclose(file);
    return found;
}

/* Where it can, the file has no name until it is whole, so that nothing is left if clcap is interrupted. */
static int create_beside(struct output *output)
{
    char *copy = COPY(output->path);
    int descriptor = open(dirname(copy), O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    free(copy);
    if (descriptor >= 0 || errno != EOPNOTSUPP)
        return descriptor;
    output->temporary = FORMAT("%s.XXXXXX", output->path);
    return mkostemp(output->temporary, O_CLOEXEC);
}

bool output_is_possible(const char *path)
{
    struct output trial = {.path = (char *)path};
    int descriptor = create_beside(&trial);
    if (descriptor >= 0 && trial.temporary)
        unlink(trial.temporary);
    if (descriptor >= 0)
        close(descriptor);
    free(trial.temporary);
    return descriptor >= 0;
}

bool output_open(struct output *output, const char *path, bool force, bool careful)
{
    struct stat status;
    bool exists = !stat(path, &status);
    *output = (struct output){};
    if (exists && S_ISREG(status.st_mode) && !force && (careful || is_capture(path))) {
        complain("%s exists%s; use --force to replace it", path, careful ? "" : ", and is a capture");
        return false;
    }
    /* A device or a pipe is written as it is; a link stays, and what it leads to is replaced. */
    if (exists && !S_ISREG(status.st_mode)) {
        output->file = fopen(path, "we");
    } else {
        output->path = exists ? must(realpath(path, nullptr)) : COPY(path);
        int descriptor = create_beside(output);
        output->file = descriptor < 0 ? nullptr : fdopen(descriptor, "w");
    }
    if (!output->file) {
        complain("cannot write %s: %m", path);
        free(output->path);
        free(output->temporary);
    }
    return output->file != nullptr;
}

static bool give_name(struct output *output)
{
    if (!output->temporary) {
        char *own = FORMAT("/proc/self/fd/%d", fileno(output->file)),
             *temporary = FORMAT("%s.%d", output->path, getpid());
        bool linked = !linkat(AT_FDCWD, own, AT_FDCWD, temporary, AT_SYMLINK_FOLLOW);
        free(own);
        if (!linked) {
            free(temporary);
            return false;
        }
        output->temporary = temporary;
    }
    return !rename(output->temporary, output->path);
}

bool output_close(struct output *output, bool keep)
{
    bool kept =
        keep && !fflush(output->file) && !ferror(output->file) && (!output->path || give_name(output));
    if (keep && !kept)
        complain("cannot write %s: %m", output->path ? output->path : "the output");
    if (!kept && output->temporary)
        unlink(output->temporary);
    fclose(output->file);
    free(output->path);
    free(output->temporary);
    *output = (struct output){};
    return kept;
}
