/* One call, gathered from its records and checked, so that its indexes and ranges can be trusted. */
#ifndef FORMAT_CALL_H
#define FORMAT_CALL_H

#include "format/reader.h"

enum { ARGUMENT_LIMIT = 4096, REGION_LIMIT = 65536 };

enum call_state { CALL_COMPLETE, CALL_UNFINISHED, CALL_QUEUED, CALL_REJECTED, CALL_PARTIAL, CALL_STATES };

struct call_region {
    const Cap__Region *shape;
    uint64_t before, after; /* blobs; 0 where there is none */
};

struct call {
    uint64_t number;
    enum call_state state;
    const char *reason; /* why it is partial; else "" */
    Cap__Call *launch;
    Cap__Inputs *inputs;   /* may be null */
    Cap__Outputs *outputs; /* may be null */
    const Cap__Kernel *kernel;
    struct call_region *regions; /* those of the launch, then those reached through pointers */
    size_t region_count;
};

/* On failure there is nothing to free. The call is valid while the reader is open. */
bool call_load(struct call *call, struct reader *reader, uint64_t number, struct failure *why);
void call_free(struct call *call);

/* Checks a call whose records the caller has set or changed, and works out its regions again. */
bool call_assemble(struct call *call, struct failure *why);

const char *call_state_name(enum call_state state);

/* Whether the argument covers memory: a buffer, an image or a pointer. */
bool argument_has_memory(const Cap__Argument *argument);

/* Whether the program had reached a buffer region only through overlapping sub-buffers. */
bool region_has_lone_parts(const struct call *call, size_t region);

/* The first argument that is the same lone part as this one; this one if there is no other. */
size_t argument_twin(const struct call *call, size_t index);

/* The name that the driver gave an argument, or "". */
const char *call_argument_name(const struct call *call, size_t index);

/* From the inputs to the outputs, in nanoseconds; 0 if the call did not end. */
uint64_t call_duration(const struct call *call);

#endif
