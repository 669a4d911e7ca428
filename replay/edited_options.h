/* The build options of --options. */
#ifndef REPLAY_EDITED_OPTIONS_H
#define REPLAY_EDITED_OPTIONS_H

#include "format/failure.h"

/* Fails for an option that a worker would leave out. */
bool options_check(const char *options, struct failure *why);

/* The given options, for the caller to free. Without its macros, paths and language version a source would
 * hardly build, so the recorded ones stay unless they are given anew. */
char *options_merge(const char *recorded_text, const char *given_text);

#endif
