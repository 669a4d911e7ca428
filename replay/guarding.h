/* Replays a call with guard bands around its memory, which catch overruns at native speed. */
#ifndef REPLAY_GUARDING_H
#define REPLAY_GUARDING_H

#include "analysis/result.h"
#include "replay/engine.h"

/* As engine_run for types->call; what the bands show is added to the result's findings. `trial` may be NULL.
 */
void guarding_run(struct engine *engine, struct lazy_types *types, const struct trial *trial,
                  struct outcome *outcome, struct result *result);

#endif
