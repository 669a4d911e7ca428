#include "tests/unit/format/scratch.h"

#include "format/call.h"
#include "format/scan.h"
#include "format/verify.h"

enum { WORDS = 40 };

static void fill(uint64_t *words, uint64_t call)
{
    for (size_t i = 0; i < WORDS; i++)
        words[i] = call % 2 ? noise_at(call * WORDS + i) : call + i;
}

static void write_more_calls(struct writer *writer, uint64_t written, uint64_t count)
{
    for (uint64_t place = written; place < count; place++) {
        uint64_t words[WORDS], blobs[2], number = (place ^ 1) + 1; /* not quite in order */
        Cap__Region region = CAP__REGION__INIT;
        Cap__Call call = CAP__CALL__INIT;
        Cap__Inputs inputs = CAP__INPUTS__INIT;
        Cap__Outputs outputs = CAP__OUTPUTS__INIT;
        region.size = region.allocation_size = sizeof words;
        call.kernel = call.device = call.n_regions = inputs.n_contents = outputs.n_contents = 1;
        call.regions = (Cap__Region *[]){&region};
        for (int after = 0; after < 2; after++) {
            fill(words, number + after);
            store_bytes(writer, words, sizeof words, false, &blobs[after]);
        }
        inputs.contents = blobs;
        outputs.contents = blobs + 1;
        writer_add(writer, RECORD_CALL, number, &call);
        writer_add(writer, RECORD_INPUTS, number, &inputs);
        writer_add(writer, RECORD_OUTPUTS, number, &outputs);
    }
}

static void write_calls(struct writer *writer, uint64_t count)
{
    Cap__Kernel kernel = CAP__KERNEL__INIT;
    kernel.name = "k";
    writer_add(writer, RECORD_DEVICE, 1, &(Cap__Device)CAP__DEVICE__INIT);
    writer_add(writer, RECORD_KERNEL, 1, &kernel);
    write_more_calls(writer, 0, count);
}

/* Counts the calls that read whole, and fails if any gives a wrong value. */
static uint64_t count_true_calls(struct reader *reader)
{
    uint64_t count = 0, words[WORDS];
    for (uint64_t number = 0; (number = reader_next(reader, RECORD_CALL, number));) {
        struct failure why;
        struct call call;
        char *found = call_load(&call, reader, number, &why) && call.state == CALL_COMPLETE
                          ? contents_load(reader, call.regions->after, nullptr, &why)
                          : nullptr;
        fill(words, number + 1);
        CU_ASSERT(!found || !memcmp(found, words, sizeof words));
        count += found != nullptr;
        free(found);
        call_free(&call);
    }
    return count;
}

static void ignore(void *, const char *)
{
}

TEST(the_index_and_a_scan_find_the_same)
{
    enum { CALLS = 9000 };
    struct scratch scratch = scratch_open();
    write_calls(scratch.writer, CALLS);
    for (int sealed = 0; sealed < 2; sealed++) {
        struct reader *reader = scratch_read(scratch);
        CU_ASSERT(reader_condition(reader)->sealed == sealed);
        CU_ASSERT(count_true_calls(reader) == CALLS && reader_last(reader, RECORD_CALL) == CALLS);
        CU_ASSERT(!reader_find(reader, RECORD_CALL, CALLS + 1) &&
                  !verify_capture(reader, ignore, nullptr, nullptr).faults);
        reader_close(reader);
        writer_seal(scratch.writer);
    }
    scratch_close(scratch);
}

static bool note_end(void *context, uint64_t offset, const struct block_header *header)
{
    if (block_kind(header) == BLOCK_END)
        *(uint64_t *)context = offset + sizeof *header + header->length;
    return true;
}

TEST(a_long_capture_has_end_blocks_that_do_not_seal_it)
{
    struct scratch scratch = scratch_open();
    write_calls(scratch.writer, 12000);
    struct reader *reader = scratch_read(scratch);
    struct failure why;
    uint64_t end = 0;
    scan_blocks(reader, sizeof(struct file_header), &(struct condition){.size = writer_size(scratch.writer)},
                note_end, &end);
    CU_ASSERT_FATAL(end && count_true_calls(reader) == 12000);
    struct block_header header = {};
    uint64_t found = scan_for_last_end(reader, writer_size(scratch.writer));
    reader_bytes(reader, found, &header, sizeof header);
    CU_ASSERT(found + sizeof header + header.length == end);
    reader_close(reader);
    reader = must(reader_borrow(scratch.descriptor, end, &why));
    CU_ASSERT(!reader_condition(reader)->sealed && !verify_capture(reader, ignore, nullptr, nullptr).faults);
    reader_close(reader);
    scratch_close(scratch);
}

TEST(a_torn_file_is_read_from_its_last_index)
{
    enum { INDEXED = 5000, CALLS = 6000 };
    struct scratch scratch = scratch_open();
    write_calls(scratch.writer, INDEXED);
    writer_seal(scratch.writer);
    write_more_calls(scratch.writer, INDEXED, CALLS);
    writer_seal(scratch.writer);
    struct failure why;
    struct reader *reader = must(reader_borrow(scratch.descriptor, writer_size(scratch.writer) - 1, &why));
    CU_ASSERT(!reader_condition(reader)->sealed && reader_condition(reader)->torn_bytes);
    CU_ASSERT(count_true_calls(reader) == CALLS && reader_count(reader, RECORD_CALL) == CALLS &&
              reader_last(reader, RECORD_CALL) == CALLS &&
              !verify_capture(reader, ignore, nullptr, nullptr).faults);
    /* A walk from the start would meet this damage. */
    CU_ASSERT(pwrite(scratch.descriptor, "damage", 6, (off_t)reader_find(reader, RECORD_CALL, 7)) == 6);
    reader_close(reader);
    reader = must(reader_borrow(scratch.descriptor, writer_size(scratch.writer) - 1, &why));
    CU_ASSERT(!reader_condition(reader)->damaged_bytes && count_true_calls(reader) == CALLS - 1 &&
              verify_capture(reader, ignore, nullptr, nullptr).faults);
    reader_close(reader);
    scratch_close(scratch);
}

