/* Finds on the device which chunks of a buffer have changed, so that only those cross the bus.
 * One thread uses a fingerprinter at a time. */
#ifndef INTERPOSE_FINGERPRINT_H
#define INTERPOSE_FINGERPRINT_H

#include "interpose/hooks.h"

#include <stdint.h>

struct print {
    uint64_t sums[4];
};

/* The kernel reads this many bytes at a time; a shorter tail is not covered. */
enum { PRINT_GRAIN = 16 };

struct fingerprinter;

/* Builds the kernel, and tests it against the same sums made on the host, since suspect drivers are what
 * clcap is for. Null if either fails. All fingerprinters of a process have the same random key. */
struct fingerprinter *fingerprinter_create(cl_context context, cl_device_id device, cl_command_queue queue);
void fingerprinter_destroy(struct fingerprinter *fingerprinter);

/* One print for each chunk of the range, for the caller to free; null on failure. */
struct print *fingerprinter_take(struct fingerprinter *fingerprinter, cl_mem buffer, uint64_t offset,
                                 uint64_t size);

#endif
