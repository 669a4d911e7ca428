#include "base/run.h"

#include "base/clock.h"
#include "base/settings.h"
#include "base/text.h"
#include "format/array.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUFFIX ".clcap"

uint64_t run_start(void)
{
    return clock_read(CLOCK_REALTIME);
}

uint64_t run_inherited(void)
{
    const char *text = getenv(VARIABLE_RUN);
    return text ? strtoull(text, nullptr, 10) : 0;
}

void run_export(uint64_t run)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, run);
    setenv(VARIABLE_RUN, text, true);
}

char *run_fresh_name(const char *program)
{
    const char *name = basename(program);
    name += strspn(name, "-.");
    if (!*name)
        name = "capture";
    struct stat status;
    for (unsigned attempt = 1;; attempt++) {
        char *path = attempt == 1 ? text_format("%.200s" SUFFIX, name)
                                  : text_format("%.200s-%u" SUFFIX, name, attempt);
        char *ranked = path ? run_ranked_name(path) : nullptr;
        bool taken = ranked && (!lstat(path, &status) || !lstat(ranked, &status));
        free(ranked);
        if (!taken)
            return path;
        free(path);
    }
}

char *run_tagged_name(const char *path, const char *tag)
{
    size_t stem = strlen(path) - (text_ends(path, SUFFIX) ? strlen(SUFFIX) : 0);
    return text_format("%.*s.%s%s", (int)stem, path, tag, path + stem);
}

static const char *find_rank(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                            "MV2_COMM_WORLD_RANK"};
    for (size_t i = 0; i < COUNT(variables); i++)
        if (getenv(variables[i]))
            return getenv(variables[i]);
    /* Slurm sets its rank in every batch script and shell too, where there is one process. */
    const char *tasks = getenv("SLURM_STEP_NUM_TASKS");
    return tasks && strcmp(tasks, "1") != 0 ? getenv("SLURM_PROCID") : nullptr;
}

char *run_ranked_name(const char *path)
{
    const char *rank = find_rank();
    if (!rank)
        return strdup(path);
    char tag[32];
    snprintf(tag, sizeof tag, "rank%lu", strtoul(rank, nullptr, 10));
    return run_tagged_name(path, tag);
}

char *run_temporary_name(const char *path, uint64_t run)
{
    return text_format("%s.%" PRIx64 ".part", path, run);
}

char *run_absolute_path(const char *path)
{
    char *directory = *path == '/' ? nullptr : getcwd(nullptr, 0);
    char *absolute =
        directory ? text_format("%s/%s", strcmp(directory, "/") ? directory : "", path) : strdup(path);
    free(directory);
    return absolute;
}

void run_prepend(const char *variable, const char *item)
{
    const char *old = getenv(variable);
    size_t length = strlen(item);
    for (const char *at = old; at && (at = strstr(at, item)); at += length)
        if ((at == old || at[-1] == ':') && (!at[length] || at[length] == ':'))
            return;
    char *list = old && *old ? text_format("%s:%s", item, old) : strdup(item);
    if (list)
        setenv(variable, list, true);
    free(list);
}

void run_bypass_caches(const char *empty_folder)
{
    setenv("PYOPENCL_NO_CACHE", "1", true);
    setenv("OPENCV_OPENCL_CACHE_ENABLE", "0", true);
    setenv("SYCL_CACHE_PERSISTENT", "0", true);
    setenv("XDG_CACHE_HOME", empty_folder, true);
}
