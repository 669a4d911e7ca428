/* A capture's commands and launches, and which of them the program put in order.
 *
 * Where the record cannot tell, two steps count as ordered: a fault is claimed only from what is known. */
#ifndef WHY_HISTORY_H
#define WHY_HISTORY_H

#include "format/reader.h"

/* What a step has to wait for. Steps are laid in chains, in each of which one follows another. */
struct clock {
    uint32_t *ticks; /* how many steps of each chain come before */
    size_t count;
    uint64_t horizon; /* any step with a lower sequence number may come before too */
};

struct step {
    uint64_t sequence, queue;
    uint64_t call;           /* 0 for a command */
    Cap__Command__Type type; /* of a command */
    uint64_t flags;
    bool out_of_order, blocking;
    bool after_gap; /* history is missing just before it */
    uint64_t *waits;
    size_t wait_count;

    uint64_t set_at;      /* of a user event: the sequence number of its setting, or UINT64_MAX */
    uint32_t chain, tick; /* its own place; the tick is 0 if it is on no queue */
    struct clock clock;
};

/* One step's use of a range of one allocation. */
struct use {
    uint64_t allocation, offset, size;
    const struct step *step;
    uint64_t sequence;      /* of that step */
    bool writes, strided;   /* a launch writes if its region was seen to change */
    bool shared;            /* with the host, which needs no command to use it */
    uint32_t region;        /* of a launch */
    uint64_t before, after; /* likewise; 0 where there is none */
};

struct history {
    struct step *steps; /* in order of sequence */
    size_t step_count;
    struct use *uses; /* by allocation, then in order of sequence */
    size_t use_count;
    const char *missing; /* why there is no history, or null */
    uint64_t last_gap;   /* the sequence number from which it is whole, up to the last launch */
    bool whole_end;      /* and beyond, to the end of the program */
};

void history_load(struct history *history, struct reader *reader);
void history_free(struct history *history);

/* Works out the clocks of steps that are in order of sequence. history_load does this. */
void history_order(struct history *history);

/* Takes replayed outputs, a blob for each region, for a launch whose own were not recorded. */
void history_learn(struct history *history, uint64_t call, const uint64_t *outputs);

/* Null if there is none. */
const struct step *history_find(const struct history *history, uint64_t sequence);

/* The uses of one allocation, which lie together. */
const struct use *history_uses(const struct history *history, uint64_t allocation, size_t *count);

/* Whether `first` ends, or may be made to end, before `second` starts. */
bool step_precedes(const struct step *first, const struct step *second);

static inline bool step_is(const struct step *step, Cap__Command__Type type)
{
    return !step->call && step->type == type;
}

#endif
