/* `clcap record`: starts the program with the library preloaded, waits, and ends as the program did. */
#include "cli/command.h"

#include "base/child.h"
#include "base/dispatch.h"
#include "base/places.h"
#include "base/run.h"
#include "base/settings.h"
#include "cli/output.h"
#include "cli/record_summary.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* As with env. */
enum { EXIT_OWN_FAILURE = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static int key_of(size_t setting)
{
    return SETTINGS[setting].letter ? SETTINGS[setting].letter : KEY_OWN + (int)setting;
}

/* The library reads each option from its variable. */
static bool take(void *context, int key, char *value, struct failure *why)
{
    size_t i = 0;
    while (key_of(i) != key)
        i++;
    return SETTINGS[i].parse(context, value ? value : "1", why) &&
           !setenv(SETTINGS[i].variable, value ? value : "1", true);
}

static bool check_output(const char *wanted, bool force, struct failure *why)
{
    struct stat status;
    char *path = must(run_ranked_name(wanted));
    bool exists = !lstat(path, &status),
         usable = exists || errno == ENOENT || FAIL(why, "cannot write %s: %m", path);
    if (text_ends(path, "/") || (exists && !stat(path, &status) && !S_ISREG(status.st_mode)))
        usable = FAIL(why, "cannot write %s: a capture must be a regular file", path);
    else if (exists && !force)
        usable = FAIL(why, "%s exists; use --force to replace it", path);
    else if (usable && !output_is_possible(path))
        usable = FAIL(why, "cannot write %s: %m", path);
    free(path);
    return usable;
}

/* The folder of links makes the library answer to the loader's names, which hides the real loader from the
 * dynamic linker's cache; so the library is told where that one is. */
static void export_system_loader(void)
{
    void *loader = getenv(VARIABLE_SYSTEM_LOADER) ? nullptr : dlopen(LOADER_NAME, RTLD_LAZY);
    struct link_map *map = nullptr;
    if (loader && !dlinfo(loader, RTLD_DI_LINKMAP, &map))
        setenv(VARIABLE_SYSTEM_LOADER, map->l_name, true);
}

static bool export_library(struct failure *why)
{
    char *library = place_in_library("libclcap.so"), *links = place_in_library("clcap/loader");
    bool usable = (!access(library, R_OK) || FAIL(why, "clcap is not installed whole: %s: %m", library)) &&
                  (!strpbrk(library, ":;$") ||
                   FAIL(why, "%s cannot be preloaded, since its path has a ':', ';' or '$'", library));
    if (usable) {
        export_system_loader();
        run_prepend("LD_LIBRARY_PATH", links);
        /* LD_PRELOAD splits at spaces, but the library's bare name is found through the folder. */
        run_prepend("LD_PRELOAD", strchr(library, ' ') ? "libclcap.so" : library);
        /* A program built with AddressSanitizer would refuse to start behind a preloaded library. */
        run_prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
    }
    free(library);
    free(links);
    return usable;
}

static bool prepare(struct recording *recording, struct settings *settings, struct failure *why)
{
    if (!settings_read(settings, why))
        return false;
    recording->wanted = settings->output ? COPY(settings->output) : must(run_fresh_name(*recording->command));
    char *cache = nullptr, name[64];
    if (!check_output(recording->wanted, settings->force, why) || !export_library(why) ||
        (settings->fresh_builds && !(cache = scratch_folder(why))))
        return false;
    if (cache)
        run_bypass_caches(cache);
    free(cache);
    setenv("CLCAP_OUTPUT", transient(must(run_absolute_path(recording->wanted))), true);
    run_export(recording->run = run_start());
    snprintf(name, sizeof name, "clcap-%" PRIu64, recording->run);
    struct rlimit limit;
    if (!getrlimit(RLIMIT_FSIZE, &limit) && !limit.rlim_cur)
        return FAIL(why, "the file-size limit (ulimit -f) leaves no room for a capture");
    if ((recording->report = memfd_create(name, MFD_CLOEXEC)) < 0 || ftruncate(recording->report, 1))
        return FAIL(why, "cannot make a file in memory: %m");
    setenv(VARIABLE_REPORT, transient(FORMAT("/proc/%d/fd/%d", getpid(), recording->report)), true);
    return true;
}

/* Returns the child's id; or 0, with `*failure` set to the status to end with. */
static pid_t start_program(char **command, const sigset_t *mask, int *failure)
{
    int ends[2], cause = 0;
    void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);
    pid_t child = pipe2(ends, O_CLOEXEC) ? -1 : fork();
    if (child < 0) {
        complain("cannot start a process: %m");
        *failure = EXIT_OWN_FAILURE;
        return 0;
    }
    if (child == 0) {
        /* Killing clcap is meant for the program, as it would be without clcap. */
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, mask, nullptr);
        execvp(*command, command);
        cause = errno;
        (void)!write(ends[1], &cause, sizeof cause);
        _exit(EXIT_NOT_FOUND);
    }
    close(ends[1]);
    bool failed = read(ends[0], &cause, sizeof cause) == sizeof cause;
    close(ends[0]);
    if (!failed)
        return child;
    waitpid(child, nullptr, 0);
    bool here = cause == ENOENT && !strchr(*command, '/') && !access(*command, X_OK);
    complain("cannot run %s: %s%s%s", *command, strerror(cause),
             here ? "; for the one in this folder, write ./" : "", here ? *command : "");
    *failure = cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    return 0;
}

