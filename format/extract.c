#include "format/extract.h"

#include "format/store.h"
#include "format/table.h"

/* Builds may refer to builds; real programs need three levels. */
enum { DEEPEST = 64 };

struct copied_record {
    uint64_t kind_and_number;
    UT_hash_handle hh;
};

static bool copy(struct extraction *extraction, enum block_kind kind, uint64_t number, int depth);

bool extract_has(const struct extraction *extraction, enum block_kind kind, uint64_t number)
{
    uint64_t key = number << 8 | kind;
    struct copied_record *found = nullptr;
    HASH_FIND(hh, extraction->copied, &key, sizeof key, found);
    return found != nullptr;
}

static bool mark(struct extraction *extraction, enum block_kind kind, uint64_t number)
{
    struct copied_record *record = malloc(sizeof *record);
    if (record) {
        record->kind_and_number = number << 8 | kind;
        HASH_ADD(hh, extraction->copied, kind_and_number, sizeof record->kind_and_number, record);
        if (TABLE_ADDED(record))
            return true;
    }
    free(record);
    return FAIL_MEMORY(extraction->why);
}

static bool copy_blob(void *context, uint64_t *blob)
{
    struct extraction *extraction = context;
    return store_copy(extraction->to, extraction->from, blob, extraction->why);
}

static bool copy_build_needs(struct extraction *extraction, const Cap__Build *build, int depth)
{
    bool copied = true;
    for (size_t i = 0; copied && i < build->n_devices; i++)
        copied = copy(extraction, RECORD_DEVICE, build->devices[i], depth);
    for (size_t i = 0; copied && i < build->n_inputs; i++)
        copied = copy(extraction, RECORD_BUILD, build->inputs[i], depth);
    for (size_t i = 0; copied && i < build->n_binaries; i++)
        copied = copy(extraction, RECORD_DEVICE, build->binaries[i]->device, depth) &&
                 copy(extraction, RECORD_BUILD, build->binaries[i]->origin, depth);
    return copied;
}

static bool copy_needs(struct extraction *extraction, enum block_kind kind, const void *message, int depth)
{
    const Cap__Call *call = message;
    switch (kind) {
    case RECORD_CALL:
        return copy(extraction, RECORD_KERNEL, call->kernel, depth) &&
               copy(extraction, RECORD_DEVICE, call->device, depth) &&
               copy(extraction, RECORD_SITE, call->site, depth);
    case RECORD_KERNEL:
        return copy(extraction, RECORD_BUILD, ((const Cap__Kernel *)message)->build, depth);
    case RECORD_BUILD:
        return copy_build_needs(extraction, message, depth);
    default:
        return true;
    }
}

static bool copy(struct extraction *extraction, enum block_kind kind, uint64_t number, int depth)
{
    if (!reader_find(extraction->from, kind, number) || extract_has(extraction, kind, number))
        return true;
    if (depth > DEEPEST)
        return FAIL(extraction->why, "builds are nested more than %d deep", DEEPEST);
    ProtobufCMessage *message = reader_load(extraction->from, kind, number, extraction->why);
    bool copied = message && mark(extraction, kind, number) &&
                  copy_needs(extraction, kind, message, depth + 1) &&
                  record_each_blob(message, copy_blob, extraction) &&
                  (writer_add(extraction->to, kind, number, message) ||
                   FAIL(extraction->why, "%s", writer_failure(extraction->to)));
    record_free(message);
    if (kind == RECORD_CALL)
        return copied && copy(extraction, RECORD_INPUTS, number, 0) &&
               copy(extraction, RECORD_OUTPUTS, number, 0) && copy(extraction, RECORD_ATTENTION, number, 0);
    return copied && (kind != RECORD_BUILD || copy(extraction, RECORD_BUILD_RESULT, number, 0));
}

bool extract_record(struct extraction *extraction, enum block_kind kind, uint64_t number)
{
    return copy(extraction, kind, number, 0);
}

bool extract_all(struct extraction *extraction, enum block_kind kind, uint64_t first)
{
    for (uint64_t number = first - 1; (number = reader_next(extraction->from, kind, number));)
        if (!copy(extraction, kind, number, 0))
            return false;
    return true;
}

void extraction_free(struct extraction *extraction)
{
    TABLE_FREE(extraction->copied);
}
