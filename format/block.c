#include "format/block.h"

#include <stdlib.h>

uint64_t file_header_checksum(const struct file_header *header)
{
    return hash_seeded(header, offsetof(struct file_header, checksum), 0);
}

uint32_t block_header_check(const struct block_header *header, uint64_t offset)
{
    return (uint32_t)hash_seeded(header, offsetof(struct block_header, check), offset & BLOCK_OFFSET_MASK);
}

bool block_header_valid(const struct block_header *header, uint64_t offset)
{
    return block_kind(header) != 0 && header->length <= BLOCK_LENGTH_LIMIT &&
           header->check == block_header_check(header, offset);
}

uint64_t block_checksum(enum block_kind kind, const void *payload, size_t length)
{
    /* A chunk stored as it is has its bytes covered by the hash in its prefix: no second pass. */
    const size_t raw_start = sizeof(struct blob_prefix) + sizeof(struct layout);
    if (kind == BLOCK_CHUNK && length > raw_start &&
        ((const uint8_t *)payload)[sizeof(struct blob_prefix)] == 0)
        length = raw_start;
    return hash_bytes(payload, length).low;
}

struct block_header block_header_for(enum block_kind kind, uint64_t number, const void *payload,
                                     size_t length)
{
    return (struct block_header){.kind_and_number = number << 8 | kind,
                                 .checksum = block_checksum(kind, payload, length),
                                 .length = (uint32_t)length};
}

const ProtobufCMessageDescriptor *record_descriptor(enum block_kind kind)
{
    static const ProtobufCMessageDescriptor *const descriptors[RECORD_KINDS_END] = {
        [RECORD_PROCESS] = &cap__process__descriptor, [RECORD_DEVICE] = &cap__device__descriptor,
        [RECORD_BUILD] = &cap__build__descriptor,     [RECORD_BUILD_RESULT] = &cap__build_result__descriptor,
        [RECORD_KERNEL] = &cap__kernel__descriptor,   [RECORD_CALL] = &cap__call__descriptor,
        [RECORD_INPUTS] = &cap__inputs__descriptor,   [RECORD_OUTPUTS] = &cap__outputs__descriptor,
        [RECORD_SITE] = &cap__site__descriptor,       [RECORD_COMMAND] = &cap__command__descriptor,
        [RECORD_STOP] = &cap__stop__descriptor,       [RECORD_ATTENTION] = &cap__attention__descriptor,
    };
    return kind < RECORD_KINDS_END ? descriptors[kind] : nullptr;
}

bool record_each_blob(ProtobufCMessage *message, bool (*visit)(void *context, uint64_t *blob), void *context)
{
    for (unsigned f = 0; f < message->descriptor->n_fields; f++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[f];
        void *values = (char *)message + field->offset;
        size_t count = 1;
        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            values = *(void **)values;
            count = *(size_t *)((char *)message + field->quantifier_offset);
        }
        for (size_t i = 0; field->type == PROTOBUF_C_TYPE_FIXED64 && i < count; i++)
            if (!visit(context, (uint64_t *)values + i))
                return false;
        for (size_t i = 0; field->type == PROTOBUF_C_TYPE_MESSAGE && i < count; i++) {
            ProtobufCMessage *inner = ((ProtobufCMessage **)values)[i];
            if (inner && !record_each_blob(inner, visit, context))
                return false;
        }
    }
    return true;
}

void record_free(void *message)
{
    if (message)
        protobuf_c_message_free_unpacked(message, nullptr);
}

static int by_number(const void *left, const void *right)
{
    const struct index_entry *a = left, *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

void index_entries_sort(struct index_entry *entries, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (entries[i - 1].number > entries[i].number) {
            qsort(entries, count, sizeof *entries, by_number);
            return;
        }
}
