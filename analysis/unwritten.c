#include "analysis/unwritten.h"

#include "base/must.h"
#include "format/table.h"

/* An allocation that was made empty, and the sequence number of the first thing that may have written it. */
struct blank {
    uint64_t allocation, until;
    UT_hash_handle hh;
};

struct unwritten {
    struct blank *blanks;
    uint64_t known_until; /* where the history has its first gap */
};

static struct blank *find(const struct unwritten *unwritten, uint64_t allocation)
{
    struct blank *blank = nullptr;
    HASH_FIND(hh, unwritten->blanks, &allocation, sizeof allocation, blank);
    return blank;
}

static void note_write(struct unwritten *unwritten, uint64_t allocation, uint64_t sequence)
{
    struct blank *blank = find(unwritten, allocation);
    if (blank && sequence < blank->until)
        blank->until = sequence;
}

static void note_command(struct unwritten *unwritten, const Cap__Command *command, uint64_t sequence)
{
    for (size_t i = 0; i < command->n_accesses; i++) {
        const Cap__Access *access = command->accesses[i];
        if (command->type == CAP__COMMAND__TYPE__CREATE && !find(unwritten, access->allocation)) {
            struct blank *blank = NEW(struct blank);
            *blank = (struct blank){.allocation = access->allocation, .until = UINT64_MAX};
            HASH_ADD(hh, unwritten->blanks, allocation, sizeof blank->allocation, blank);
        }
        if (access->writes)
            note_write(unwritten, access->allocation, sequence);
    }
}

struct unwritten *unwritten_open(struct reader *reader)
{
    struct failure ignored;
    struct unwritten *unwritten = NEW(struct unwritten);
    unwritten->known_until = UINT64_MAX;
    for (uint64_t number = 0;
         number < unwritten->known_until && (number = reader_next(reader, RECORD_COMMAND, number));) {
        Cap__Command *command = reader_load(reader, RECORD_COMMAND, number, &ignored);
        if (command && command->type != CAP__COMMAND__TYPE__LEFT_OUT)
            note_command(unwritten, command, number);
        else
            unwritten->known_until = number;
        record_free(command);
    }
    struct call call;
    for (uint64_t number = 1, sequence = 0;; number++) {
        if (!call_load(&call, reader, number, &ignored)) {
            unwritten->known_until = sequence < unwritten->known_until ? sequence : unwritten->known_until;
            return unwritten;
        }
        sequence = call.launch->sequence;
        for (const struct call_region *region = call.regions; region < call.regions + call.region_count;
             region++)
            if (region->after != region->before)
                note_write(unwritten, region->shape->allocation, sequence);
        call_free(&call);
    }
}

void unwritten_close(struct unwritten *unwritten)
{
    if (unwritten)
        TABLE_FREE(unwritten->blanks);
    free(unwritten);
}

bool unwritten_holds(const struct unwritten *unwritten, const struct call *call, size_t region)
{
    const Cap__Region *shape = call->regions[region].shape;
    const struct blank *blank = find(unwritten, shape->allocation);
    /* The host writes shared memory with no command. */
    return blank && shape->kind < CAP__REGION__KIND__SVM && call->launch->sequence <= blank->until &&
           call->launch->sequence <= unwritten->known_until;
}
