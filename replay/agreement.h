/* How two versions of a call's outputs stand to each other. */
#ifndef REPLAY_AGREEMENT_H
#define REPLAY_AGREEMENT_H

#include "analysis/result.h"

enum agreement { AGREE, AGREE_BUT_FOR_ROUNDING, DISAGREE };

/* After result_compare. */
static inline enum agreement agreement_of(const struct result *result)
{
    return result->verdict == VERDICT_MATCH ? AGREE
           : result_is_rounding(result)     ? AGREE_BUT_FOR_ROUNDING
                                            : DISAGREE;
}

#endif
