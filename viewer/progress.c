#include "viewer/progress.h"

#include "format/pool.h"
#include "viewer/terminal.h"

#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_MICROSECONDS = 500000, LATER_MICROSECONDS = 100000, NO_PERCENT = -1 };

#define ERASE "\r\033[K"

static enum { UNDECIDED, UNWANTED, DRAWING } mode;
static bool output_is_file;
static const char *whole; /* what progress_begin was given */

/* Under the lock of stderr. */
static struct line {
    const char *what; /* null for no line */
    int percent;
} wanted, drawn;

static void draw(struct line line)
{
    if (line.what == drawn.what && (!line.what || line.percent == drawn.percent))
        return;
    if (!line.what)
        fputs(ERASE, stderr);
    else
        fprintf(stderr, line.percent == NO_PERCENT ? ERASE "%s..." : ERASE "%s: %d%%", line.what,
                line.percent);
    drawn = line;
}

static void *keep_drawing(void *unused)
{
    for (usleep(FIRST_MICROSECONDS);; usleep(LATER_MICROSECONDS)) {
        flockfile(stderr);
        draw(wanted);
        funlockfile(stderr);
    }
    return unused;
}

/* The thread takes no signal, since a signal must interrupt the command's own wait. */
static bool start_drawing(void)
{
    struct stat output;
    output_is_file = !fstat(STDOUT_FILENO, &output) && S_ISREG(output.st_mode);
    pthread_t thread;
    return pool_start_thread(&thread, keep_drawing, nullptr) && !pthread_detach(thread);
}

static void want(struct line line, bool erase)
{
    if (mode == UNDECIDED && line.what)
        mode = terminal_is_capable(STDERR_FILENO) && start_drawing() ? DRAWING : UNWANTED;
    if (mode != DRAWING)
        return;
    flockfile(stderr);
    wanted = line;
    if (erase)
        draw((struct line){});
    funlockfile(stderr);
}

void progress_begin(const char *what)
{
    whole = what;
    progress_clear();
}

void progress_end(void)
{
    progress_begin(nullptr);
}

void progress_show(const char *what, uint64_t done, uint64_t total)
{
    want((struct line){what, done < total ? (int)(100.0 * (double)done / (double)total) : 99}, false);
}

void progress_clear(void)
{
    want((struct line){whole, NO_PERCENT}, true);
}

void progress_give_way(void)
{
    if (!output_is_file)
        want((struct line){}, true);
}

void progress_print_above(const char *line)
{
    flockfile(stderr);
    draw((struct line){});
    fflush(stdout);
    fputs(line, stderr);
    funlockfile(stderr);
}

void progress_forbid(void)
{
    progress_end();
    mode = UNWANTED;
}
