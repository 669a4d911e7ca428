#include "format/limits.h"

#include "format/contents.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    UNPACKED_MIB = 128,
    TEXT_KIB = 128,
    LIST_ITEMS = 16384,
    MEMORY_ARGUMENTS = 1024,
    CALL_MEMORY_GIB = 1024,
    PROGRAM_BUILDS = 4096,
    /* A program's texts and binaries may have this size, and beyond it this many times that of the file. */
    CODE_MIB = 64,
    CODE_EXPANSION = 100,
};

/* Two bytes of a record can ask for a struct of a hundred. */
static void *allocate(void *context, size_t size)
{
    enum { OVERHEAD = 16 };
    int64_t *allowance = context;
    return (*allowance -= (int64_t)size + OVERHEAD) < 0 ? nullptr : malloc(size);
}

static void release(void *, void *memory)
{
    free(memory);
}

static bool fields_are_modest(const ProtobufCMessage *message, struct failure *why)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields;
         field++) {
        void *const *values = (const void *)((const char *)message + field->offset);
        size_t count = 1;
        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            values = *values;
            count = *(const size_t *)((const char *)message + field->quantifier_offset);
        }
        if (count > LIST_ITEMS)
            return REFUSE(why, "%s.%s has %zu items, and may have %d", type->short_name, field->name, count,
                          LIST_ITEMS);
        for (size_t i = 0; field->type == PROTOBUF_C_TYPE_STRING && i < count; i++)
            if (strlen(values[i]) > (size_t)TEXT_KIB << 10)
                return REFUSE(why, "%s.%s is longer than %d KiB", type->short_name, field->name, TEXT_KIB);
        for (size_t i = 0; field->type == PROTOBUF_C_TYPE_MESSAGE && i < count; i++)
            if (values[i] && !fields_are_modest(values[i], why))
                return false;
    }
    return true;
}

static bool is_own_blob(void *, uint64_t *blob)
{
    return *blob <= BLOCK_OFFSET_MASK;
}

/* Records that many calls share are gone through again for each, so their size matters most. */
static bool is_shared(enum block_kind kind)
{
    return kind == RECORD_DEVICE || kind == RECORD_BUILD || kind == RECORD_BUILD_RESULT ||
           kind == RECORD_KERNEL || kind == RECORD_SITE || kind == RECORD_STOP;
}

void *limits_unpack(uint64_t offset, const struct block_header *header, const uint8_t *payload,
                    struct failure *why)
{
    int64_t allowance = (int64_t)UNPACKED_MIB << 20;
    ProtobufCMessage *message = protobuf_c_message_unpack(
        record_descriptor(block_kind(header)), &(ProtobufCAllocator){allocate, release, &allowance},
        header->length, payload);
    if (allowance < 0)
        (void)REFUSE(why, "the record at byte %" PRIu64 " needs more than %d MiB of memory", offset,
                     UNPACKED_MIB);
    else if (!message || !record_each_blob(message, is_own_blob, nullptr))
        reader_damaged(offset, why);
    else if (!is_shared(block_kind(header)) || fields_are_modest(message, why))
        return message;
    record_free(message);
    return nullptr;
}

struct scales {
    const struct reader *reader;
    struct weight *weight;
};

/* A damaged blob counts for nothing here, and fails when it is read. */
static bool weigh_blob(void *context, uint64_t *blob)
{
    struct scales *scales = context;
    struct blob_prefix key;
    struct failure ignored;
    contents_peek(scales->reader, *blob, &key, &ignored);
    scales->weight->code += key.size;
    return true;
}

struct weight limits_weigh_build(struct reader *reader, uint64_t number, Cap__Build *build)
{
    struct failure ignored;
    struct weight weight = {.builds = 1};
    ProtobufCMessage *result = reader_load(reader, RECORD_BUILD_RESULT, number, &ignored);
    record_each_blob(&build->base, weigh_blob, &(struct scales){reader, &weight});
    if (result)
        record_each_blob(result, weigh_blob, &(struct scales){reader, &weight});
    record_free(result);
    return weight;
}

bool limits_allow_program(const struct reader *reader, struct weight weight, struct failure *why)
{
    uint64_t file = reader_condition(reader)->size;
    if (weight.depth > BUILD_DEPTH_LIMIT)
        return REFUSE(why, "builds are nested more than %d deep", BUILD_DEPTH_LIMIT);
    if (weight.builds > PROGRAM_BUILDS)
        return REFUSE(why, "a program is made of more than %d builds", PROGRAM_BUILDS);
    if (weight.code > CONTENTS_LOAD_LIMIT)
        return REFUSE(why, "a program's texts and binaries come to more than %" PRIu64 " GiB",
                      CONTENTS_LOAD_LIMIT >> 30);
    return weight.code <= ((uint64_t)CODE_MIB << 20) + CODE_EXPANSION * file ||
           REFUSE(why, "a program's texts and binaries come to %" PRIu64 " bytes, in a file of only %" PRIu64,
                  weight.code, file);
}

bool limits_allow_call(const struct reader *reader, const struct call *call, struct failure *why)
{
    uint64_t held = 0, covered = 0, file = reader_condition(reader)->size;
    size_t arguments = 0;
    for (const struct call_region *region = call->regions; region < call->regions + call->region_count;
         region++) {
        held += region->shape->size;
        /* Each chunk takes an entry in a list, even if all are the same. */
        if ((region->before || region->after) && chunk_count(region->shape->size) > file / sizeof(uint64_t))
            return FAIL(why, "the capture is damaged: it is too short to hold a region of %" PRIu64 " bytes",
                        region->shape->size);
    }
    for (size_t i = 0; i < call->launch->n_arguments; i++)
        if (argument_has_memory(call->launch->arguments[i])) {
            covered += call->launch->arguments[i]->size;
            arguments++;
        }
    if (arguments > MEMORY_ARGUMENTS)
        return REFUSE(why, "a call has %zu buffers, images and pointers as arguments, and may have %d",
                      arguments, MEMORY_ARGUMENTS);
    return (held > covered ? held : covered) <= (uint64_t)CALL_MEMORY_GIB << 30 ||
           REFUSE(why, "the memory of a call comes to more than %d GiB", CALL_MEMORY_GIB);
}
