#include "cli/command.h"

#include "analysis/verdict.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

struct parsing {
    struct request *request;
    const struct syntax *syntax;
    void *context;
};

static const char *option_name(const struct argp_option *option, int key)
{
    for (; option && (option->name || option->doc); option++)
        if (option->key == key && option->name)
            return option->name;
    return NULL;
}

static error_t take(int key, char *value, struct argp_state *state)
{
    const struct parsing *parsing = state->input;
    struct request *request = parsing->request;
    const char *name = option_name(parsing->syntax->options, key);
    struct failure why;
    if (key == ARGP_KEY_INIT) {
        /* getopt's line says it all; without a stream, argp adds none and leaves the exit to us. */
        state->err_stream = NULL;
    } else if (key == ARGP_KEY_ARG) {
        APPEND(request->operands, request->operand_count, value);
        while (parsing->syntax->ends_at_operand && state->next < state->argc)
            APPEND(request->operands, request->operand_count, state->argv[state->next++]);
    } else if (!name) {
        return ARGP_ERR_UNKNOWN;
    } else if (key == KEY_JSON) {
        request->json = true;
    } else if (key == KEY_TYPE) {
        APPEND(request->types, request->type_count, value);
    } else if (!parsing->syntax->take(parsing->context, key, value, &why)) {
        complain("--%s: %s", name, why.text);
        return EINVAL;
    }
    return 0;
}

bool request_parse(struct request *request, const struct syntax *syntax, void *context, int count,
                   char **words)
{
    static char name[32];
    snprintf(name, sizeof name, "clcap %s", *words);
    *words = name;
    *request = (struct request){0};
    struct argp argp = {syntax->options, take, syntax->usage, syntax->help, NULL, NULL, NULL};
    if (argp_parse(&argp, count, words, ARGP_IN_ORDER, NULL, &(struct parsing){request, syntax, context}))
        return false;
    if (request->operand_count > syntax->most)
        complain("'%s' is one word too many; the form is: %s %.*s", request->operands[syntax->most], name,
                 (int)strcspn(syntax->usage, "\n"), syntax->usage);
    else if (request->operand_count < syntax->least)
        complain("something is missing; the form is: %s %.*s", name, (int)strcspn(syntax->usage, "\n"),
                 syntax->usage);
    return request->operand_count >= syntax->least && request->operand_count <= syntax->most;
}

void request_free(struct request *request)
{
    free(request->operands);
    free(request->types);
}

bool capture_open(struct opened *capture, const char *path)
{
    struct failure why;
    *capture = (struct opened){.path = path, .reader = reader_open(path, &why)};
    if (!capture->reader)
        complain("%s: %s", path, why.text);
    return capture->reader != NULL;
}

bool capture_choose(struct opened *capture, const char *calls, const struct request *request)
{
    struct failure why;
    capture->typing = typing_open(capture->reader, request->types, request->type_count);
    if (choice_open(&capture->choice, capture->reader, calls, &why) &&
        typing_check(capture->typing, &capture->choice, &why))
        return true;
    bool has_builds =
        !reader_count(capture->reader, RECORD_CALL) && reader_count(capture->reader, RECORD_BUILD);
    complain("%s: %s%s", capture->path, why.text,
             has_builds ? ", only builds: see 'clcap list --builds'" : "");
    return false;
}

int capture_close(struct opened *capture, int status)
{
    const struct condition *condition = capture->reader ? reader_condition(capture->reader) : NULL;
    if (condition && condition->damaged_bytes) {
        complain("%s is damaged at byte %" PRIu64
                 ": %s were skipped, and any calls in them are missing or look unfinished",
                 capture->path, condition->first_damage, counted(condition->damaged_bytes, "byte"));
        status = status_combine(status, EXIT_TROUBLE);
    }
    typing_close(capture->typing);
    choice_close(&capture->choice);
    reader_close(capture->reader);
    *capture = (struct opened){0};
    return status;
}

static bool is_capture(const char *path)
{
    char magic[sizeof CAPTURE_MAGIC] = "";
    FILE *file = fopen(path, "rbe");
    bool found = file && fread(magic, 1, strlen(CAPTURE_MAGIC), file) && !strcmp(magic, CAPTURE_MAGIC);
    if (file)
        fclose(file);
    return found;
}

/* Where it can, the file has no name until it is whole, so that nothing is left if clcap is interrupted. */
static int create_beside(struct output *output)
{
    char *copy = COPY(output->path);
    int descriptor = open(dirname(copy), O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    free(copy);
    if (descriptor >= 0 || errno != EOPNOTSUPP)
        return descriptor;
    output->temporary = FORMAT("%s.XXXXXX", output->path);
    return mkostemp(output->temporary, O_CLOEXEC);
}

bool output_open(struct output *output, const char *path, bool force, bool careful)
{
    struct stat status;
    bool exists = !stat(path, &status);
    *output = (struct output){0};
    if (exists && S_ISREG(status.st_mode) && !force && (careful || is_capture(path))) {
        complain("%s exists%s; use --force to replace it", path, careful ? "" : ", and is a capture");
        return false;
    }
    /* A device or a pipe is written as it is; a link stays, and what it leads to is replaced. */
    if (exists && !S_ISREG(status.st_mode)) {
        output->file = fopen(path, "we");
    } else {
        output->path = exists ? must(realpath(path, NULL)) : COPY(path);
        int descriptor = create_beside(output);
        output->file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    }
    if (!output->file) {
        complain("cannot write %s: %m", path);
        free(output->path);
        free(output->temporary);
    }
    return output->file != NULL;
}

static bool give_name(struct output *output)
{
    if (!output->temporary) {
        char *own = FORMAT("/proc/self/fd/%d", fileno(output->file)),
             *temporary = FORMAT("%s.%d", output->path, getpid());
        bool linked = !linkat(AT_FDCWD, own, AT_FDCWD, temporary, AT_SYMLINK_FOLLOW);
        free(own);
        if (!linked) {
            free(temporary);
            return false;
        }
        output->temporary = temporary;
    }
    return !rename(output->temporary, output->path);
}

bool output_close(struct output *output, bool keep)
{
    bool kept =
        keep && !fflush(output->file) && !ferror(output->file) && (!output->path || give_name(output));
    if (keep && !kept)
        complain("cannot write %s: %m", output->path ? output->path : "the output");
    if (!kept && output->temporary)
        unlink(output->temporary);
    fclose(output->file);
    free(output->path);
    free(output->temporary);
    *output = (struct output){0};
    return kept;
}
