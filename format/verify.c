/* One walk checks the headers against the index and cuts the file into stretches, which all cores check. */
#include "format/verify.h"

#include "format/array.h"
#include "format/call.h"
#include "format/codec.h"
#include "format/contents.h"
#include "format/pool.h"
#include "format/scan.h"

#include <inttypes.h>

enum { STRETCH_SIZE = 256 << 10, BATCH = 256, RECENT_LISTS = 13, SHARE_OF_THE_WALK = 8 };

struct stretch {
    struct verification result;
    struct failure *faults; /* the first ones */
    size_t fault_count;
};

/* What one thread needs. */
struct inspector {
    struct reader *reader;
    struct codec *codec;
    struct contents lists[RECENT_LISTS]; /* by their base: each is much like the next on that base */
    struct stretch *stretch;
    struct inspector *next;
};

struct checker {
    struct reader *reader;
    void (*report)(void *context, const char *fault);
    void *context;
    void (*progress)(uint64_t done, uint64_t total);
    struct verification result;
    uint64_t records[RECORD_KINDS_END];
    uint64_t *cuts; /* the start of each stretch, and the end of the last */
    size_t cut_count, done;
    struct stretch batch[BATCH];
    pthread_mutex_t lock;
    struct inspector *idle;
};

static bool check_chunk(struct inspector *inspector, uint64_t offset, struct failure *why)
{
    struct contents contents;
    struct verification *result = &inspector->stretch->result;
    bool sound = contents_open(&contents, inspector->reader, offset, why) &&
                 contents_read_chunk(&contents, 0, codec_input(inspector->codec), why);
    result->chunks++;
    result->decoded_bytes += contents.size;
    contents_close(&contents);
    return sound;
}

