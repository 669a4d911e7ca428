/* clcap: finds the command and runs it. */
#include "cli/command.h"

#include <errno.h>

static const struct {
    const char *name;
    int (*run)(int count, char **words);
    const char *summary;
} COMMANDS[] = {
    {"record", command_record, "Run a program and record its kernel calls"},
    {"list", command_list, "List a capture's calls"},
    {"show", command_show, "Show one call: its signature, arguments and what it changed"},
    {"dump", command_dump, "Write out one argument as text, CSV, .npy, raw bytes or PNG"},
    {"devices", command_devices, "List the devices, with the selectors that pick them"},
    {"replay", command_replay, "Rerun calls from their inputs and compare with the recording"},
    {"diff", command_diff, "Compare devices, or two captures"},
    {"verify", command_verify, "Check every byte of a capture"},
};

static void print_help(FILE *out)
{
    fputs("Usage: clcap COMMAND [OPTION...] [WORD...]\nRecords the kernel calls of an OpenCL program, and "
          "replays them alone on any device.\n\n",
          out);
    for (size_t i = 0; i < COUNT(COMMANDS); i++)
        fprintf(out, "  %-9s%s\n", COMMANDS[i].name, COMMANDS[i].summary);
    fputs("\nStart with 'clcap record -- PROGRAM'. 'clcap COMMAND --help' gives a command's options.\n", out);
}

static int run(int count, char **words)
{
    const char *name = *words;
    if (!strcmp(name, "help") && count > 1)
        return run(2, (char *[]){words[1], "--help", NULL});
    if (!strcmp(name, "help") || !strcmp(name, "--help") || !strcmp(name, "-h")) {
        print_help(stdout);
        return EXIT_WELL;
    }
    if (!strcmp(name, "--version") || !strcmp(name, "-V")) {
        printf("clcap %s (capture format %d)\n", CLCAP_VERSION, CAPTURE_VERSION);
        return EXIT_WELL;
    }
    char *names = NULL;
    for (size_t i = 0; i < COUNT(COMMANDS); i++)
        if (!strcmp(name, COMMANDS[i].name))
            return COMMANDS[i].run(count, words);
    for (size_t i = 0; i < COUNT(COMMANDS); i++)
        text_append(&names, ", ", "%s", COMMANDS[i].name);
    complain("'%s' is no command; there are: %s", name, names);
    free(names);
    return EXIT_TROUBLE;
}

int main(int count, char **words)
{
    if (count < 2) {
        print_help(stderr);
        return EXIT_TROUBLE;
    }
    int status = run(count - 1, words + 1);
    if (!fflush(stdout) && !ferror(stdout))
        return status;
    complain("cannot write to standard output: %m");
    return EXIT_TROUBLE;
}
