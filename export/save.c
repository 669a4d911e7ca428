#include "export/save.h"

#include "analysis/origins.h"
#include "base/describe.h"
#include "export/plan.h"
#include "export/scrub.h"
#include "format/store.h"
#include "format/table.h"
#include "replay/edits.h"

#include <fcntl.h>

enum { DEEPEST = 64 };

struct written {
    uint64_t key;
    UT_hash_handle hh;
};

struct saving {
    struct reader *reader;
    struct writer *writer;
    bool scrub, failed, lacks_history;
    struct failure why;
    struct written *written;
    const Cap__Device **devices; /* those that are not the capture's; their numbers follow its own */
    size_t device_count;
};

static bool has(const struct saving *saving, enum block_kind kind, uint64_t number)
{
    uint64_t key = number << 8 | kind;
    struct written *found = nullptr;
    HASH_FIND(hh, saving->written, &key, sizeof key, found);
    return found != nullptr;
}

/* Whether the record is in the capture and still to be written, which the caller then does. */
static bool claim(struct saving *saving, enum block_kind kind, uint64_t number)
{
    if (saving->failed || !reader_find(saving->reader, kind, number) || has(saving, kind, number))
        return false;
    struct written *entry = NEW(struct written);
    entry->key = number << 8 | kind;
    HASH_ADD(hh, saving->written, key, sizeof entry->key, entry);
    return true;
}

static bool carry_blob(void *context, uint64_t *blob)
{
    struct saving *saving = context;
    return store_copy(saving->writer, saving->reader, blob, &saving->why);
}

/* Frees the message. Null is one that could not be read. */
static void put(struct saving *saving, enum block_kind kind, uint64_t number, void *message)
{
    if (!saving->failed) {
        bool ready = message && (saving->scrub && kind == RECORD_BUILD
                                     ? scrub_build(message, saving->reader, saving->writer, &saving->why)
                                     : record_each_blob(message, carry_blob, saving));
        if (ready && saving->scrub)
            scrub_record(kind, message);
        saving->failed = !ready || !(writer_add(saving->writer, kind, number, message) ||
                                     FAIL(&saving->why, "%s", writer_failure(saving->writer)));
    }
    record_free(message);
}

static void copy(struct saving *saving, enum block_kind kind, uint64_t number)
{
    if (claim(saving, kind, number))
        put(saving, kind, number, reader_load(saving->reader, kind, number, &saving->why));
}

/* A log names paths, and an edited build's would be another's. */
static void put_result_without_log(struct saving *saving, uint64_t number)
{
    if (!claim(saving, RECORD_BUILD_RESULT, number))
        return;
    Cap__BuildResult *result = reader_load(saving->reader, RECORD_BUILD_RESULT, number, &saving->why);
    if (result)
        result->log = 0;
    put(saving, RECORD_BUILD_RESULT, number, result);
}

static void put_build(struct saving *saving, uint64_t number, const struct trial *trial, int depth)
{
    if (!claim(saving, RECORD_BUILD, number))
        return;
    /* A binary may hold paths, so scrubbing takes its source instead where there is one. */
    const Cap__Build *edited = trial_find_build(trial, number),
                     *build = edited ? edited
                              : saving->scrub
                                  ? build_behind(saving->reader, number, &saving->why)
                                  : reader_definition(saving->reader, RECORD_BUILD, number, &saving->why);
    if (!build || !(depth < DEEPEST || FAIL(&saving->why, "builds are nested more than %d deep", DEEPEST))) {
        saving->failed = true;
        return;
    }
    for (size_t i = 0; i < build->n_devices + build->n_binaries; i++)
        copy(saving, RECORD_DEVICE,
             i < build->n_devices ? build->devices[i] : build->binaries[i - build->n_devices]->device);
    for (size_t i = 0; i < build->n_inputs + build->n_binaries; i++)
        put_build(saving,
                  i < build->n_inputs ? build->inputs[i] : build->binaries[i - build->n_inputs]->origin,
                  trial, depth + 1);
    put(saving, RECORD_BUILD, number, message_copy(build));
    if (edited || saving->scrub)
        put_result_without_log(saving, number);
    else
        copy(saving, RECORD_BUILD_RESULT, number);
}

void saving_copy_build(struct saving *saving, uint64_t number, const struct trial *trial)
{
    put_build(saving, number, trial, 0);
}

static uint64_t put_device(struct saving *saving, const Cap__Device *device, uint64_t recorded)
{
    struct failure ignored;
    const Cap__Device *own = reader_definition(saving->reader, RECORD_DEVICE, recorded, &ignored);
    if (!device || device_is_same(own, device)) {
        copy(saving, RECORD_DEVICE, recorded);
        return recorded;
    }
    size_t place = 0;
    while (place < saving->device_count && saving->devices[place] != device)
        place++;
    uint64_t number = reader_last(saving->reader, RECORD_DEVICE) + 1 + place;
    if (place == saving->device_count) {
        APPEND(saving->devices, saving->device_count, device);
        put(saving, RECORD_DEVICE, number, message_copy(device));
    }
    return number;
}

