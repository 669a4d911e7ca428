#include "cli/record_summary.h"

#include "analysis/parse.h"
#include "base/child.h"
#include "base/names.h"
#include "base/run.h"
#include "base/settings.h"
#include "cli/command.h"
#include "viewer/listing.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_NAMED = 3, MOST_EXAMINED = 10000, MOST_FILES_DESCRIBED = 8 };

struct share {
    char *path;
    struct reader *reader;
    bool in_use; /* its process is still running */
};

struct news {
    bool called, left_out, failed;
    struct share *shares;
    size_t count;
};

/* A process that outlives the program may add calls and end between the opening of its file and the test of
 * its lock. The file would then pass for an empty one, and be removed. */
static bool open_share(struct share *share, const char *path, struct failure *why)
{
    struct stat status;
    while ((share->reader = reader_open(path, why))) {
        int descriptor = reader_descriptor(share->reader);
        share->in_use = flock(descriptor, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;
        if (share->in_use || fstat(descriptor, &status) ||
            (status.st_nlink && (uint64_t)status.st_size == reader_condition(share->reader)->size))
            return true;
        reader_close(share->reader);
    }
    return false;
}

/* False if the file cannot be read. */
static bool add_share(struct news *news, const char *path, uint64_t run, struct failure *why)
{
    for (size_t i = 0; i < news->count; i++)
        if (!strcmp(news->shares[i].path, path))
            return true;
    struct share share = {};
    if (!open_share(&share, path, why))
        return false;
    if (reader_condition(share.reader)->run != run) {
        reader_close(share.reader);
        return FAIL(why, "another capture has taken its place");
    }
    share.path = COPY(path);
    if (!share.in_use)
        unlink(transient(must(run_temporary_name(path, run))));
    APPEND(news->shares, news->count, share);
    return true;
}

/* A test suite may leave thousands of files, and all are open at once. */
static void allow_many_files(void)
{
    struct rlimit limit;
    if (!getrlimit(RLIMIT_NOFILE, &limit))
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static struct news read_news(const struct recording *recording, const char *expected)
{
    struct news news = {};
    struct failure why;
    allow_many_files();
    off_t size = lseek(recording->report, 0, SEEK_END);
    if (size <= 0)
        return news;
    char *text = NEW_ARRAY(char, size);
    size = pread(recording->report, text, size, 0);
    for (const char *entry = text + 1; entry < text + size; entry += strlen(entry) + 1) {
        news.called |= !strcmp(entry, REPORT_CALLED);
        news.left_out |= !strcmp(entry, REPORT_LEFT_OUT);
        news.failed |= !strcmp(entry, REPORT_FAILED);
        const char *path = text_starts(entry, REPORT_FILE) ? entry + strlen(REPORT_FILE) : nullptr;
        if (path && !add_share(&news, path, recording->run, &why)) {
            complain("the recording went to %s, which cannot be read now: %s", path, why.text);
            news.failed = true;
        }
    }
    free(text);
    /* A process in a sandbox may reach the file and not the report. */
    add_share(&news, expected, recording->run, &why);
    return news;
}

static uint64_t first_bad_build(struct reader *reader, bool unfinished)
{
    struct failure ignored;
    for (uint64_t number = 0; (number = reader_next(reader, RECORD_BUILD, number));) {
        Cap__BuildResult *result = reader_load(reader, RECORD_BUILD_RESULT, number, &ignored);
        bool bad = unfinished ? !result : result && result->status;
        record_free(result);
        if (bad)
            return number;
    }
    return 0;
}

static bool is_of_interest(const struct share *share)
{
    return share->in_use || reader_count(share->reader, RECORD_CALL) ||
           first_bad_build(share->reader, true) || first_bad_build(share->reader, false);
}

static void tidy(struct news *news, const char *expected)
{
    size_t kept = 0;
    bool any = false;
    for (size_t i = 0; i < news->count; i++)
        any |= is_of_interest(&news->shares[i]);
    for (size_t i = 0; i < news->count; i++) {
        struct share share = news->shares[i];
        if (is_of_interest(&share) || (!any && !kept && reader_count(share.reader, RECORD_BUILD))) {
            news->shares[kept++] = share;
        } else {
            unlink(share.path);
            free(share.path);
            reader_close(share.reader);
        }
    }
    struct share *only = (news->count = kept) == 1 ? news->shares : nullptr;
    if (only && !only->in_use && !strstr(basename(only->path), ".rank") &&
        !renameat2(AT_FDCWD, only->path, AT_FDCWD, expected, RENAME_NOREPLACE)) {
        free(only->path);
        only->path = COPY(expected);
    }
}

/* Returns the first call that was in flight, or 0. */
static uint64_t describe_in_flight(struct reader *reader, const char *when)
{
    struct failure ignored;
    uint64_t first = 0, running = 0, queued = 0;
    uint64_t open = reader_count(reader, RECORD_CALL) - reader_count(reader, RECORD_OUTPUTS);
    for (uint64_t number = 0;
         running + queued < open && (number = reader_next(reader, RECORD_CALL, number));) {
        struct call call;
        if (reader_find(reader, RECORD_OUTPUTS, number))
            continue;
        if (!reader_find(reader, RECORD_INPUTS, number)) {
            queued++;
        } else if (running++ < MOST_NAMED && call_load(&call, reader, number, &ignored)) {
            complain("call %" PRIu64 " (%s) was in flight %s; its inputs are recorded", number,
                     call.kernel->name, when);
            first = first ? first : number;
            call_free(&call);
        }
    }
    if (running > MOST_NAMED)
        complain("so were %s", counted(running - MOST_NAMED, "more call"));
    if (queued)
        complain("%s had not started yet", counted(queued, "queued call"));
    return first;
}

/* Returns the first call that the device failed in, or 0. */
static uint64_t describe_flaws(struct reader *reader)
{
    static const char *const states[CALL_STATES] = {[CALL_UNFINISHED] = "failed on the device",
                                                    [CALL_QUEUED] = "never ran",
                                                    [CALL_REJECTED] = "refused by the driver",
                                                    [CALL_PARTIAL] = "partial"};
    struct {
        uint64_t count, first;
        char *text;
    } kinds[CALL_STATES] = {};
    struct failure ignored;
    uint64_t examined = 0;
    for (uint64_t number = 0;
         examined < MOST_EXAMINED && (number = reader_next(reader, RECORD_ATTENTION, number)); examined++) {
        struct call call;
        if (call_load(&call, reader, number, &ignored) && !kinds[call.state].count++) {
            kinds[call.state].first = number;
            kinds[call.state].text =
                FORMAT("call %" PRIu64 " (%s): %s", number, call.kernel->name, call_remark(&call));
        }
        call_free(&call);
    }
    for (enum call_state state = 0; state < CALL_STATES; state++) {
        if (kinds[state].count && states[state])
            complain("%s%s %s%s %s", examined == MOST_EXAMINED ? "at least " : "",
                     counted(kinds[state].count, "call"), states[state],
                     kinds[state].count > 1 ? "; the first is" : ":", kinds[state].text);
        free(kinds[state].text);
    }
    return kinds[CALL_UNFINISHED].first;
}

static void describe_binaries(struct reader *reader)
{
    struct failure ignored;
    for (uint64_t number = 0; (number = reader_next(reader, RECORD_KERNEL, number));) {
        const Cap__Kernel *kernel = reader_definition(reader, RECORD_KERNEL, number, &ignored);
        const Cap__Build *build =
            kernel ? reader_definition(reader, RECORD_BUILD, kernel->build, &ignored) : nullptr;
        size_t sources = 1;
        if (build && build->form == CAP__BUILD__FORM__BINARY)
            free(source_builds(reader, kernel->build, &sources));
        if (!sources) {
            complain("some kernels, such as %s, came from a binary with no source, and replay only on this "
                     "driver%s",
                     kernel->name,
                     getenv("CLCAP_FRESH_BUILDS") ? "" : "; if that is a cache, record with --fresh-builds");
            return;
        }
    }
}

static void describe_share(const struct share *share, const char *name, const char *when, bool suggest)
{
    struct failure ignored;
    struct reader *reader = share->reader;
    const Cap__Stop *stop = reader_definition(reader, RECORD_STOP, 1, &ignored);
    uint64_t calls = reader_count(reader, RECORD_CALL), suspect = 0;
    complain("recorded %s in %s (%s)%s", counted(calls, "call"), name,
             human_size(reader_condition(reader)->size),
             share->in_use ? "; its process is still running" : "");
    if (stop)
        complain("the recording is cut short: %s", stop->reason);
    else if (!share->in_use)
        suspect = describe_in_flight(reader, when);
    uint64_t failed = describe_flaws(reader),
             hung = stop || share->in_use ? 0 : first_bad_build(reader, true),
             broken = first_bad_build(reader, false);
    describe_binaries(reader);
    if (hung)
        complain("build %" PRIu64 " was in flight %s; its source is recorded", hung, when);
    if (broken)
        complain("build %" PRIu64 " failed; for its log: clcap show %s build:%" PRIu64, broken,
                 shell_word(name), broken);
    suspect = suspect ? suspect : failed;
    if (suspect || hung)
        complain("next: clcap replay %s %s%" PRIu64, shell_word(name),
                 suspect ? "" : "build:", suspect ? suspect : hung);
    else if (calls && suggest)
        complain("next: clcap list %s, or clcap replay %s", shell_word(name), shell_word(name));
}

static void explain_nothing(const struct news *news)
{
    if (news->failed)
        return;
    if (news->left_out)
        complain("the program launched kernels, but the filters left out every one");
    else if (news->called || news->count)
        complain(
            "the program used OpenCL but launched no kernel; it may have found no device that it wanted");
    else
        complain("saw no OpenCL call: the program may not have used OpenCL this time, or may be linked "
                 "statically, be setuid, "
                 "or run its work in a container, a daemon or a cleared environment");
}

void summarize_recording(const struct recording *recording)
{
    char *given = must(run_ranked_name(recording->wanted)), *expected = must(run_absolute_path(given));
    struct news news = read_news(recording, expected);
    bool died = WIFSIGNALED(recording->status), any_call = false;
    tidy(&news, expected);
    if (died)
        complain("the program was ended by %s", child_fate(recording->status));
    for (size_t i = 0; i < news.count; i++) {
        const struct share *share = &news.shares[i];
        /* All are in one folder, which is named as the user named it. */
        size_t hidden = strlen(expected) - strlen(given);
        if (i < MOST_FILES_DESCRIBED ||
            reader_count(share->reader, RECORD_CALL) != reader_count(share->reader, RECORD_OUTPUTS))
            describe_share(share, share->path + (strncmp(share->path, expected, hidden) ? 0 : hidden),
                           died ? "then" : "when its process ended", i == 0);
        any_call |= is_of_interest(share);
    }
    if (news.count > MOST_FILES_DESCRIBED)
        complain("there are %s in all, one for each process", counted(news.count, "file"));
    if (!any_call)
        explain_nothing(&news);
    struct failure ignored;
    struct reader *old = news.count ? nullptr : reader_open(expected, &ignored);
    if (old)
        complain("%s is still the capture of an earlier run", given);
    reader_close(old);
    for (size_t i = 0; i < news.count; i++) {
        free(news.shares[i].path);
        reader_close(news.shares[i].reader);
    }
    free(news.shares);
    free(expected);
    free(given);
}