static bool check_list(struct inspector *inspector, uint64_t offset, struct failure *why)
{
    struct list_prefix list = {};
    reader_bytes(inspector->reader, offset + sizeof(struct block_header), &list, sizeof list);
    struct contents contents, *recent = &inspector->lists[(list.base ? list.base : offset) % RECENT_LISTS];
    if (!contents_open_like(&contents, inspector->reader, offset, recent, why))
        return false;
    contents_close(recent);
    *recent = contents;
    return true;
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

static bool check_contents(const struct reader *reader, const struct call *call, const uint64_t *blobs,
                           size_t count, struct failure *why)
{
    for (size_t i = 0; i < count; i++) {
        struct blob_prefix key;
        if (!contents_peek(reader, blobs[i], &key, why))
            return false;
        if (blobs[i] && i < call->region_count && key.size != call->regions[i].shape->size)
            return FAIL(why, "the contents of a region do not have its size");
    }
    return true;
}

static bool check_call(struct reader *reader, uint64_t number, struct failure *why)
{
    struct call call;
    bool sound = call_load(&call, reader, number, why) &&
                 reader_definition(reader, RECORD_DEVICE, call.launch->device, why) &&
                 (!call.kernel->build || reader_definition(reader, RECORD_BUILD, call.kernel->build, why)) &&
                 (!call.inputs ||
                  check_contents(reader, &call, call.inputs->contents, call.inputs->n_contents, why)) &&
                 (!call.outputs ||
                  check_contents(reader, &call, call.outputs->contents, call.outputs->n_contents, why));
    call_free(&call);
    return sound || FAIL(why, "call %" PRIu64 ": %s", number, why->text);
}

static bool check_record(struct reader *reader, enum block_kind kind, uint64_t number, struct failure *why)
{
    if (kind == RECORD_CALL)
        return check_call(reader, number, why);
    if ((kind == RECORD_INPUTS || kind == RECORD_OUTPUTS) && reader_find(reader, RECORD_CALL, number))
        return true; /* it is checked with its call */
    if (kind == RECORD_BUILD && !reader_definition(reader, kind, number, why))
        return FAIL(why, "build %" PRIu64 ": %s", number, why->text);
    ProtobufCMessage *message = reader_load(reader, kind, number, why);
    bool sound = message && record_each_blob(message, blob_exists, &(struct blob_check){reader, why});
    record_free(message);
    return sound;
}

static bool is_sound(struct inspector *inspector, uint64_t offset, struct block_header header,
                     struct failure *why)
{
    enum block_kind kind = block_kind(&header);
    if (kind == BLOCK_CHUNK)
        return check_chunk(inspector, offset, why);
    if (kind == BLOCK_LIST)
        return check_list(inspector, offset, why);
    /* The walk has reported a record that the index does not lead to. */
    if (record_descriptor(kind))
        return reader_find(inspector->reader, kind, block_number(&header)) != offset ||
               check_record(inspector->reader, kind, block_number(&header), why);
    void *payload = reader_block(inspector->reader, offset, &header, why);
    bool sound = payload != nullptr;
    free(payload);
    return sound;
}

static void note_in_stretch(struct stretch *stretch, const struct failure *why)
{
    if (stretch->result.faults++ < MOST_FAULTS_REPORTED)
        (void)ARRAY_ADD(stretch->faults, stretch->fault_count, *why);
}

static bool check_block(void *context, uint64_t offset, const struct block_header *header)
{
    struct inspector *inspector = context;
    struct failure why;
    if (!is_sound(inspector, offset, *header, &why))
        note_in_stretch(inspector->stretch, &why);
    return true;
}

static void inspector_free(struct inspector *inspector)
{
    for (size_t i = 0; i < RECENT_LISTS; i++)
        contents_close(&inspector->lists[i]);
    if (inspector->codec)
        codec_give_back(inspector->codec);
    reader_close(inspector->reader);
    free(inspector);
}

/* Null when out of memory. */
static struct inspector *take_inspector(struct checker *checker)
{
    pthread_mutex_lock(&checker->lock);
    struct inspector *inspector = checker->idle;
    checker->idle = inspector ? inspector->next : nullptr;
    pthread_mutex_unlock(&checker->lock);
    if (inspector || !(inspector = calloc(1, sizeof *inspector)) ||
        ((inspector->reader = reader_twin(checker->reader)) && (inspector->codec = codec_take())))
        return inspector;
    inspector_free(inspector);
    return nullptr;
}

static void check_stretch(void *context, size_t index)
{
    struct checker *checker = context;
    struct inspector *inspector = take_inspector(checker);
    if (!inspector) {
        note_in_stretch(&checker->batch[index], &(struct failure){"out of memory"});
        return;
    }
    const uint64_t *cut = &checker->cuts[checker->done + index];
    inspector->stretch = &checker->batch[index];
    scan_blocks(inspector->reader, cut[0], &(struct condition){.size = cut[1]}, check_block, inspector);
    pthread_mutex_lock(&checker->lock);
    inspector->next = checker->idle;
    checker->idle = inspector;
    pthread_mutex_unlock(&checker->lock);
}

static void note(struct checker *checker, const struct failure *why)
{
    if (checker->result.faults++ < MOST_FAULTS_REPORTED)
        checker->report(checker->context, why->text);
}

static void show_progress(const struct checker *checker, uint64_t walked, uint64_t checked)
{
    uint64_t size = reader_condition(checker->reader)->size;
    if (checker->progress)
        checker->progress(walked / SHARE_OF_THE_WALK + checked, size / SHARE_OF_THE_WALK + size);
}

static void check_stretches(struct checker *checker)
{
    while (checker->done + 1 < checker->cut_count) {
        size_t rest = checker->cut_count - 1 - checker->done, count = rest < BATCH ? rest : BATCH;
        pool_run(count, check_stretch, checker);
        for (struct stretch *stretch = checker->batch; stretch < checker->batch + count; stretch++) {
            for (size_t i = 0; i < stretch->fault_count; i++)
                note(checker, &stretch->faults[i]);
            checker->result.faults += stretch->result.faults - stretch->fault_count;
            checker->result.chunks += stretch->result.chunks;
            checker->result.decoded_bytes += stretch->result.decoded_bytes;
            free(stretch->faults);
            *stretch = (struct stretch){};
        }
        checker->done += count;
        show_progress(checker, checker->cuts[checker->cut_count - 1], checker->cuts[checker->done]);
    }
    for (struct inspector *inspector; (inspector = checker->idle); inspector_free(inspector))
        checker->idle = inspector->next;
}

static bool walk_block(void *context, uint64_t offset, const struct block_header *header)
{
    struct checker *checker = context;
    struct failure why;
    enum block_kind kind = block_kind(header);
    if (record_descriptor(kind)) {
        checker->records[kind]++;
        if (reader_find(checker->reader, kind, block_number(header)) != offset) {
            failure_set(&why, "the record at byte %" PRIu64 " is repeated, or is not in the index", offset);
            note(checker, &why);
        }
    }
    if (checker->cut_count && offset - checker->cuts[checker->cut_count - 1] < STRETCH_SIZE)
        return true;
    show_progress(checker, offset, 0);
    return ARRAY_ADD(checker->cuts, checker->cut_count, offset);
}

static void walk(struct checker *checker)
{
    struct failure why;
    struct condition condition = {.size = reader_condition(checker->reader)->size};
    if (!scan_blocks(checker->reader, sizeof(struct file_header), &condition, walk_block, checker) ||
        !ARRAY_ADD(checker->cuts, checker->cut_count, condition.size)) {
        note(checker, &(struct failure){"out of memory"});
        return;
    }
    checker->result.torn_bytes = condition.torn_bytes;
    if (condition.damaged_bytes) {
        failure_set(&why, "the capture is damaged at byte %" PRIu64 ": %" PRIu64 " bytes belong to no block",
                    condition.first_damage, condition.damaged_bytes);
        note(checker, &why);
    }
    for (enum block_kind kind = RECORD_FIRST; kind < RECORD_KINDS_END; kind++)
        if (checker->records[kind] != reader_count(checker->reader, kind)) {
            failure_set(&why, "the index names %s records that are not in the file",
                        record_descriptor(kind)->short_name);
            note(checker, &why);
        }
}

struct verification verify_capture(struct reader *reader, void (*report)(void *context, const char *fault),
                                   void *context, void (*progress)(uint64_t done, uint64_t total))
{
    struct checker checker = {.reader = reader,
                              .report = report,
                              .context = context,
                              .progress = progress,
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    walk(&checker);
    check_stretches(&checker);
    free(checker.cuts);
    return checker.result;
}
