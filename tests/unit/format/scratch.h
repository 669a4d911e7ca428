/* Captures in memory, for the tests of the format. */
#ifndef TESTS_UNIT_FORMAT_SCRATCH_H
#define TESTS_UNIT_FORMAT_SCRATCH_H

#include "base/must.h"
#include "format/contents.h"
#include "format/store.h"
#include "tests/unit/unit.h"

#include <sys/mman.h>
#include <unistd.h>

struct scratch {
    int descriptor;
    struct writer *writer;
};

static inline struct scratch scratch_open(void)
{
    struct failure why;
    int descriptor = memfd_create("capture", 0);
    return (struct scratch){descriptor,
                            must(writer_create(dup(descriptor), (struct writer_options){}, &why))};
}

static inline struct reader *scratch_read(struct scratch scratch)
{
    struct failure why;
    CU_ASSERT(writer_flush(scratch.writer));
    return must(reader_borrow(scratch.descriptor, UINT64_MAX, &why));
}

static inline void scratch_close(struct scratch scratch)
{
    writer_destroy(scratch.writer);
    close(scratch.descriptor);
}

static inline bool blob_holds(const struct reader *reader, uint64_t blob, const void *data, size_t size)
{
    struct failure why;
    size_t found_size = 0;
    char *found = contents_load(reader, blob, &found_size, &why);
    bool same = found && found_size == size && !memcmp(found, data, size);
    free(found);
    return same;
}

static inline uint64_t noise_at(uint64_t index)
{
    return hash_seeded(&index, sizeof index, 0);
}

#endif