/* A terminal signals its whole foreground group, but tells only the session's leader of a hang-up. */
static bool is_for_program(const siginfo_t *info, pid_t child)
{
    int number = info->si_signo;
    if (number == SIGCHLD || info->si_code <= 0)
        return number != SIGCHLD && info->si_pid != child;
    bool to_group = number == SIGINT || number == SIGQUIT || number == SIGWINCH ||
                    (number == SIGHUP && getsid(0) != getpid());
    return !to_group || getpgid(child) != getpgrp();
}

static int await_program(pid_t child, const sigset_t *signals, const struct recording *recording,
                         int start_signal)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t info;
        int number = sigwaitinfo(signals, &info);
        if (number == start_signal)
            (void)!pwrite(recording->report, "\1", 1, 0);
        else if (number > 0 && is_for_program(&info, child))
            kill(child, number);
    }
    return status;
}

static int end_as(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, WTERMSIG(status));
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    prctl(PR_SET_DUMPABLE, 0);
    signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

static int record(struct recording *recording, const struct settings *settings)
{
    static const int job_control[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};
    sigset_t signals, before;
    sigfillset(&signals);
    for (size_t i = 0; i < COUNT(job_control); i++)
        sigdelset(&signals, job_control[i]);
    /* Blocked first, since a script may send the signal as soon as it has read the line. */
    sigprocmask(SIG_BLOCK, &signals, &before);
    if (settings->signal)
        complain("to start recording: kill -%s %d", sigabbrev_np(settings->signal), getpid());
    int failure = 0;
    pid_t child = start_program(recording->command, &before, &failure);
    if (!child)
        return failure;
    recording->status = await_program(child, &signals, recording, settings->signal);
    summarize_recording(recording);
    return end_as(recording->status);
}

static int command_record(int count, char **words)
{
    struct argp_option options[SETTING_COUNT + 1] = {};
    for (size_t i = 0; i < SETTING_COUNT; i++)
        options[i] =
            (struct argp_option){SETTINGS[i].option, key_of(i), SETTINGS[i].value, 0, SETTINGS[i].help, 0};
    const struct syntax syntax = {options,
                                  "[--] PROGRAM [ARGUMENT...]",
                                  "Run a program and record its kernel calls.\vEach option has a variable, "
                                  "such as CLCAP_PER_KERNEL for --per-kernel. "
                                  "clcap ends as the program did; its own failures give 125, or 126 and 127 "
                                  "if the program cannot be run.",
                                  1,
                                  SIZE_MAX,
                                  take,
                                  true};
    struct request request;
    struct settings settings = {};
    struct recording recording = {.report = -1};
    struct failure why;
    int status = EXIT_OWN_FAILURE;
    if (request_parse(&request, &syntax, &settings, count, words)) {
        APPEND(request.operands, request.operand_count, nullptr);
        recording.command = request.operands;
        if (prepare(&recording, &settings, &why))
            status = record(&recording, &settings);
        else
            complain("%s", why.text);
    }
    free(recording.wanted);
    settings_free(&settings);
    request_free(&request);
    return status;
}

COMMAND(record, 10, "Run a program and record its kernel calls");
