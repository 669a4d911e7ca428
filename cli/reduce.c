/* `reduce`: a smaller capture of a call that still fails. */
#include "cli/command.h"

#include "cli/output.h"
#include "export/save.h"
#include "why/bytes.h"
#include "why/inquiry.h"
#include "why/reduction.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>

enum { DEFAULT_BUDGET = 300, LONGEST_INQUIRY = 60, KEY_REDUCE_BUDGET = KEY_OWN, KEY_NO_CVISE };

struct wishes {
    const char *device, *output;
    uint64_t budget;
    bool force, no_cvise;
};

static struct lab lab;
static volatile sig_atomic_t interrupted;

static bool take_option(void *context, int key, char *value, struct failure *why)
{
    struct wishes *wishes = context;
    wishes->force |= key == 'f';
    wishes->no_cvise |= key == KEY_NO_CVISE;
    if (key == 'd')
        wishes->device = value;
    if (key == 'o')
        wishes->output = value;
    return key != KEY_REDUCE_BUDGET || parse_duration(value, &wishes->budget, why);
}

/* Every step stops when the time is up, and leaves the best so far. */
static void end_early(int)
{
    interrupted = true;
    lab.deadline = 0;
}

static uint64_t work_items(const struct call *call)
{
    struct grid grid = grid_of(call->launch);
    return grid.global[0] * grid.global[1] * grid.global[2];
}

static const char *failing_command(const struct reduction *reduction)
{
    static const char *const commands[] = {[SYMPTOM_GUARD] = "replay --guard",
                                           [SYMPTOM_OCLGRIND] = "replay --oclgrind",
                                           [SYMPTOM_CRASH] = "replay",
                                           [SYMPTOM_HANG] = "replay --timeout 10",
                                           [SYMPTOM_NAN] = "why",
                                           [SYMPTOM_DIFFERENCE] = "replay"};
    return commands[reduction->answer->symptom.kind];
}

/* By index, since C-Vise may have renamed the arguments. For the caller to free. */
static char *kept_types(const struct reduction *reduction)
{
    char *text = COPY("");
    for (size_t i = 0; i < reduction->original.launch->n_arguments; i++) {
        const struct typed_argument *argument = &reduction->typed.arguments[i];
        if (argument->origin == TYPE_FROM_USER)
            text_append(&text, "", " --type %s",
                        shell_word(transient(FORMAT("%zu=%s", i, argument->type->name))));
    }
    return text;
}

static void report(const struct reduction *reduction, const char *path, uint64_t size)
{
    const struct answer *answer = reduction->answer;
    const struct call *before = &reduction->original, *after = &reduction->best.call;
    progress_end();
    printf("call %" PRIu64 " %s: %s: %s\n", answer->number, safe(answer->kernel), cause_name(answer->cause),
           safe(answer->summary));
    printf("  work-items: %s, from %s\n", human_count(work_items(after)), human_count(work_items(before)));
    printf("  memory: %s, from %s\n", human_size(call_memory(after)), human_size(call_memory(before)));
    printf("  source: %s, from %s\n", human_size(specimen_source_size(&lab, &reduction->best)),
           human_size(specimen_source_size(&lab, &(struct specimen){.call = *before})));
    for (size_t i = 0; i < reduction->remarks.count; i++)
        printf("  %s\n", safe(reduction->remarks.items[i]));
    if (answer->symptom.kind == SYMPTOM_DIFFERENCE)
        printf("  its recorded outputs are those of %s%s%s\n",
               safe(lab_name(&lab, answer->symptom.reference)), answer->symptom.variant ? " " : "",
               variant_name(answer->symptom.variant));
    printf("wrote %s (%s), the smallest of %s\n", safe(path), human_size(size),
           counted(reduction->tries, "candidate"));
    char *types = kept_types(reduction);
    printf("  it still fails: clcap %s %s%s\n", failing_command(reduction), safe(shell_word(path)),
           safe(types));
    printf("  next: clcap export %s %" PRIu64 " --to c -o report%s\n", safe(shell_word(path)), answer->number,
           safe(types));
    free(types);
}

static bool save(struct reduction *reduction, struct output *output, struct failure *why)
{
    struct specimen *best = &reduction->best;
    const struct symptom *symptom = &reduction->answer->symptom;
    return save_call(lab.reader,
                     (struct saved_call){&best->call, &best->trial, reduction_outputs(reduction),
                                         symptom->target->description},
                     fileno(output->file), why);
}

