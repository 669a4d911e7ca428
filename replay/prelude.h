/* Puts definitions before a recorded program's source, for a trial. */
#ifndef REPLAY_PRELUDE_H
#define REPLAY_PRELUDE_H

#include "replay/edits.h"

/* Puts `text`, whose functions begin with CLCAP_FUNCTION, before each source behind a build. Fails if there
 * is no source.
 *
 * With a `header` path, the text is included by that name, which suits Oclgrind: it lists source by lines
 * that ignore #line. With null it goes into the source itself, which suits any driver: PoCL refuses -include.
 */
bool prelude_add(struct trial *trial, struct fleet *fleet, uint64_t build, const char *header,
                 const char *text, struct failure *why);

#endif
