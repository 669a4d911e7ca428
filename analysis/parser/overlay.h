/* Gives libclang a virtual file system that holds a build's saved headers, at their recorded paths, and
 * clang's own. Clang resolves every name inside it, however the source spells or computes that name. */
#ifndef ANALYSIS_PARSER_OVERLAY_H
#define ANALYSIS_PARSER_OVERLAY_H

#include "format/failure.h"

/* `folder`/root is to stand for "/", and `directory` is where relative names start in it. Call it once. */
bool overlay_enter(const char *folder, const char *directory, struct failure *why);

/* What each parse must then begin its arguments with. Ends in null. */
const char *const *overlay_arguments(void);

#endif