/* Each seal closes a page. With a stride of 1 they do not overlap, and with the largest all do. */
TEST(records_are_found_however_the_pages_overlap)
{
    enum { PAGES = 100, IN_A_PAGE = 3, RECORDS = PAGES * IN_A_PAGE };
    const uint64_t strides[] = {1, 10, PAGES};
    for (const uint64_t *stride = strides; stride < strides + COUNT(strides); stride++) {
        struct scratch scratch = scratch_open();
        for (uint64_t page = 0; page < PAGES; page++) {
            for (uint64_t i = 0; i < IN_A_PAGE; i++)
                writer_add(scratch.writer, RECORD_ATTENTION,
                           2 + 2 * ((page / *stride * IN_A_PAGE + i) * *stride + page % *stride),
                           &(Cap__Attention)CAP__ATTENTION__INIT);
            writer_seal(scratch.writer);
        }
        struct reader *reader = scratch_read(scratch);
        for (uint64_t i = 0; i < 2 * (uint64_t)RECORDS; i++) {
            uint64_t number = i * 77 % (2 * (uint64_t)RECORDS);
            CU_ASSERT(reader_next(reader, RECORD_ATTENTION, number) == number / 2 * 2 + 2);
            CU_ASSERT(!reader_find(reader, RECORD_ATTENTION, number + 1) == !(number % 2));
        }
        CU_ASSERT(reader_condition(reader)->sealed &&
                  !verify_capture(reader, ignore, nullptr, nullptr).faults);
        reader_close(reader);
        scratch_close(scratch);
    }
}

TEST(a_file_cut_anywhere_opens)
{
    struct scratch scratch = scratch_open();
    write_calls(scratch.writer, 4);
    writer_seal(scratch.writer);
    uint64_t known = 0;
    for (uint64_t length = sizeof(struct file_header); length <= writer_size(scratch.writer); length++) {
        struct failure why;
        struct reader *reader = must(reader_borrow(scratch.descriptor, length, &why));
        uint64_t count = count_true_calls(reader);
        CU_ASSERT(count >= known && !reader_condition(reader)->damaged_bytes &&
                  !verify_capture(reader, ignore, nullptr, nullptr).faults);
        known = count;
        reader_close(reader);
    }
    CU_ASSERT(known == 4);
    scratch_close(scratch);
}

TEST(any_changed_byte_is_found_and_costs_little)
{
    for (int sealed = 0; sealed < 2; sealed++) {
        struct scratch scratch = scratch_open();
        write_calls(scratch.writer, 4);
        CU_ASSERT(sealed ? writer_seal(scratch.writer) : writer_flush(scratch.writer));
        uint8_t *bytes = mmap(nullptr, writer_size(scratch.writer), PROT_READ | PROT_WRITE, MAP_SHARED,
                              scratch.descriptor, 0);
        for (uint64_t place = 0; place < writer_size(scratch.writer); place++) {
            struct failure why;
            bytes[place] ^= 1 << place % 8;
            struct reader *reader = reader_borrow(scratch.descriptor, UINT64_MAX, &why);
            CU_ASSERT(reader ? verify_capture(reader, ignore, nullptr, nullptr).faults > 0
                             : place < sizeof(struct file_header));
            /* All calls need the kernel's record, which comes first. */
            CU_ASSERT(!reader || count_true_calls(reader) >= (place < 100 ? 0 : 3));
            reader_close(reader);
            bytes[place] ^= 1 << place % 8;
        }
        munmap(bytes, writer_size(scratch.writer));
        scratch_close(scratch);
    }
}

TEST(a_call_that_points_outside_its_memory_is_refused)
{
    struct scratch scratch = scratch_open();
    write_calls(scratch.writer, 0);
    Cap__Region region = CAP__REGION__INIT;
    Cap__Argument argument = CAP__ARGUMENT__INIT;
    Cap__Call launch = CAP__CALL__INIT;
    region.size = region.allocation_size = argument.size = 16;
    argument.kind = CAP__ARGUMENT__KIND__BUFFER;
    launch.kernel = launch.n_regions = launch.n_arguments = 1;
    launch.regions = (Cap__Region *[]){&region};
    launch.arguments = (Cap__Argument *[]){&argument};
    const uint64_t offsets[] = {0, 1, UINT64_MAX - 8};
    for (size_t i = 0; i < COUNT(offsets); i++) {
        argument.offset = offsets[i];
        writer_add(scratch.writer, RECORD_CALL, i + 1, &launch);
    }
    struct reader *reader = scratch_read(scratch);
    for (size_t i = 0; i < COUNT(offsets); i++) {
        struct failure why;
        struct call call;
        CU_ASSERT(call_load(&call, reader, i + 1, &why) == (i == 0));
        call_free(&call);
    }
    reader_close(reader);
    scratch_close(scratch);
}
