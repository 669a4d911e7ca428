/* clcap: finds the command and runs it. */
#include "cli/command.h"

#include <errno.h>

extern struct command first_command[] __asm__("__start_clcap_commands"), commands_end[] __asm__(
                                                                             "__stop_clcap_commands");

static int by_place(const void *left, const void *right)
{
    return ((const struct command *)left)->place - ((const struct command *)right)->place;
}

static void print_help(FILE *out)
{
    fputs("Usage: clcap COMMAND [OPTION...] [WORD...]\nRecords the kernel calls of an OpenCL program, and "
          "replays them alone on any device.\n\n",
          out);
    for (const struct command *command = first_command; command < commands_end; command++)
        fprintf(out, "  %-9s%s\n", command->name, command->summary);
    fputs("\nStart with 'clcap record -- PROGRAM'. 'clcap COMMAND --help' gives a command's options.\n", out);
}

static int run(int count, char **words)
{
    const char *name = *words;
    if (!strcmp(name, "help") && count > 1)
        return run(2, (char *[]){words[1], "--help", nullptr});
    if (!strcmp(name, "help") || !strcmp(name, "--help") || !strcmp(name, "-h")) {
        print_help(stdout);
        return EXIT_WELL;
    }
    if (!strcmp(name, "--version") || !strcmp(name, "-V")) {
        printf("clcap %s (capture format %d)\n", CLCAP_VERSION, CAPTURE_VERSION);
        return EXIT_WELL;
    }
    char *names = nullptr;
    for (const struct command *command = first_command; command < commands_end; command++)
        if (!strcmp(name, command->name))
            return command->run(count, words);
    for (const struct command *command = first_command; command < commands_end; command++)
        text_append(&names, ", ", "%s", command->name);
    complain("'%s' is no command; there are: %s", name, names);
    free(names);
    return EXIT_TROUBLE;
}

int main(int count, char **words)
{
    /* NOLINTNEXTLINE(clang-analyzer-security.PointerSub): the linker makes them the ends of one array. */
    qsort(first_command, commands_end - first_command, sizeof *first_command, by_place);
    if (count < 2) {
        print_help(stderr);
        return EXIT_TROUBLE;
    }
    int status = run(count - 1, words + 1);
    progress_end();
    if (!fflush(stdout) && !ferror(stdout))
        return status;
    complain("cannot write to standard output: %m");
    return EXIT_TROUBLE;
}
