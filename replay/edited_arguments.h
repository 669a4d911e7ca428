/* One --arg: NAME=VALUE or NAME=@FILE, where NAME may go on to an element or a field. */
#ifndef REPLAY_EDITED_ARGUMENTS_H
#define REPLAY_EDITED_ARGUMENTS_H

#include "analysis/typing.h"
#include "replay/edits.h"

/* Fails if the call has no such argument. */
bool argument_edit_find(const char *edit, const struct typed_call *typed, const struct call *call,
                        size_t *index, struct failure *why);

/* Changes the messages of a call from call_copy. */
bool argument_edit_apply(const char *edit, const struct typed_argument *typed, size_t index,
                         struct fleet *fleet, struct call *call, struct failure *why);

#endif
