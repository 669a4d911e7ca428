#include "replay/worker.h"

#include "base/clock.h"
#include "base/must.h"
#include "base/places.h"
#include "base/tree.h"
#include "format/block.h"

#include <fcntl.h>
#include <unistd.h>

/* Outputs can be as large as the device's memory, so they go to disk rather than to RAM. */
static int create_outputs(const char *folder, struct failure *why)
{
    char *path = FORMAT("%s/outputs", folder);
    int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0)
        failure_set(why, "cannot write %s: %m", path);
    unlink(path);
    free(path);
    return descriptor;
}

static bool launch(struct worker *worker, const struct worker_plan *plan, struct failure *why)
{
    char *program = place_in_library("clcap/clcap-worker"),
         *registry = FORMAT("%s/vendors/driver.icd", worker->folder);
    char *line = FORMAT("%s\n", plan->driver),
         *script = plan->wrapper ? FORMAT("%s \"$@\"", plan->wrapper) : nullptr;
    char *vendors = FORMAT("OCL_ICD_VENDORS=%s/vendors/", worker->folder), **variables = nullptr;
    size_t count = 0;
    APPEND(variables, count, vendors);
    APPEND(variables, count, "OCL_ICD_FILENAMES");
    for (char *const *more = plan->variables; more && *more; more++)
        APPEND(variables, count, *more);
    APPEND(variables, count, nullptr);
    char *wrapped[] = {"/bin/sh", "-c", script, "clcap", program, worker->folder, nullptr};
    int files[] = {plan->capture, plan->edits, worker->outputs};
    struct child_plan child = {
        script ? wrapped : wrapped + 4, variables, files, COUNT(files), script ? 0 : worker->printed,
        script ? 0 : worker->complaints};
    bool started = (!access(program, X_OK) || FAIL(why, "clcap is not installed whole: %s: %m", program)) &&
                   write_new_file(registry, line, strlen(line), why) &&
                   child_start(&worker->child, &child, why);
    free(variables);
    free(vendors);
    free(script);
    free(line);
    free(registry);
    free(program);
    return started;
}

struct worker *worker_start(const struct worker_plan *plan, struct failure *why)
{
    struct worker *worker = NEW(struct worker);
    worker->printed = memory_file("printed");
    worker->complaints = memory_file("complaints");
    worker->outputs = -1;
    worker->wrapped = plan->wrapper != nullptr;
    if ((worker->folder = scratch_folder(why)) &&
        (worker->outputs = create_outputs(worker->folder, why)) >= 0 && launch(worker, plan, why))
        return worker;
    worker_free(worker);
    return nullptr;
}

bool worker_greet(struct worker *worker, struct failure *why)
{
    enum { PATIENCE = 60 };
    uint64_t deadline = worker->wrapped ? 0 : clock_now() + PATIENCE * SECOND;
    switch (channel_receive(&worker->child.channel, &work__hello__descriptor, deadline, &worker->hello)) {
    case CHANNEL_MESSAGE:
        return !*worker->hello->error || FAIL(why, "%s", worker->hello->error);
    case CHANNEL_TIMED_OUT:
        return FAIL(why, "the driver did not list its devices within %d s", PATIENCE);
    default:
        worker_autopsy(worker, why);
        return FAIL(why, "the process that loaded the driver ended by %s", why->text);
    }
}

void worker_autopsy(struct worker *worker, struct failure *why)
{
    enum { LONGEST_LINE = 200 };
    int status = child_stop(&worker->child, 5 * SECOND);
    char *complaints = memory_file_drain(worker->complaints, LONGEST_LINE), *line = complaints;
    for (char *end = line ? line + strlen(line) : nullptr; end && end > line && end[-1] == '\n';)
        *--end = '\0';
    if (line && strrchr(line, '\n'))
        line = strrchr(line, '\n') + 1;
    failure_set(why, line && *line ? "%s: %s" : "%s", child_fate(status), line);
    free(complaints);
}

void worker_free(struct worker *worker)
{
    if (!worker)
        return;
    /* A profiler or a debugger has its report to write, or its user to wait for. */
    child_stop(&worker->child, worker->wrapped ? UINT64_MAX / 2 : 0);
    if (worker->folder)
        remove_tree(worker->folder);
    if (worker->outputs >= 0)
        close(worker->outputs);
    close(worker->printed);
    close(worker->complaints);
    record_free(worker->hello);
    free(worker->folder);
    free(worker);
}
