#include "replay/worker/pointers.h"

static int by_start(const void *left, const void *right)
{
    const struct move *a = left, *b = right;
    return (a->from > b->from) - (a->from < b->from);
}

struct relocation relocation_create(const struct place *places, size_t count, bool back)
{
    struct relocation relocation = {};
    for (const struct place *place = places; place < places + count; place++) {
        const Cap__Region *shape = place->region->shape;
        uint64_t now = place->resident->address ? (uintptr_t)place->resident->address + place->offset : 0;
        if (shape->kind >= CAP__REGION__KIND__SVM && (now || !back))
            APPEND(relocation.moves, relocation.count,
                   (struct move){back ? now : shape->address, shape->size, back ? shape->address : now});
    }
    if (relocation.count)
        qsort(relocation.moves, relocation.count, sizeof *relocation.moves, by_start);
    return relocation;
}

/* Finds the next pointer from `*at` on, and returns its allocation's move. */
static const struct move *next_pointer(const struct relocation *relocation, const char *data, size_t size,
                                       size_t *at, uint64_t *word)
{
    if (!relocation->count)
        return nullptr;
    const struct move *moves = relocation->moves, *last = &moves[relocation->count - 1];
    for (uint64_t span = last->from + last->size - moves->from; *at + sizeof *word <= size;
         *at += sizeof *word) {
        memcpy(word, data + *at, sizeof *word);
        if (*word - moves->from > span)
            continue;
        size_t low = 0;
        for (size_t high = relocation->count; high - low > 1;) {
            size_t middle = low + (high - low) / 2;
            *(moves[middle].from <= *word ? &low : &high) = middle;
        }
        if (*word - moves[low].from <= moves[low].size)
            return &moves[low];
    }
    return nullptr;
}

bool relocation_finds(const struct relocation *relocation, const void *data, size_t size)
{
    size_t at = 0;
    uint64_t word = 0;
    return next_pointer(relocation, data, size, &at, &word) != nullptr;
}

bool relocation_apply(const struct relocation *relocation, void *data, size_t size)
{
    uint64_t word = 0;
    size_t at = 0;
    for (const struct move *move; (move = next_pointer(relocation, data, size, &at, &word));
         at += sizeof word) {
        if (!move->to)
            return false;
        word += move->to - move->from;
        memcpy((char *)data + at, &word, sizeof word);
    }
    return true;
}