static void put_launch(struct saving *saving, const struct saved_call *saved)
{
    const struct call *call = saved->call;
    Cap__Call *launch = message_copy(call->launch);
    launch->device = put_device(saving, saved->device, launch->device);
    if (saving->scrub)
        launch->site = 0;
    copy(saving, RECORD_SITE, launch->site);
    put_build(saving, call->kernel->build, saved->trial, 0);
    if (claim(saving, RECORD_KERNEL, launch->kernel))
        put(saving, RECORD_KERNEL, launch->kernel, message_copy(call->kernel));
    /* The reason may be the capture's Stop record, which is not copied. */
    if (*call->reason)
        message_set_text(&launch->incomplete, COPY(call->reason));
    put(saving, RECORD_CALL, call->number, launch);
    if (call->inputs)
        put(saving, RECORD_INPUTS, call->number, message_copy(call->inputs));
}

/* The variables of a program hold what its earlier launches left in them. */
static void put_history(struct saving *saving, const struct saved_call *saved);

static void put_recorded(struct saving *saving, uint64_t number, const struct trial *trial, bool history)
{
    struct call call;
    if (!claim(saving, RECORD_CALL, number))
        return;
    if ((saving->failed = !call_load(&call, saving->reader, number, &saving->why)))
        return;
    struct saved_call saved = {.call = &call, .trial = trial};
    if (history)
        put_history(saving, &saved);
    put_launch(saving, &saved);
    copy(saving, RECORD_OUTPUTS, number);
    copy(saving, RECORD_ATTENTION, number);
    call_free(&call);
}

static void put_history(struct saving *saving, const struct saved_call *saved)
{
    size_t count = 0;
    uint64_t *earlier = nullptr, number = saved->call->launch->previous_call;
    saving->lacks_history |= saved->call->launch->globals == CAP__CALL__GLOBALS__POSSIBLE && number &&
                             !has(saving, RECORD_CALL, number);
    while (saved->call->launch->globals == CAP__CALL__GLOBALS__PRESENT && number &&
           !has(saving, RECORD_CALL, number)) {
        struct failure ignored;
        Cap__Call *launch = reader_load(saving->reader, RECORD_CALL, number, &ignored);
        APPEND(earlier, count, number);
        number = launch && launch->previous_call < number ? launch->previous_call : 0;
        record_free(launch);
    }
    while (count)
        put_recorded(saving, earlier[--count], saved->trial, false);
    free(earlier);
}

void saving_copy_call(struct saving *saving, uint64_t number)
{
    put_recorded(saving, number, nullptr, true);
}

void saving_add_call(struct saving *saving, struct saved_call saved)
{
    const struct call *call = saved.call;
    if (!claim(saving, RECORD_CALL, call->number))
        return;
    put_history(saving, &saved);
    put_launch(saving, &saved);
    if (*call->reason)
        put(saving, RECORD_ATTENTION, call->number, message_copy(&(Cap__Attention)CAP__ATTENTION__INIT));
    if (!saved.outputs)
        return;
    Cap__Outputs outputs = CAP__OUTPUTS__INIT;
    outputs.time = call->outputs ? call->outputs->time : call->inputs ? call->inputs->time : 0;
    outputs.contents = (uint64_t *)saved.outputs;
    outputs.n_contents = call->region_count;
    put(saving, RECORD_OUTPUTS, call->number, message_copy(&outputs));
}

struct saving *saving_open(struct reader *reader, int descriptor, bool scrub)
{
    struct saving *saving = NEW(struct saving);
    *saving = (struct saving){.reader = reader, .scrub = scrub};
    saving->writer =
        writer_create(fcntl(descriptor, F_DUPFD_CLOEXEC, 0),
                      (struct writer_options){.run = reader_condition(reader)->run}, &saving->why);
    saving->failed = !saving->writer;
    copy(saving, RECORD_PROCESS, 1);
    return saving;
}

const char *saving_note(const struct saving *saving)
{
    return saving->lacks_history ? NOTE_VARIABLES : nullptr;
}

bool saving_close(struct saving *saving, struct failure *why)
{
    bool whole = saving->failed ? FAIL(why, "%s", saving->why.text)
                                : (writer_seal(saving->writer) && writer_flush(saving->writer)) ||
                                      FAIL(why, "%s", writer_failure(saving->writer));
    if (saving->writer)
        writer_destroy(saving->writer);
    TABLE_FREE(saving->written);
    free(saving->devices);
    free(saving);
    return whole;
}

bool save_call(struct reader *reader, struct saved_call call, int descriptor, struct failure *why)
{
    struct saving *saving = saving_open(reader, descriptor, false);
    saving_add_call(saving, call);
    return saving_close(saving, why);
}
