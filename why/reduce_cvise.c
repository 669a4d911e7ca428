/* Has C-Vise shrink the source. Its test is a script that asks this process, whose drivers are warm and which
 * keeps each candidate that passes; so it can be stopped at any time. */
#include "why/reduction.h"

#include "base/places.h"
#include "format/contents.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#define SOURCE_NAME "kernel.c"

/* C-Vise runs it in a folder that holds the candidate. Opening its own pipe for both reading and writing
 * keeps it from blocking there. */
static const char SCRIPT[] = "#!/bin/sh\n"
                             "mkfifo verdict && exec 3<>verdict && pwd >\"$CLCAP_QUESTIONS\" &&\n"
                             "read -r verdict <&3 && rm verdict && test \"$verdict\" = fails\n";

/* The passes that parse C cannot read OpenCL C. Tests would wait for ever if clcap were killed, so a watcher
 * ends the whole group once the pipe on descriptor 4 closes. C-Vise makes a socket in its TMPDIR, and a
 * socket's path must be short, so it reaches the folder through a descriptor. */
static const char LAUNCHER[] = "(exec 3>&-; read -r line <&4; kill -s KILL -- -$$) &\n"
                               "cd \"$TMPDIR\" && exec 5<. && export TMPDIR=/proc/$$/fd/5 &&\n"
                               "exec \"$0\" --n 1 --tidy --not-c --timeout 3600 test.sh " SOURCE_NAME;

struct session {
    struct reduction *reduction;
    uint64_t build;
    char *best; /* the text */
};

static void answer_question(struct session *session, const char *folder)
{
    char *source = FORMAT("%s/" SOURCE_NAME, folder), *pipe_path = FORMAT("%s/verdict", folder);
    char *text = text_read_file(source, CONTENTS_LOAD_LIMIT, &(size_t){0});
    bool fails = text && (!strcmp(text, session->best) ||
                          reduction_try_text(session->reduction, session->build, -1, text, true));
    if (fails) {
        free(session->best);
        session->best = COPY(text);
    }
    /* C-Vise may have given up on this test, and removed its folder. */
    int verdict = open(pipe_path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (verdict >= 0) {
        dprintf(verdict, "%s\n", fails ? "fails" : "passes");
        close(verdict);
    }
    free(text);
    free(source);
    free(pipe_path);
}

/* Returns when C-Vise ends, which closes its channel, or the time does. */
static void serve(struct session *session, int questions, const struct child *cvise)
{
    enum { POLL_MILLISECONDS = 100 };
    char folder[PATH_MAX];
    size_t length = 0;
    while (lab_time_left(session->reduction->lab)) {
        struct pollfd waits[] = {{questions, POLLIN, 0}, {cvise->channel.descriptor, POLLIN, 0}};
        if (poll(waits, COUNT(waits), POLL_MILLISECONDS) > 0 && waits[1].revents)
            return;
        while (length < sizeof folder && read(questions, &folder[length], 1) == 1)
            if (folder[length++] == '\n') {
                folder[length - 1] = '\0';
                length = 0;
                answer_question(session, folder);
                break;
            }
    }
}

static bool run_cvise(struct session *session, const char *program, const char *folder, struct failure *why)
{
    char *source = FORMAT("%s/" SOURCE_NAME, folder), *script = FORMAT("%s/test.sh", folder),
         *pipe_path = FORMAT("%s/questions", folder);
    char *variables[] = {FORMAT("CLCAP_QUESTIONS=%s", pipe_path), FORMAT("TMPDIR=%s", folder), nullptr};
    char *command[] = {"/bin/sh", "-c", (char *)LAUNCHER, (char *)program, nullptr};
    int questions = -1, log = memory_file("cvise"), lifeline[2] = {-1, -1};
    struct child cvise = {};
    bool started =
        write_new_file(source, session->best, strlen(session->best), why) &&
        write_new_file(script, SCRIPT, strlen(SCRIPT), why) &&
        ((!pipe2(lifeline, O_CLOEXEC) && !chmod(script, S_IRWXU) && !mkfifo(pipe_path, S_IRUSR | S_IWUSR) &&
          (questions = open(pipe_path, O_RDWR | O_NONBLOCK | O_CLOEXEC)) >= 0) ||
         FAIL(why, "cannot prepare %s: %m", folder)) &&
        child_start(&cvise, &(struct child_plan){command, variables, lifeline, 1, log, log}, why);
    if (started) {
        serve(session, questions, &cvise);
        bool hurried = !lab_time_left(session->reduction->lab);
        int status = child_stop(&cvise, hurried ? 0 : SECOND);
        started = hurried || !status || FAIL(why, "it ended with %s", child_fate(status));
    }
    const int descriptors[] = {questions, log, lifeline[0], lifeline[1]};
    for (size_t i = 0; i < COUNT(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    free(variables[0]);
    free(variables[1]);
    free(source);
    free(script);
    free(pipe_path);
    return started;
}

void reduce_with_cvise(struct reduction *reduction)
{
    struct lab *lab = reduction->lab;
    struct failure why;
    size_t count = 0;
    uint64_t *builds = reduction_sources(reduction, &count);
    char *program = place_on_path("cvise");
    const char *obstacle =
        reduction->answer->symptom.kind == SYMPTOM_HANG ? "any endless loop would pass for this hang"
        : !reduction->answer->simulable ? "without Oclgrind's checks, it would be made undefined"
        : !program                      ? "C-Vise is not installed (apt install cvise)"
                                        : nullptr;
    if (obstacle && count)
        lines_add(&reduction->remarks, "the kernel's own text is not reduced: %s", obstacle);
    for (size_t i = 0; !obstacle && i < count && lab_time_left(lab); i++) {
        const Cap__Build *build = specimen_build(lab, &reduction->best, builds[i]);
        if (build->n_absolute_includes)
            continue;
        struct session session = {reduction, builds[i],
                                  contents_load(lab->reader, build->code, nullptr, &why)};
        char *folder = session.best ? scratch_folder(&why) : nullptr;
        if (!folder || !run_cvise(&session, program, folder, &why))
            lines_add(&reduction->remarks, "C-Vise could not finish: %s", why.text);
        free(folder);
        free(session.best);
    }
    free(program);
    free(builds);
}
