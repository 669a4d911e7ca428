/* SVM and Intel USM allocations, which are known by address. */
#ifndef INTERPOSE_SHARED_H
#define INTERPOSE_SHARED_H

#include "interpose/commands.h"

/* Notes a new allocation, unless `address` is null, and returns `address`. */
void *shared_note(Cap__Region__Kind kind, cl_context context, void *address, size_t size, cl_mem_flags flags);

/* Before the allocation at `address` is freed: waits for a snapshot that is reading it. */
void shared_forget(const void *address);

/* The allocation that holds `address`, held for the caller, or null. */
struct memory *shared_find(const void *address);

/* The same, but a pointer just past the end of an allocation counts too. */
struct memory *shared_pointed_to(const void *pointer);
bool shared_any(void);

/* Calls `found` with the allocations that aligned words in `data` point into; perhaps more than once. */
void shared_scan(const void *data, size_t size, void (*found)(void *context, struct memory *memory),
                 void *context);

/* Adds a range to a command's accesses, if it is in an allocation. */
void shared_access(struct command *command, const void *address, uint64_t size, enum effect effect);

#endif
