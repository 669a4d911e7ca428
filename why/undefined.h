/* Faults that Oclgrind's checks pass over, but that its compiler can be made to show. */
#ifndef WHY_UNDEFINED_H
#define WHY_UNDEFINED_H

#include "why/answer.h"
#include "why/lab.h"

/* Something undefined that a kernel does with its values. */
struct lapse {
    const char *summary, *evidence, *advice;
};

/* Runs types->call under Oclgrind several times. The result is static, or null if it shows none. A lapse may
 * be harmless, so it counts only where results disagree for no other reason. `unchecked` may be null. */
const struct lapse *find_lapse(struct lab *lab, struct lazy_types *types, const struct trial *trial,
                               struct lines *unchecked);

#endif
