#include "replay/edits.h"

#include "format/store.h"

#include <fcntl.h>

uint64_t edits_store(struct fleet *fleet, const void *data, size_t size)
{
    struct failure why;
    uint64_t blob = 0;
    if (!fleet->edits_writer)
        fleet->edits_writer =
            writer_create(fcntl(fleet->edits, F_DUPFD_CLOEXEC, 0), (struct writer_options){}, &why);
    /* The file is in memory, so that is all that can run out. */
    if (!fleet->edits_writer || !store_bytes(fleet->edits_writer, data, size, false, &blob) ||
        !writer_flush(fleet->edits_writer))
        must_die();
    return annexed_blob(ANNEX_EDITS, blob);
}

Cap__Build *trial_find_build(const struct trial *trial, uint64_t number)
{
    for (size_t i = 0; trial && i < trial->build_count; i++)
        if (trial->builds[i]->number == number)
            return trial->builds[i]->build;
    return nullptr;
}

Cap__Build *trial_edit_build(struct trial *trial, struct fleet *fleet, uint64_t number, struct failure *why)
{
    trial->edition = ++fleet->editions;
    Cap__Build *own = trial_find_build(trial, number);
    if (own)
        return own;
    Work__EditedBuild edited = WORK__EDITED_BUILD__INIT;
    edited.number = number;
    if (!(edited.build = (Cap__Build *)reader_definition(fleet->reader, RECORD_BUILD, number, why)))
        return nullptr;
    APPEND(trial->builds, trial->build_count, message_copy(&edited));
    return trial->builds[trial->build_count - 1]->build;
}

void build_add_header(Cap__Build *build, const char *path, uint64_t text)
{
    Cap__Header header = CAP__HEADER__INIT;
    header.path = (char *)path;
    header.text = text;
    build->headers = must(reallocarray(build->headers, build->n_headers + 1, sizeof(Cap__Header *)));
    build->headers[build->n_headers++] = message_copy(&header);
}

struct trial trial_copy(const struct trial *trial)
{
    struct trial copy = trial ? *trial : (struct trial){};
    copy.builds = nullptr;
    copy.build_count = 0;
    for (size_t i = 0; trial && i < trial->build_count; i++)
        APPEND(copy.builds, copy.build_count, message_copy(trial->builds[i]));
    return copy;
}

void trial_free(struct trial *trial)
{
    for (size_t i = 0; i < trial->build_count; i++)
        record_free(trial->builds[i]);
    free(trial->builds);
    *trial = (struct trial){};
}

struct call call_copy(const struct call *call)
{
    struct failure ignored;
    struct call copy = *call;
    copy.launch = message_copy(call->launch);
    copy.inputs = message_copy(call->inputs);
    copy.outputs = message_copy(call->outputs);
    copy.regions = nullptr;
    if (!call_assemble(&copy, &ignored))
        must_die();
    return copy;
}

void sizes_set(uint64_t **field, size_t *field_count, const uint64_t *values, size_t count)
{
    uint64_t *copy = count ? memcpy(NEW_ARRAY(uint64_t, count), values, count * sizeof *values) : nullptr;
    free(*field);
    *field = copy;
    *field_count = count;
}

uint64_t call_memory(const struct call *call)
{
    uint64_t size = 0;
    for (size_t i = 0; i < call->region_count; i++)
        size += call->regions[i].shape->size;
    return size;
}

bool call_has_images(const struct call *call)
{
    for (size_t i = 0; i < call->launch->n_arguments; i++)
        if (call->launch->arguments[i]->kind == CAP__ARGUMENT__KIND__IMAGE)
            return true;
    return false;
}
