#include "viewer/page/memo.h"

#include "base/must.h"
#include "format/table.h"

struct memo {
    struct hash key;
    uint64_t value;
    UT_hash_handle hh;
};

bool memo_find(struct memo *memo, struct hash key, uint64_t *value)
{
    struct memo *found = nullptr;
    HASH_FIND(hh, memo, &key, sizeof key, found);
    if (found)
        *value = found->value;
    return found != nullptr;
}

uint64_t memo_add(struct memo **memo, struct hash key, uint64_t value)
{
    struct memo *entry = NEW(struct memo);
    entry->key = key;
    entry->value = value;
    HASH_ADD(hh, *memo, key, sizeof key, entry);
    if (!TABLE_ADDED(entry))
        must_die();
    return value;
}

void memo_forget_from(struct memo **memo, uint64_t value)
{
    while (*memo) {
        struct memo *latest = ELMT_FROM_HH((*memo)->hh.tbl, (*memo)->hh.tbl->tail);
        if (latest->value < value)
            break;
        HASH_DEL(*memo, latest);
        free(latest);
    }
}

void memo_free(struct memo **memo)
{
    TABLE_FREE(*memo);
}

struct hash key_with(struct hash key, const void *data, size_t size)
{
    struct hash both[] = {key, hash_bytes(data, size)};
    return hash_bytes(both, sizeof both);
}

struct hash key_with_text(struct hash key, const char *text)
{
    return key_with(key, text, strlen(text));
}
