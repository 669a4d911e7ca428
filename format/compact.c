#include "format/compact.h"

#include "format/codec.h"
#include "format/extract.h"
#include "format/pool.h"
#include "format/writer_private.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static struct reader *read_back(const struct writer *writer, struct failure *why)
{
    return reader_borrow(writer->output->descriptor, writer->output->flushed, why);
}

/* The recorder writes each definition once, so all that it may still refer to must stay. */
static bool keep_definitions(struct extraction *extraction, build_in_use *in_use)
{
    struct reader *from = extraction->from;
    bool kept = extract_all(extraction, RECORD_DEVICE, 1) && extract_all(extraction, RECORD_SITE, 1);
    for (uint64_t build = 0; kept && (build = reader_next(from, RECORD_BUILD, build));)
        kept = !in_use(build) || extract_record(extraction, RECORD_BUILD, build);
    for (uint64_t number = 0; kept && (number = reader_next(from, RECORD_KERNEL, number));) {
        Cap__Kernel *kernel = reader_load(from, RECORD_KERNEL, number, extraction->why);
        kept = kernel && (!in_use(kernel->build) || extract_record(extraction, RECORD_KERNEL, number));
        record_free(kernel);
    }
    return kept;
}

enum ending { NOT_ENDED, RAN, FAILED, REFUSED };

static enum ending ending_of(struct reader *reader, uint64_t number)
{
    if (!reader_find(reader, RECORD_OUTPUTS, number))
        return NOT_ENDED;
    struct failure ignored;
    Cap__Outputs *outputs = reader_find(reader, RECORD_ATTENTION, number)
                                ? reader_load(reader, RECORD_OUTPUTS, number, &ignored)
                                : nullptr;
    enum ending ending = !outputs || !outputs->status ? RAN : outputs->rejected ? REFUSED : FAILED;
    record_free(outputs);
    return ending;
}

/* After a kernel has faulted, a GPU fails or refuses every later launch, and many programs go on regardless.
 * Those launches must push out neither the culprit nor the calls that led to it. */
static bool keep_calls(struct extraction *extraction, uint64_t calls)
{
    struct reader *from = extraction->from;
    uint64_t ended_left = reader_count(from, RECORD_OUTPUTS), ran_left = ended_left, failed = 0, dropped = 0;
    for (uint64_t number = 0; (number = reader_next(from, RECORD_ATTENTION, number));)
        ran_left -= ending_of(from, number) > RAN;
    for (uint64_t number = 0; (number = reader_next(from, RECORD_CALL, number));) {
        enum ending ending = ending_of(from, number);
        bool kept = ending == NOT_ENDED || ended_left <= calls || (ending == RAN && ran_left <= calls) ||
                    (ending == FAILED && failed < calls);
        ended_left -= ending != NOT_ENDED;
        ran_left -= ending == RAN;
        failed += ending == FAILED;
        if (!kept)
            dropped = number;
        else if (!extract_record(extraction, RECORD_CALL, number))
            return false;
    }
    Cap__Call *last_dropped = dropped ? reader_load(from, RECORD_CALL, dropped, extraction->why) : nullptr;
    uint64_t history_start = last_dropped ? last_dropped->sequence + 1 : 1;
    record_free(last_dropped);
    return extract_all(extraction, RECORD_COMMAND, history_start);
}

static bool compact_locked(struct writer *writer, struct writer *fresh, uint64_t calls, build_in_use *in_use,
                           struct failure *why)
{
    if (!writer_flush_locked(writer))
        return FAIL(why, "%s", writer->failure.text);
    struct extraction extraction = {read_back(writer, why), fresh, why, nullptr};
    bool copied = extraction.from && extract_record(&extraction, RECORD_PROCESS, 1) &&
                  keep_definitions(&extraction, in_use) && keep_calls(&extraction, calls) &&
                  (writer_flush(fresh) || FAIL(why, "%s", fresh->failure.text));
    extraction_free(&extraction);
    reader_close(extraction.from);
    return copied;
}

static bool is_file_of(const struct output *output, const struct stat *status)
{
    return status->st_dev == output->device && status->st_ino == output->inode;
}

/* The user may have moved the capture away in the course of a long run, and put another in its place. */
static bool name_is_ours(const struct writer *writer, const char *path, struct failure *why)
{
    struct stat status;
    return stat(path, &status) || is_file_of(writer->output, &status) ||
           FAIL(why, "another file has taken the capture's name");
}

bool writer_compact(struct writer *writer, uint64_t calls, build_in_use *in_use, int descriptor,
                    const char *temporary, const char *path, struct failure *why)
{
    struct writer *fresh = writer_create(descriptor, writer->options, why);
    if (!fresh)
        return false;
    /* A snapshot may be waiting for a busy device, and the device for this thread. */
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    bool compacted =
        !pthread_rwlock_timedwrlock(&writer->steady, &deadline) || FAIL(why, "the capture is busy");
    if (compacted) {
        pthread_mutex_lock(&writer->lock);
        compacted = name_is_ours(writer, path, why) && compact_locked(writer, fresh, calls, in_use, why) &&
                    (!rename(temporary, path) || FAIL(why, "%m"));
        if (compacted) {
            struct output *old = writer->output;
            writer->output = fresh->output;
            writer->generation = fresh->generation;
            fresh->output = old;
        }
        pthread_mutex_unlock(&writer->lock);
        pthread_rwlock_unlock(&writer->steady);
    }
    writer_destroy(fresh);
    return compacted;
}

bool writer_inherit(struct writer *child, struct writer *parent, build_in_use *in_use, struct failure *why)
{
    struct extraction extraction = {read_back(parent, why), child, why, nullptr};
    bool copied = extraction.from && keep_definitions(&extraction, in_use);
    extraction_free(&extraction);
    reader_close(extraction.from);
    return copied;
}

void writer_before_fork(struct writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    writer_flush_locked(writer);
}

void writer_after_fork_in_parent(struct writer *writer)
{
    pthread_mutex_unlock(&writer->lock);
}

/* A lock belongs to the open file, and in the child it would go on saying that the parent is running. */
static void leave_lock_to_parent(const struct output *output)
{
    char path[32];
    struct stat status;
    snprintf(path, sizeof path, "/proc/self/fd/%d", output->descriptor);
    int own = fstat(output->descriptor, &status) || !is_file_of(output, &status)
                  ? -1
                  : open(path, O_RDONLY | O_CLOEXEC);
    if (own >= 0) {
        dup3(own, output->descriptor, O_CLOEXEC);
        close(own);
    }
}

void writer_after_fork_in_child(struct writer *parent)
{
    if (parent)
        leave_lock_to_parent(parent->output);
    pool_after_fork();
    codec_after_fork();
    store_free_all_spans();
}
