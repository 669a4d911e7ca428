/* Remembers a number for each hash, so that what repeats is worked out and stored once. */
#ifndef VIEWER_PAGE_MEMO_H
#define VIEWER_PAGE_MEMO_H

#include "format/vector.h"

/* An empty one is null. */
struct memo;

bool memo_find(struct memo *memo, struct hash key, uint64_t *value);

/* Returns `value`. */
uint64_t memo_add(struct memo **memo, struct hash key, uint64_t value);

/* Forgets the latest entries, as long as their values are at least `value`. */
void memo_forget_from(struct memo **memo, uint64_t value);

void memo_free(struct memo **memo);

/* A key that stands for `key` followed by these bytes. */
struct hash key_with(struct hash key, const void *data, size_t size);
struct hash key_with_text(struct hash key, const char *text);
#define KEY_WITH_NUMBERS(key, ...) key_with(key, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))

#define NO_KEY ((struct hash){})

#endif
