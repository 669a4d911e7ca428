/* Reads a capture whose checksums have been made right again, so that what lies behind them is reached. */
#include "analysis/recordings.h"
#include "base/must.h"
#include "format/extract.h"
#include "format/verify.h"
#include "viewer/dump_cut.h"
#include "viewer/listing.h"
#include "viewer/show.h"

#include <sys/mman.h>
#include <unistd.h>

static void mend_checksums(uint8_t *data, size_t size)
{
    struct file_header file;
    struct block_header header;
    if (size < sizeof file)
        return;
    memcpy(&file, data, sizeof file);
    file.checksum = file_header_checksum(&file);
    memcpy(data, &file, sizeof file);
    for (size_t at = sizeof file; at + sizeof header <= size; at += sizeof header + header.length) {
        memcpy(&header, data + at, sizeof header);
        if (header.length > size - at - sizeof header)
            return;
        header.checksum = block_checksum(block_kind(&header), data + at + sizeof header, header.length);
        header.check = block_header_check(&header, at);
        memcpy(data + at, &header, sizeof header);
    }
}

static void ignore(void *, const char *)
{
}

static void dump_argument(const struct reader *reader, const struct call *call,
                          const struct typed_call *typed, size_t index)
{
    enum { LARGEST = 2048 };
    static bool (*const formats[])(const struct dump *, struct failure *) = {dump_text, dump_csv, dump_raw,
                                                                             dump_npy, dump_png};
    const Cap__Argument *argument = call->launch->arguments[index];
    struct failure why;
    struct contents contents;
    if (!argument_has_memory(argument) || argument->size > LARGEST ||
        !contents_open(&contents, reader, call->regions[argument->region].before, &why))
        return;
    struct dump dump = {stdout, "a", typed->arguments[index].type, &contents, .offset = argument->offset};
    if (cut_apply(&(struct cut){}, &dump, argument, nullptr, &why))
        formats[(call->number + index) % COUNT(formats)](&dump, &why);
    contents_close(&contents);
}

static void expect_no_difference(void *, const struct result *results, size_t)
{
    if (results->verdict == VERDICT_DIFFERS && results->number == results->other_number)
        abort();
}

static void compare_with_itself(const struct choice *choice)
{
    struct typing *typing = typing_open(choice->reader, nullptr, 0);
    struct recordings recordings = {{choice, choice}, {"a", "b"}, {typing, typing}, .shards = 1};
    recordings_compare(&recordings, (struct result_sink){expect_no_difference, nullptr});
    typing_close(typing);
}

static void look_at_calls(struct reader *reader)
{
    struct failure why;
    for (uint64_t number = 0; (number = reader_next(reader, RECORD_CALL, number));) {
        struct call call;
        struct typed_call typed;
        if (!call_load(&call, reader, number, &why))
            continue;
        typing_apply_quickly(&call, &typed);
        show_call(reader, &call, &typed, false, &why);
        show_call_as_json(reader, &call, &typed, false, &why);
        show_source(reader, call.kernel->build, true, &why);
        for (size_t i = 0; i < call.launch->n_arguments; i++)
            dump_argument(reader, &call, &typed, i);
        typed_call_free(&typed);
        call_free(&call);
    }
}

static void copy_calls(struct reader *reader)
{
    struct failure why;
    struct extraction extraction = {
        .from = reader,
        .to = must(writer_create(memfd_create("copy", 0), (struct writer_options){}, &why)),
        .why = &why};
    extract_all(&extraction, RECORD_CALL, 1);
    extraction_free(&extraction);
    writer_destroy(extraction.to);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *copy = memcpy(NEW_ARRAY(uint8_t, size), data, size);
    if (size % 16)
        mend_checksums(copy, size);
    int descriptor = memfd_create("capture", 0);
    struct failure why;
    struct reader *reader =
        write(descriptor, copy, size) == (ssize_t)size ? reader_borrow(descriptor, size, &why) : nullptr;
    struct choice choice;
    if (reader) {
        if (choice_open(&choice, reader, nullptr, &why)) {
            list_calls(&choice, size % 2);
            compare_with_itself(&choice);
            choice_close(&choice);
        }
        list_builds(reader, nullptr, size % 2);
        list_history(reader, size % 2);
        look_at_calls(reader);
        copy_calls(reader);
        verify_capture(reader, ignore, nullptr, nullptr);
    }
    reader_close(reader);
    close(descriptor);
    free(copy);
    return 0;
}
