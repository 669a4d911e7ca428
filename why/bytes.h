/* The contents of a call's regions, for experiments that look at them or change them. */
#ifndef WHY_BYTES_H
#define WHY_BYTES_H

#include "analysis/typing.h"

/* A blob that should have `size` bytes, for the caller to free; null if it does not, or cannot be read. */
uint8_t *bytes_load(const struct reader *reader, uint64_t blob, uint64_t size);

/* Calls `visit` with the offset of each aligned word, from `start` to `end`, in which two blobs differ, until
 * it returns false. Returns false if that happened, or if the blobs cannot be read. */
enum { WORD = 4 };
bool bytes_each_change(const struct reader *reader, uint64_t before, uint64_t after, uint64_t start,
                       uint64_t end, bool (*visit)(void *context, uint64_t offset), void *context);

bool bytes_differ(const struct reader *reader, uint64_t before, uint64_t after, uint64_t start, uint64_t end);

/* Gives a copied call other inputs for one region. */
void call_set_input(struct call *call, size_t region, uint64_t blob);

/* How many NaNs its outputs hold where its inputs did not. */
uint64_t call_new_nans(const struct reader *reader, const struct call *call, const struct typed_call *typed);

#endif
