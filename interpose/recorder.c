#include "interpose/recorder.h"

#include "base/clock.h"
#include "base/run.h"
#include "base/text.h"
#include "format/array.h"
#include "format/compact.h"
#include "interpose/builds.h"
#include "interpose/caches.h"
#include "interpose/file.h"
#include "interpose/hooks.h"
#include "interpose/loader.h"
#include "interpose/station.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

struct settings settings;

/* Set when the library loads. */
static struct {
    struct failure unusable;
    uint64_t run, clock, date;
    char *output, *report;
    Cap__Process process;
} start = {.process = CAP__PROCESS__INIT};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct writer *_Atomic file;
static struct writer *inherited; /* the parent's, after a fork */
static char *path;
static atomic_bool stopped, signalled;
static const volatile char *launcher_signalled; /* null if no launcher takes the signal */
static thread_local uint32_t thread;

/* For --last; under the lock. */
static uint64_t calls_in_file, size_after_compaction;

/* The path names a descriptor of the launcher, which may be gone or on another machine. */
static int open_report(void)
{
    char target[128] = "", expected[64];
    snprintf(expected, sizeof expected, "/memfd:clcap-%" PRIu64 " ", start.run);
    bool ours = start.report && readlink(start.report, target, sizeof target - 1) > 0 &&
                text_starts(target, expected);
    return ours ? open(start.report, O_RDWR | O_APPEND | O_CLOEXEC) : -1;
}

/* A write to a closed pipe, or past the limit on the size of files, raises a signal that would end the
 * program. */
[[gnu::format(printf, 2, 3)]]
static void say(int descriptor, const char *format, ...)
{
    sigset_t fatal, before;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    va_list arguments;
    va_start(arguments, format);
    if (vdprintf(descriptor, format, arguments) < 0 && (errno == EPIPE || errno == EFBIG))
        sigtimedwait(&fatal, nullptr, &(struct timespec){});
    va_end(arguments);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void recorder_report(const char *word, const char *detail)
{
    int descriptor = open_report();
    if (descriptor >= 0) {
        say(descriptor, "%s%s%c", word, detail, '\0');
        close(descriptor);
    }
}

void recorder_fail(const char *reason)
{
    if (atomic_exchange(&stopped, true))
        return;
    struct writer *writer = file;
    if (writer)
        writer_stop(writer, reason);
    say(STDERR_FILENO, "clcap: %s: %s. The program goes on.\n",
        writer ? "later calls are not recorded" : "nothing is recorded", reason);
    recorder_report(REPORT_FAILED, "");
}

void *recorder_need(void *pointer)
{
    if (!pointer)
        recorder_fail("out of memory");
    return pointer;
}

bool recorder_active(void)
{
    return !stopped;
}

uint64_t recorder_time(void)
{
    return clock_now() - start.clock;
}

static void on_signal(int)
{
    signalled = true;
}

static void catch_signal(void)
{
    if (settings.signal)
        sigaction(settings.signal, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART},
                  nullptr);
}

bool recorder_started(void)
{
    /* LLVM, in most drivers, takes several signals for itself when it first compiles. Taking ours back also
     * takes it from the program, which a launcher makes needless. */
    if (!signalled && !launcher_signalled)
        catch_signal();
    return (!settings.signal || signalled || (launcher_signalled && *launcher_signalled)) &&
           (!settings.delay || recorder_time() >= settings.delay);
}

uint32_t recorder_thread(void)
{
    return thread ? thread : (thread = (uint32_t)gettid());
}

static struct writer *create_file(struct failure *why)
{
    char *fresh = start.output ? nullptr : run_fresh_name(program_invocation_short_name);
    char *wanted = run_absolute_path(start.output ? start.output : fresh ? fresh : "capture.clcap");
    struct writer *writer = wanted ? file_create(wanted, start.run, &path, why) : nullptr;
    if (!wanted)
        failure_set(why, "out of memory");
    if (writer && !start.report && (fresh || strcmp(path, wanted) != 0))
        say(STDERR_FILENO, "clcap: recording to %s\n", path);
    free(fresh);
    free(wanted);
    if (!writer)
        return nullptr;
    recorder_report(REPORT_FILE, path);
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    Cap__Process process = start.process;
    process.id = (uint32_t)getpid();
    process.host = host;
    process.directory = getcwd(nullptr, 0);
    writer_add(writer, RECORD_PROCESS, 1, &process);
    free(process.directory);
    if (inherited && !writer_inherit(writer, inherited, build_is_in_use, why))
        writer_stop(writer, why->text);
    return writer;
}

struct writer *recorder_begin(void)
{
    if (!file && !stopped) {
        struct failure why;
        pthread_mutex_lock(&lock);
        if (!file && !stopped) {
            file = create_file(&why);
            if (!file)
                recorder_fail(why.text);
        }
        pthread_mutex_unlock(&lock);
    }
    struct writer *writer = stopped ? nullptr : file;
    if (writer)
        writer_hold(writer);
    return writer;
}

