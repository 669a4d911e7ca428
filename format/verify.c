#include "format/verify.h"

#include "format/array.h"
#include "format/call.h"
#include "format/codec.h"
#include "format/contents.h"
#include "format/pool.h"
#include "format/scan.h"

#include <inttypes.h>

enum { BATCH = 1024 };

struct checker {
    struct reader *reader;
    void (*report)(void *context, const char *fault);
    void *context;
    void (*progress)(uint64_t done, uint64_t total);
    struct verification result;
    uint64_t records[RECORD_KINDS_END];
    size_t waiting;
    struct waiting_chunk {
        uint64_t offset;
        uint64_t size; /* 0 if it is damaged */
    } chunks[BATCH];
};

static void note(struct checker *checker, const struct failure *why)
{
    checker->result.faults++;
    checker->report(checker->context, why->text);
}

static void decode_chunk(void *context, size_t index)
{
    struct checker *checker = context;
    struct waiting_chunk *chunk = &checker->chunks[index];
    struct failure ignored;
    struct contents contents;
    struct codec *codec = codec_take();
    chunk->size = 0;
    if (codec && contents_open(&contents, checker->reader, chunk->offset, &ignored)) {
        if (contents_read_chunk(&contents, 0, codec_input(codec), &ignored))
            chunk->size = contents.size;
        contents_close(&contents);
    }
    if (codec)
        codec_give_back(codec);
}

static void check_waiting_chunks(struct checker *checker)
{
    pool_run(checker->waiting, decode_chunk, checker);
    for (size_t i = 0; i < checker->waiting; i++) {
        struct failure why;
        checker->result.chunks++;
        checker->result.decoded_bytes += checker->chunks[i].size;
        if (!checker->chunks[i].size && !reader_damaged(checker->chunks[i].offset, &why))
            note(checker, &why);
    }
    checker->waiting = 0;
}

struct blob_check {
    const struct reader *reader;
    struct failure *why;
};

static bool blob_exists(void *context, uint64_t *blob)
{
    struct blob_check *check = context;
    struct blob_prefix key;
    return contents_peek(check->reader, *blob, &key, check->why);
}

static bool check_record(struct checker *checker, uint64_t offset, const struct block_header *header,
                         struct failure *why)
{
    enum block_kind kind = block_kind(header);
    checker->records[kind]++;
    if (reader_find(checker->reader, kind, block_number(header)) != offset)
        return FAIL(why, "the record at byte %" PRIu64 " is repeated, or is not in the index", offset);
    ProtobufCMessage *message = reader_load(checker->reader, kind, block_number(header), why);
    bool sound =
        message && record_each_blob(message, blob_exists, &(struct blob_check){checker->reader, why});
    record_free(message);
    return sound;
}

static bool check_other_block(struct checker *checker, uint64_t offset, struct failure *why)
{
    struct block_header header;
    struct contents contents;
    void *payload = reader_block(checker->reader, offset, &header, why);
    if (!payload)
        return false;
    free(payload);
    if (block_kind(&header) != BLOCK_LIST)
        return true;
    bool sound = contents_open(&contents, checker->reader, offset, why);
    contents_close(&contents);
    return sound;
}

static bool check_block(void *context, uint64_t offset, const struct block_header *header)
{
    struct checker *checker = context;
    struct failure why;
    if (checker->progress)
        checker->progress(offset, reader_condition(checker->reader)->size);
    if (block_kind(header) == BLOCK_CHUNK) {
        checker->chunks[checker->waiting++].offset = offset;
        if (checker->waiting == BATCH)
            check_waiting_chunks(checker);
    } else if (!(record_descriptor(block_kind(header)) ? check_record(checker, offset, header, &why)
                                                       : check_other_block(checker, offset, &why))) {
        note(checker, &why);
    }
    return true;
}

static bool size_is(const struct reader *reader, uint64_t blob, uint64_t size, struct failure *why)
{
    struct blob_prefix key;
    return contents_peek(reader, blob, &key, why) &&
           (!blob || key.size == size || FAIL(why, "the contents of a region do not have its size"));
}

static bool check_call(struct reader *reader, uint64_t number, struct failure *why)
{
    struct call call;
    if (!call_load(&call, reader, number, why))
        return false;
    bool sound = reader_definition(reader, RECORD_DEVICE, call.launch->device, why) &&
                 (!call.kernel->build || reader_definition(reader, RECORD_BUILD, call.kernel->build, why));
    for (size_t i = 0; sound && i < call.region_count; i++) {
        const struct call_region *region = &call.regions[i];
        sound = size_is(reader, region->before, region->shape->size, why) &&
                size_is(reader, region->after, region->shape->size, why);
    }
    call_free(&call);
    return sound;
}

static void check_structure(struct checker *checker)
{
    struct failure why;
    for (enum block_kind kind = RECORD_FIRST; kind < RECORD_KINDS_END; kind++)
        if (checker->records[kind] != reader_count(checker->reader, kind)) {
            failure_set(&why, "the index names %s records that are not in the file",
                        record_descriptor(kind)->short_name);
            note(checker, &why);
        }
    for (uint64_t number = 0; (number = reader_next(checker->reader, RECORD_CALL, number));)
        if (!check_call(checker->reader, number, &why)) {
            failure_set(&why, "call %" PRIu64 ": %s", number, why.text);
            note(checker, &why);
        }
}

struct verification verify_capture(struct reader *reader, void (*report)(void *context, const char *fault),
                                   void *context, void (*progress)(uint64_t done, uint64_t total))
{
    struct checker checker = {.reader = reader, .progress = progress, .report = report, .context = context};
    struct condition condition = {.size = reader_condition(reader)->size};
    scan_blocks(reader, &condition, check_block, &checker);
    check_waiting_chunks(&checker);
    if (condition.damaged_bytes) {
        struct failure why;
        failure_set(&why, "the capture is damaged at byte %" PRIu64 ": %" PRIu64 " bytes belong to no block",
                    condition.first_damage, condition.damaged_bytes);
        note(&checker, &why);
    }
    check_structure(&checker);
    checker.result.torn_bytes = condition.torn_bytes;
    return checker.result;
}
