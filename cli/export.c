/* `export`: a reproducer that needs no clcap, or a smaller capture. */
#include "cli/replay_options.h"

#include "base/places.h"
#include "base/tree.h"
#include "cli/output.h"
#include "export/delivery.h"
#include "export/export.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

enum form { FORM_NONE, FORM_C, FORM_PYTHON, FORM_SIM, FORM_CAPTURE, FORMS };
enum { KEY_TO = KEY_AFTER_TOLERANCE, KEY_SCRUB, KEY_BINARY };

static const struct {
    const char *name, *ending;
} FORM_NAMES[FORMS] = {{}, {"c", "/"}, {"python", ".py"}, {"sim", ".sim"}, {"clcap", ".clcap"}};

struct wishes {
    enum form form;
    const char *path;
    bool force, scrub;
    struct export_job job;
};

static bool take(void *context, int key, char *value, struct failure *why)
{
    struct wishes *wishes = context;
    wishes->force |= key == 'f';
    wishes->scrub |= key == KEY_SCRUB;
    wishes->job.keep_binaries |= key == KEY_BINARY;
    if (key == 'o')
        return *(wishes->path = value) || FAIL(why, "the path is empty");
    if (key != KEY_TO)
        return tolerance_take_option(&wishes->job.tolerance, key, value, why);
    for (wishes->form = FORM_C; wishes->form < FORMS; wishes->form++)
        if (!strcasecmp(value, FORM_NAMES[wishes->form].name) ||
            !strcasecmp(value, FORM_NAMES[wishes->form].ending + 1))
            return true;
    return FAIL(why, "there is no form '%s'; there are c, python, sim and clcap", value);
}

static const char *settle(struct wishes *wishes)
{
    if (!wishes->path)
        return "say where to write it, with -o PATH";
    for (enum form form = FORM_C; !wishes->form && form < FORMS; form++)
        if (text_ends(wishes->path, FORM_NAMES[form].ending))
            wishes->form = form;
    if (!wishes->form)
        return "say what to make, with --to c, python, sim or clcap";
    if (wishes->job.tolerance.given && wishes->form != FORM_C && wishes->form != FORM_PYTHON)
        return "a tolerance is for --to c and --to python, which compare";
    if (wishes->job.keep_binaries && wishes->scrub)
        return "a binary cannot be scrubbed: leave out --binary or --scrub";
    struct stat status;
    if (wishes->form != FORM_C &&
        (text_ends(wishes->path, "/") || (!stat(wishes->path, &status) && S_ISDIR(status.st_mode))))
        return "this form is a file, and -o names a folder";
    if (wishes->form == FORM_SIM && !stat(wishes->path, &status) && !S_ISREG(status.st_mode))
        return "a .sim file has its source beside it, so -o cannot name a pipe or a device";
    return nullptr;
}

static bool write_folder(struct wishes *wishes)
{
    struct export_job *job = &wishes->job;
    char *copy = COPY(wishes->path), *name = COPY(wishes->path);
    const char *folder = wishes->form == FORM_C ? copy : dirname(copy);
    char *staging = delivery_begin(folder, &job->why);
    bool written =
        staging &&
        (wishes->form == FORM_C ? export_c(job, staging) : export_sim(job, staging, basename(name))) &&
        delivery_finish(staging, folder, wishes->force, &job->why);
    if (!written)
        complain("%s", job->why.text);
    if (staging)
        remove_tree(staging);
    if (written) {
        char *command =
            FORMAT("%s%s%s%s", strcmp(folder, ".") ? "cd " : "",
                   strcmp(folder, ".") ? shell_word(folder) : "", strcmp(folder, ".") ? " && " : "",
                   job->command ? job->command : "cc repro.c -lOpenCL -o repro && ./repro");
        free(job->command);
        job->command = command;
    }
    free(staging);
    free(name);
    free(copy);
    return written;
}

