#include "cli/page_file.h"

#include "viewer/page.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KEY_BUDGET = KEY_OWN };

struct wishes {
    const char *output;
    uint64_t budget;
    bool force;
};

static bool take(void *context, int key, char *value, struct failure *why)
{
    struct wishes *wishes = context;
    if (key == KEY_BUDGET)
        return page_parse_budget(value, &wishes->budget, why);
    if (key == 'o')
        wishes->output = value;
    wishes->force |= key == 'f';
    return true;
}

/* A file that only the user can read, and that stays: the browser opens it after clcap has ended. */
static char *make_private_file(void)
{
    const char *wanted = getenv("TMPDIR");
    char *folder = realpath(wanted && *wanted ? wanted : P_tmpdir, nullptr);
    char *path = folder ? FORMAT("%s/clcap-XXXXXX.html", folder) : nullptr;
    int descriptor = path ? mkostemps(path, strlen(".html"), O_CLOEXEC) : -1;
    if (descriptor < 0)
        complain("cannot make a file in %s: %m; name one with -o", wanted && *wanted ? wanted : P_tmpdir);
    free(folder);
    if (descriptor < 0) {
        free(path);
        return nullptr;
    }
    close(descriptor);
    return path;
}

/* Gives it a moment to fail; a browser that was not running yet stays, and is left to run. */
static bool start_browser(char *const *command)
{
    enum { POLLS = 50, POLL_MICROSECONDS = 10000 };
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    pid_t child = 0;
    int status = 0, error = posix_spawnp(&child, *command, &actions, &attributes, command, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    for (int poll = 0; !error && poll < POLLS && !waitpid(child, &status, WNOHANG); poll++)
        usleep(POLL_MICROSECONDS);
    return !error && !status;
}

/* $BROWSER lists commands with colons between; %s in one stands for the file. The path reaches the shell only
 * as an argument. */
static bool open_in_browser(char *path)
{
    const char *wanted = getenv("BROWSER");
    char *list = COPY(wanted && *wanted ? wanted : "xdg-open"), *rest = list;
    bool opened = false;
    for (char *entry; !opened && (entry = strsep(&rest, ":"));) {
        char *mark = strstr(entry, "%s");
        int quoted = mark && mark > entry && strchr("'\"", mark[-1]) && mark[2] == mark[-1];
        char *script = mark ? FORMAT("%.*s\"$1\"%s", (int)(mark - entry) - quoted, entry, mark + 2 + quoted)
                            : FORMAT("%s \"$1\"", entry);
        opened = *entry && start_browser((char *[]){"/bin/sh", "-c", script, "sh", path, nullptr});
        free(script);
    }
    free(list);
    return opened;
}

static int write_page(struct opened *capture, const struct wishes *wishes, const char *path, bool *kept)
{
    struct output output = {stdout, nullptr, nullptr};
    bool piped = !strcmp(path, "-");
    if (!piped && !page_file_open(&output, path, wishes->force))
        return EXIT_TROUBLE;
    struct failure damage =
        page_finish(page_open(capture->path, &capture->choice, capture->typing, wishes->budget), output.file);
    if (*damage.text)
        complain("%s: %s", capture->path, damage.text);
    *kept = piped || output_close(&output, true);
    return *kept && !*damage.text ? EXIT_WELL : EXIT_TROUBLE;
}

static int show_page(struct opened *capture, const struct wishes *wishes)
{
    bool kept = false;
    if (wishes->output)
        return write_page(capture, wishes, wishes->output, &kept);
    char *path = make_private_file();
    int status = path ? write_page(capture, wishes, path, &kept) : EXIT_TROUBLE;
    if (kept) {
        puts(path);
        fflush(stdout);
        if (!open_in_browser(path))
            complain("no browser could be started: open the file yourself, or set BROWSER");
    } else if (path) {
        unlink(path);
    }
    free(path);
    return status;
}

static int view(const struct request *request, const struct wishes *wishes)
{
    struct opened capture;
    if (!capture_open(&capture, *request->operands))
        return EXIT_TROUBLE;
    /* A capture of a build that failed or hung has no calls, and is still worth a look. */
    const char *calls = request->operand_count > 1 ? request->operands[1] : nullptr;
    bool only_builds =
        !reader_count(capture.reader, RECORD_CALL) && reader_count(capture.reader, RECORD_BUILD);
    /* The page has every call, so a type may be for any of them. */
    bool chosen = capture_choose(&capture, only_builds ? "build:1-" : nullptr, request) &&
                  (!calls || capture_narrow(&capture, calls));
    return capture_close(&capture, chosen ? show_page(&capture, wishes) : EXIT_TROUBLE);
}

static int command_view(int count, char **words)
{
    static const struct argp_option options[] = {
        {"output", 'o', "FILE|-", 0,
         "Write the page to this file (- for standard output), and open no browser", 0},
        {"budget", KEY_BUDGET, "SIZE", 0, "Keep the page within this size (20MB)", 0},
        {"force", 'f', nullptr, 0, "Replace the file even if it is a capture, or not named as HTML", 0},
        OPTION_TYPE,
        {}};
    static const struct syntax syntax = {
        options,
        "FILE [CALLS]",
        "Show a capture in a browser, as one page that works offline. The page lists every call; those in "
        "CALLS get their exact data first.\v" HELP_CALLS
        "\n\nFor a page with the results of a replay, give --html to replay, diff or why.",
        1,
        2,
        take,
        false};
    struct request request;
    struct wishes wishes = {};
    int status =
        request_parse(&request, &syntax, &wishes, count, words) ? view(&request, &wishes) : EXIT_TROUBLE;
    request_free(&request);
    return status;
}

COMMAND(view, 50, "Show a capture in a browser");
