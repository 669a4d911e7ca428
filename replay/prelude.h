/* Puts definitions before a recorded program's source, for a trial. */
#ifndef REPLAY_PRELUDE_H
#define REPLAY_PRELUDE_H

#include "replay/edits.h"

/* Has each source behind the call include `text` first, as the header `path`. Its functions begin with
 * CLCAP_FUNCTION. Fails if there is no source. */
bool prelude_add(struct trial *trial, struct fleet *fleet, const struct call *call, const char *path,
                 const char *text, struct failure *why);

/* Moves the header that was added last into each source itself, for a real driver: PoCL refuses -include.
 * Oclgrind is better off with the header, since it lists source by lines that ignore #line. */
bool prelude_inline(struct trial *trial, struct fleet *fleet);

#endif