void recorder_end(struct writer *writer, bool flush)
{
    if (flush)
        writer_flush(writer);
    writer_release(writer);
    if (writer_failure(writer))
        recorder_fail(writer_failure(writer));
}

void recorder_write(enum block_kind kind, uint64_t number, const void *message, bool flush)
{
    struct writer *writer = recorder_begin();
    if (writer) {
        writer_add(writer, kind, number, message);
        recorder_end(writer, flush);
    }
}

/* A failure leaves the old file, which holds more than was asked for; the next try comes later. */
static void compact(void)
{
    struct failure why;
    if (file_compact(file, path, start.run, &why))
        calls_in_file = settings.last;
    size_after_compaction = writer_size(file);
}

void recorder_call_ended(void)
{
    /* Waiting until the file has doubled bounds both the disk space and the copying. */
    enum { SLACK = 1 << 20 };
    static atomic_uint_fast64_t uncounted;
    if (!settings.last || stopped || !file)
        return;
    uncounted++;
    if (pthread_mutex_trylock(&lock))
        return;
    calls_in_file += atomic_exchange(&uncounted, 0);
    uint64_t size = writer_size(file);
    bool crowded = settings.max_size && size > settings.max_size / 2;
    if (calls_in_file > settings.last &&
        (crowded || (calls_in_file >= 2 * settings.last && size >= 2 * size_after_compaction + SLACK)))
        compact();
    pthread_mutex_unlock(&lock);
}

static void before_fork(void)
{
    pthread_mutex_lock(&lock);
    if (file)
        writer_before_fork(file);
    objects_lock();
}

static void after_fork_in_parent(void)
{
    objects_unlock();
    if (file)
        writer_after_fork_in_parent(file);
    pthread_mutex_unlock(&lock);
}

static void after_fork_in_child(void)
{
    objects_unlock();
    writer_after_fork_in_child(file);
    stations_after_fork();
    if (file)
        inherited = file;
    file = nullptr;
    thread = 0;
    calls_in_file = size_after_compaction = 0;
    pthread_mutex_unlock(&lock);
}

bool recorder_attach(void)
{
    recorder_report(REPORT_CALLED, "");
    int report = settings.signal ? open_report() : -1;
    if (report >= 0) {
        void *flag = mmap(nullptr, 1, PROT_READ, MAP_SHARED, report, 0);
        launcher_signalled = flag == MAP_FAILED ? nullptr : flag;
        close(report);
    }
    if (*start.unusable.text)
        recorder_fail(start.unusable.text);
    return !stopped && !pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

static void describe_process(int count, char **arguments)
{
    Cap__Process *process = &start.process;
    process->started = start.date;
    process->recorder = CLCAP_VERSION;
    for (int i = 0; i < count; i++) {
        /* A layer loads after the program may have taken words out, as MPI_Init and gtk_init do. */
        char *word = arguments[i] ? strdup(arguments[i]) : nullptr;
        if (word && !ARRAY_ADD(process->command, process->n_command, word))
            free(word);
    }
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        const char *value = getenv(SETTINGS[i].variable);
        char *setting =
            SETTINGS[i].limits && value && *value ? text_format("%s=%s", SETTINGS[i].option, value) : nullptr;
        if (setting && !ARRAY_ADD(process->settings, process->n_settings, setting))
            free(setting);
    }
}

/* Without the launcher, the first preloaded process stands in for it. A layer loads too late for that:
 * the program may have threads by then, and setenv is not safe among them. */
static void lead_the_run(void)
{
    run_export(start.run);
    if (start.output)
        setenv("CLCAP_OUTPUT", start.output, true);
    if (settings.fresh_builds)
        caches_bypass();
}

[[gnu::constructor]]
static void load(int count, char **arguments)
{
    int errno_before = errno;
    bool preloaded = loader_preloaded_us();
    if (preloaded)
        loader_take_position(arguments);
    start.clock = clock_now();
    start.date = run_start();
    struct failure why;
    if (!settings_read(&settings, &why))
        start.unusable = why;
    start.output = settings.output ? run_absolute_path(settings.output) : nullptr;
    const char *report = getenv(VARIABLE_REPORT);
    start.report = report ? strdup(report) : nullptr;
    if (!(start.run = run_inherited())) {
        start.run = start.date;
        if (preloaded)
            lead_the_run();
    }
    if (settings.fresh_builds)
        caches_recognize();
    describe_process(count, arguments);
    catch_signal();
    errno = errno_before;
}

/* Calls that come later still, from other libraries' destructors or from threads, follow the index. */
[[gnu::destructor]]
static void unload(void)
{
    /* A signal handler that calls exit may have interrupted this thread with a lock held, or in the middle of
     * a block. The file is then left as after a crash. */
    if (inside_hook)
        return;
    caches_remove();
    if (!file || stopped)
        return;
    pthread_mutex_lock(&lock);
    if (settings.last && calls_in_file > settings.last)
        compact();
    pthread_mutex_unlock(&lock);
    if (!writer_seal(file))
        recorder_fail(writer_failure(file));
}
