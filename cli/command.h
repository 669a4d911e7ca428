/* What the commands share: parsing their words, and opening a capture. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "analysis/choice.h"
#include "analysis/typing.h"
#include "base/must.h"
#include "viewer/terminal.h"

#include <argp.h>

struct command {
    const char *name;
    int (*run)(int count, char **words); /* takes the words from its name on, and returns the exit status */
    int place;                           /* in the help */
    const char *summary;
};

/* Adds command_NAME to the table of commands, which the linker gathers. */
#define COMMAND(name, place, summary)                                                                    \
    [[gnu::used, gnu::section("clcap_commands")]] alignas(void *) static struct command entry_##name = { \
        #name, command_##name, place, summary}

#define HELP_CALLS                                                                                           \
    "CALLS is a number (7), a range (3-9 or 12-), a kernel name or glob, 'last' or a build (build:2), or a " \
    "list of these with commas."
#define HELP_DANGER "This runs the capture's kernels, which on a CPU device is running its code."
#define HELP_DEVICE "SEL is PLATFORM[:DEVICE], each an index or part of a name: 'clcap devices' lists them."

/* Keys of options with no letter. A command numbers its own from KEY_OWN. */
enum { KEY_JSON = 0x100, KEY_TYPE, KEY_OWN };

#define OPTION_JSON {"json", KEY_JSON, nullptr, 0, "Print one JSON object a line", 0}
#define OPTION_TYPE                                                                         \
    {"type",                                                                                \
     KEY_TYPE,                                                                              \
     "ARG=TYPE",                                                                            \
     0,                                                                                     \
     "Take an argument to be of this type, such as float4 or one of the program's structs", \
     0}

/* What any command's words may hold. */
struct request {
    char **operands;
    size_t operand_count;
    char **types;
    size_t type_count;
    bool json;
};

struct syntax {
    /* A value named FILE, PATH or OUT may not begin with a hyphen; with "|-" after, it may be just that. */
    const struct argp_option *options;
    const char *usage, *help;
    size_t least, most; /* operands */
    /* Takes one of the command's own options. A failure's words follow the option's name. */
    bool (*take)(void *context, int key, char *value, struct failure *why);
    bool ends_at_operand; /* the first operand and all after it belong to another program */
};

/* Complains, on one line, if it fails. Free the request either way. */
bool request_parse(struct request *request, const struct syntax *syntax, void *context, int count,
                   char **words);
void request_free(struct request *request);

/* A capture with a selection of its calls. */
struct opened {
    const char *path;
    struct reader *reader;
    struct choice choice;
    struct typing *typing;
};

/* Both complain if they fail. Close it either way. `calls` may be null for all. */
bool capture_open(struct opened *capture, const char *path);
bool capture_choose(struct opened *capture, const char *calls, const struct request *request);

/* Chooses again, and keeps the types. */
bool capture_narrow(struct opened *capture, const char *calls);

/* Returns `status`, or at least 2 if damage hid some of the capture, of which it complains. */
int capture_close(struct opened *capture, int status);

#endif
