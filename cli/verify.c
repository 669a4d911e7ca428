#include "cli/command.h"

#include "format/verify.h"

static void print_fault(void *path, const char *fault)
{
    progress_clear();
    printf("%s: %s\n", safe(path), safe(fault));
}

static void show_progress(uint64_t done, uint64_t total)
{
    progress_show("verifying", done, total);
}

static int verify(const struct opened *capture)
{
    struct reader *reader = capture->reader;
    const struct condition *condition = reader_condition(reader);
    struct verification result = verify_capture(reader, print_fault, (void *)capture->path, show_progress);
    progress_clear();
    if (result.faults) {
        printf("%s is damaged: %s\n", safe(capture->path), counted(result.faults, "fault"));
        return EXIT_TROUBLE;
    }
    printf("%s is sound: %s and %s; %s of distinct data in %s\n", safe(capture->path),
           counted(reader_count(reader, RECORD_CALL), "call"),
           counted(reader_count(reader, RECORD_BUILD), "build"), human_size(result.decoded_bytes),
           human_size(condition->size));
    if (result.torn_bytes)
        printf(
            "Its tail is torn, as a crash leaves it: the last %s are an incomplete block, and are ignored\n",
            counted(result.torn_bytes, "byte"));
    else if (!condition->sealed)
        puts("It has no closing index: the program died, is still running, or the file was cut short");
    struct failure ignored;
    const Cap__Stop *stop = reader_definition(reader, RECORD_STOP, 1, &ignored);
    if (stop)
        printf("The recording stopped before the program did: %s\n", safe(stop->reason));
    return EXIT_WELL;
}

static int command_verify(int count, char **words)
{
    static const struct syntax syntax = {
        nullptr,
        "FILE",
        "Check every byte of a capture. Nothing in it is run.\vThe status is 0 if it is sound, or only torn "
        "by a crash, and 2 if it is damaged.",
        1,
        1,
        nullptr,
        false};
    struct request request;
    struct opened capture = {};
    int status =
        request_parse(&request, &syntax, nullptr, count, words) && capture_open(&capture, *request.operands)
            ? verify(&capture)
            : EXIT_TROUBLE;
    reader_close(capture.reader);
    request_free(&request);
    return status;
}

COMMAND(verify, 120, "Check every byte of a capture");