static enum exit_status shrink(const struct answer *answer, const struct wishes *wishes,
                               struct output *output)
{
    struct failure why;
    struct reduction reduction;
    struct stat file = {};
    progress_begin("reducing");
    bool done = reduction_open(&reduction, &lab, answer, &why);
    if (done) {
        reduction_run(&reduction, !wishes->no_cvise);
        if (!lab_time_left(&lab))
            lines_add(&reduction.remarks, "%s, so this is the best so far",
                      interrupted ? "it was interrupted" : "the time ran out (see --budget)");
        done = save(&reduction, output, &why) && !fstat(fileno(output->file), &file);
    }
    if (!done)
        complain("call %" PRIu64 " was not reduced: %s", answer->number, why.text);
    if ((done = output_close(output, done)))
        report(&reduction, wishes->output, file.st_size);
    reduction_close(&reduction);
    return done && !interrupted ? EXIT_WELL : EXIT_TROUBLE;
}

static enum exit_status reduce(struct opened *capture, uint64_t number, const struct wishes *wishes,
                               struct output *output)
{
    struct failure why;
    struct answer answer = {};
    uint64_t end = clock_now() + wishes->budget, longest = LONGEST_INQUIRY * SECOND;
    enum exit_status status = EXIT_TROUBLE;
    lab = (struct lab){.reader = capture->reader,
                       .typing = capture->typing,
                       .path = capture->path,
                       .budget = wishes->budget / 2 < longest ? wishes->budget / 2 : longest};
    if (!lab_open(&lab, wishes->device, &why)) {
        complain("%s", why.text);
    } else {
        progress_begin("experiments");
        inquire_call(&lab, number, DEPTH_FULL, &answer);
        lab.budget = wishes->budget;
        lab.deadline = end;
        /* A second interrupt ends clcap at once. */
        struct sigaction action = {.sa_handler = end_early, .sa_flags = SA_RESTART | SA_RESETHAND};
        sigaction(SIGINT, &action, nullptr);
        sigaction(SIGTERM, &action, nullptr);
        if (answer.symptom.kind)
            status = shrink(&answer, wishes, output);
        else
            complain("call %" PRIu64
                     " has no failure that it shows alone, so there is nothing to reduce (%s: %s)",
                     number, cause_name(answer.cause), answer.summary);
    }
    answer_free(&answer);
    lab_close(&lab);
    return status;
}

static int command_reduce(int count, char **words)
{
    static const struct argp_option options[] = {
        {"output", 'o', "PATH", 0, "Write the smaller capture here", 0},
        {"force", 'f', nullptr, 0, "Replace a file that is there", 0},
        {"budget", KEY_REDUCE_BUDGET, "SECONDS", 0, "Spend at most this (default 300)", 0},
        {"device", 'd', "SEL", 0, "Start from this device (default: the recorded one, else the first)", 0},
        {"no-cvise", KEY_NO_CVISE, nullptr, 0, "Leave the kernel's own text as it is", 0},
        OPTION_TYPE,
        {}};
    static const struct syntax syntax = {
        options,
        "FILE CALL -o PATH",
        "Shrink a failing call while it fails in the same way: fewer work-groups, less memory, fewer options "
        "and less source. An interrupt keeps the best so far. " HELP_DANGER "\v" HELP_DEVICE
        "\n\nThe status is 0 if it wrote a capture and was not interrupted, and else 2.",
        2,
        2,
        take_option,
        false};
    struct request request;
    struct wishes wishes = {.budget = DEFAULT_BUDGET * SECOND};
    struct opened capture = {};
    struct output output = {};
    struct call call = {};
    struct failure why;
    enum exit_status status = EXIT_TROUBLE;
    bool parsed = request_parse(&request, &syntax, &wishes, count, words);
    if (parsed && !wishes.output) {
        complain("reduce needs a place for its result: -o PATH");
    } else if (parsed && capture_open(&capture, *request.operands) &&
               capture_choose(&capture, request.operands[1], &request)) {
        if (!choice_load_one(&call, &capture.choice, request.operands[1], &why))
            complain("%s: %s", capture.path, why.text);
        else if (output_open(&output, wishes.output, wishes.force, true))
            status = reduce(&capture, call.number, &wishes, &output);
    }
    if (output.file)
        output_close(&output, false);
    call_free(&call);
    request_free(&request);
    return capture_close(&capture, status);
}

COMMAND(reduce, 110, "Shrink a failing call while it still fails");