static bool write_file(struct wishes *wishes)
{
    struct export_job *job = &wishes->job;
    struct output output;
    if (!output_open(&output, wishes->path, wishes->force, true))
        return false;
    bool is_script = wishes->form == FORM_PYTHON,
         written = is_script ? export_python(job, output.file)
                             : export_capture(job, fileno(output.file), wishes->scrub);
    if (!written)
        complain("%s", job->why.text);
    job->command = FORMAT(is_script ? "python3 %s" : "clcap replay %s", shell_word(wishes->path));
    return output_close(&output, written);
}

/* A scrubbed reproducer is made from a scrubbed capture. */
static bool open_scrubbed(struct opened *scrubbed, struct export_job *job, const struct request *request)
{
    char *folder = scratch_folder(&job->why), *path = folder ? FORMAT("%s/scrubbed.clcap", folder) : nullptr;
    int descriptor = path ? open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR) : -1;
    bool made = path && (descriptor >= 0 || FAIL(&job->why, "cannot write %s: %m", path)) &&
                export_capture(job, descriptor, true);
    if (!made)
        complain("%s", job->why.text);
    made = made && capture_open(scrubbed, path);
    scrubbed->path = *request->operands;
    made = made && capture_choose(scrubbed, request->operands[1], request);
    job->choice = &scrubbed->choice;
    job->typing = scrubbed->typing;
    if (descriptor >= 0)
        close(descriptor);
    free(path);
    free(folder);
    return made;
}

static bool export_choice(struct wishes *wishes, const struct opened *capture, const struct request *request)
{
    struct export_job *job = &wishes->job;
    struct opened scrubbed = {};
    job->choice = &capture->choice;
    job->typing = capture->typing;
    progress_begin("exporting");
    bool written =
        (!wishes->scrub || wishes->form == FORM_CAPTURE || open_scrubbed(&scrubbed, job, request)) &&
        (wishes->form == FORM_C || wishes->form == FORM_SIM ? write_folder : write_file)(wishes);
    progress_end();
    for (char *rest = job->notes, *note; written && (note = strsep(&rest, "\n"));)
        complain("note: %s", note);
    if (written)
        complain("wrote %s; to run it: %s", wishes->path, job->command);
    capture_close(&scrubbed, EXIT_WELL);
    job->choice = nullptr;
    free(job->notes);
    free(job->command);
    return written;
}

static int command_export(int count, char **words)
{
    static const struct argp_option options[] = {
        {"to", KEY_TO, "FORM", 0, "c, python, sim or clcap (default: by the ending of PATH)", 0},
        {"output", 'o', "PATH", 0, "The folder for c; else the file", 0},
        {"scrub", KEY_SCRUB, nullptr, 0, "Leave out paths, the command line and the host's name", 0},
        {"binary", KEY_BINARY, nullptr, 0,
         "Keep a program that was loaded as a binary so, even if its source is known", 0},
        {"force", 'f', nullptr, 0, "Replace files that exist", 0},
        OPTIONS_TOLERANCE,
        {}};
    static const struct syntax syntax = {
        options,
        "FILE CALLS --to FORM -o PATH",
        "Turn calls into a reproducer that needs no clcap, or into a smaller capture. Nothing is run.\v"
        "The forms:\n"
        "  c       a folder: repro.c, the kernel, its headers, the data, CMakeLists.txt\n"
        "  python  one PyOpenCL script\n"
        "  sim     a file for oclgrind-kernel, with the source beside it\n"
        "  clcap   a capture of only those calls\n\n" HELP_CALLS,
        2,
        2,
        take,
        false};
    struct wishes wishes = {};
    struct request request;
    struct opened capture = {};
    bool parsed = request_parse(&request, &syntax, &wishes, count, words);
    const char *mistake = parsed ? settle(&wishes) : nullptr;
    if (mistake)
        complain("%s", mistake);
    bool written = parsed && !mistake && capture_open(&capture, *request.operands) &&
                   capture_choose(&capture, request.operands[1], &request) &&
                   export_choice(&wishes, &capture, &request);
    int status = capture_close(&capture, written ? EXIT_WELL : EXIT_TROUBLE);
    request_free(&request);
    return status;
}

COMMAND(export, 100, "Turn calls into a C, Python or Oclgrind reproducer, or a smaller capture");
