/* Shrinks a failing call for as long as it fails in the same way. */
#ifndef WHY_REDUCTION_H
#define WHY_REDUCTION_H

#include "why/answer.h"
#include "why/lab.h"

/* A version of the call. */
struct specimen {
    struct call call;
    struct trial trial;
    uint64_t *outputs; /* of the symptom's reference, if it has one */
    uint64_t count;    /* of the finding, or of the NaNs */
    int64_t offset;    /* of the finding */
};

struct reduction {
    struct lab *lab;
    const struct answer *answer; /* has a symptom */
    struct call original;
    struct typed_call typed;
    struct specimen best;
    struct findings wanted; /* its first is the finding to keep, if the symptom is one */
    uint64_t limit;         /* for each run of the kernel */
    bool zeroing;           /* so the finding must stay just as it is */
    uint64_t tries;
    struct lines remarks;
};

/* Fails if the call does not fail again. Close it either way. */
bool reduction_open(struct reduction *reduction, struct lab *lab, const struct answer *answer,
                    struct failure *why);
void reduction_close(struct reduction *reduction);

/* Runs every step, until the lab's time is up. `best` is whole at all times. */
void reduction_run(struct reduction *reduction, bool with_cvise);

/* Whether the best passes every check of Oclgrind's. */
bool reduction_is_clean(struct reduction *reduction);

/* To save with the best: the right ones if the failure is a difference, and null if it does not end. This may
 * run it once more, even if the time is up. */
const uint64_t *reduction_outputs(struct reduction *reduction);

struct specimen specimen_copy(const struct specimen *specimen);
void specimen_free(struct specimen *specimen);

/* Takes over the candidate, and makes it the best if it still fails. With `vet` it must also show no new
 * fault, which an edit that may make the kernel undefined calls for. */
bool reduction_try(struct reduction *reduction, struct specimen candidate, bool vet);

/* Of the program's source and headers, in bytes. */
uint64_t specimen_source_size(struct lab *lab, const struct specimen *specimen);

/* The steps. */
void reduce_groups(struct reduction *reduction);
void reduce_buffers(struct reduction *reduction);
void reduce_contents(struct reduction *reduction);
void reduce_program(struct reduction *reduction);
void reduce_with_cvise(struct reduction *reduction);

/* The builds with source that the steps may edit, for the caller to free. There are none if the program ran
 * from a binary, which would not follow the edits. */
uint64_t *reduction_sources(struct reduction *reduction, size_t *count);

/* A build as a specimen has it. */
const Cap__Build *specimen_build(struct lab *lab, const struct specimen *specimen, uint64_t number);

/* Tries other text for a build's source, or for one of its headers if `header` is not -1. */
bool reduction_try_text(struct reduction *reduction, uint64_t build, int header, const char *text, bool vet);

#endif
