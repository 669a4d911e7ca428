#include "tests/unit/format/scratch.h"

#include "base/places.h"
#include "format/compact.h"

#include <fcntl.h>

static bool no_build(uint64_t)
{
    return false;
}

/* One letter for each call: it ran, failed on the device, was refused (x), or has not ended (?). */
static void write_endings(struct writer *writer, const char *endings)
{
    for (uint64_t number = 1; *endings; number++, endings++) {
        Cap__Outputs outputs = CAP__OUTPUTS__INIT;
        outputs.rejected = *endings == 'x';
        outputs.status = outputs.rejected || *endings == 'f' ? -5 : 0;
        writer_add(writer, RECORD_CALL, number, &(Cap__Call)CAP__CALL__INIT);
        if (outputs.status)
            writer_add(writer, RECORD_ATTENTION, number, &(Cap__Attention)CAP__ATTENTION__INIT);
        if (*endings != '?')
            writer_add(writer, RECORD_OUTPUTS, number, &outputs);
    }
}

/* `kept` has a dash for each call that --last 2 drops. */
static bool keeps(const char *endings, const char *kept)
{
    struct failure why;
    struct scratch scratch = scratch_open();
    write_endings(scratch.writer, endings);
    char *folder = must(scratch_folder(&why)), *temporary = FORMAT("%s/new", folder),
         *path = FORMAT("%s/run", folder);
    bool right = writer_compact(scratch.writer, 2, no_build, open(temporary, O_RDWR | O_CREAT, 0600),
                                temporary, path, &why);
    struct reader *reader = must(reader_open(path, &why));
    for (size_t i = 0; kept[i]; i++)
        right &= !reader_find(reader, RECORD_CALL, i + 1) == (kept[i] == '-');
    reader_close(reader);
    scratch_close(scratch);
    free(folder), free(temporary), free(path);
    return right;
}

TEST(launches_after_a_fault_do_not_push_out_the_culprit)
{
    CU_ASSERT(keeps("r?rrr", "-?-rr"));
    CU_ASSERT(keeps("xrrr", "--rr"));
    CU_ASSERT(keeps("rrrfxxxx", "-rrf--xx"));
    CU_ASSERT(keeps("rrrffffff", "-rrff--ff"));
}
