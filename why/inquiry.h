/* The experiments on one call, cheapest first, and what they have shown so far. */
#ifndef WHY_INQUIRY_H
#define WHY_INQUIRY_H

#include "why/answer.h"
#include "why/lab.h"
#include "why/undefined.h"

/* One result for the call's inputs. */
struct witness {
    struct sample sample;
    struct rig *rig; /* null for the recording */
    enum variant variant;
    char *label; /* "on pocl unoptimised" */
};

struct inquiry {
    struct lab *lab;
    struct answer *answer;
    struct call call; /* a copy */
    struct lazy_types types;
    struct rig *home;
    uint64_t limit; /* for each run of the kernel */

    struct witness **witnesses;
    size_t witness_count;
    const struct witness *recording, *baseline; /* the first may be null */

    bool guards_clean, oclgrind_clean;
    bool simulated_whole, oclgrind_hung;
    bool moves_with_memory;    /* the results changed when only the buffers' addresses did */
    const struct lapse *lapse; /* in the work-group that check_writer found */
    bool hurried;              /* something was left out for lack of time */
};

/* With CHECKS_ONLY it compares no compilers and looks at no other call. */
enum depth { DEPTH_CHECKS_ONLY, DEPTH_FULL };

/* Both fill in the whole answer, which refers to the lab. */
void inquire_call(struct lab *lab, uint64_t number, enum depth depth, struct answer *answer);
void inquire_build(struct lab *lab, uint64_t number, struct answer *answer);

/* The same for the first suspect in the capture. False if there is no call, nor any build that failed. */
bool inquire_capture(struct lab *lab, struct answer *answer);

/* The experiments. Each concludes if it can, and else notes what it ruled out or could not check. */
void check_guards(struct inquiry *inquiry);
void check_oclgrind(struct inquiry *inquiry);
void check_unwritten(struct inquiry *inquiry);
void check_repeats(struct inquiry *inquiry);
void check_local_sizes(struct inquiry *inquiry);
void check_compilers(struct inquiry *inquiry);
void check_earlier_calls(struct inquiry *inquiry);

/* Checks under Oclgrind the work-group that wrote the first element in which two witnesses differ, and
 * returns the one that Oclgrind agrees with about that element, or null. It may conclude. */
const struct witness *check_writer(struct inquiry *inquiry, const struct witness *a, const struct witness *b);

/* Concludes if rounding, made larger by the kernel, is enough to explain why two witnesses disagree. */
void check_sensitivity(struct inquiry *inquiry, const struct witness *a, const struct witness *b);

/* A reason why a sound driver might still give the suspect's results, or null. `across` says that the two are
 * of different drivers. */
const char *find_excuse(struct inquiry *inquiry, const struct witness *suspect,
                        const struct witness *dissenter, bool across);

/* Concludes from all the witnesses, unless they agree. */
void judge_witnesses(struct inquiry *inquiry);

/* Runs the call with a variant of its build, once. Null if that does not apply, or tells nothing. */
const struct witness *witness_call(struct inquiry *inquiry, struct rig *rig, enum variant variant);

/* Takes over the sample and the label. */
const struct witness *witness_add(struct inquiry *inquiry, struct witness witness);

enum agreement witness_compare(struct inquiry *inquiry, const struct witness *a, const struct witness *b);

/* Adds a line of evidence that shows how two samples differ. */
void inquiry_contrast(struct inquiry *inquiry, const struct sample *a, const char *a_label,
                      const struct sample *b, const char *b_label);

/* Notes that `what` could not be checked, for the sample's reason. */
void inquiry_skip(struct inquiry *inquiry, const char *what, const struct sample *sample);

/* Suggests `clcap COMMAND FILE CALL REST`. */
void inquiry_suggest(struct inquiry *inquiry, const char *command, const char *rest);

/* " --device SEL" where the default would be another; else "". Transient. */
const char *inquiry_device_option(struct inquiry *inquiry, const struct rig *rig);

static inline bool inquiry_is_open(const struct inquiry *inquiry)
{
    return !inquiry->answer->summary;
}

/* False if the source shows no floating point. */
bool call_may_round(struct inquiry *inquiry);

#endif
