/* Replays a call with guard bands around its memory, which catch overruns at native speed. */
#ifndef REPLAY_GUARDING_H
#define REPLAY_GUARDING_H

#include "analysis/result.h"
#include "replay/engine.h"

enum { GUARD_BAND = 4096 };

/* What the bands hold, as floats. The first is finite, so that `+=` and `*=` change it. */
enum guard_pattern { GUARD_PLAIN, GUARD_NAN, GUARD_NEGATIVE, GUARD_PATTERNS };

/* A request's guard_seed. Bytes that it does not name hold the plain pattern. */
union guard_seed {
    uint32_t value;
    struct {
        uint32_t pattern : 2;
        uint32_t reach : 13; /* only this many bytes next to the region; 0 for all */
        uint32_t band : 16;  /* only band 1 + 2 * region + (it is the one after); 0 for all */
    };
};

/* The size of band for a trial of this call. It is 0 for a call with an image made from a buffer, which must
 * start where its allocation does. */
uint64_t guarding_band(const struct call *call);

/* As engine_run for types->call; what the bands show is added to the result's findings. Reads are looked for
 * only if the outputs are wanted, and are not the recorded ones. `trial` may be null. */
void guarding_run(struct engine *engine, struct lazy_types *types, const struct trial *trial,
                  struct outcome *outcome, struct result *result);

/* The same, but looks for reads even then, by running the call again with other bands. */
void guarding_probe(struct engine *engine, struct lazy_types *types, const struct trial *trial,
                    struct outcome *outcome, struct result *result);

#endif
