/* Keeps a driver's compiler to a build's saved headers.
 *
 * That compiler sees the real file system, so an include whose name is absolute, or climbs with "..", could
 * find a file of this machine. Each such name is pointed at the saved header that it stands for, or at a name
 * that does not exist. The parser tells what name a macro gives. */
#ifndef ANALYSIS_REDIRECTS_H
#define ANALYSIS_REDIRECTS_H

#include "format/reader.h"

/* A copy of the build whose `absolute_includes` list all those names, for source_tree_write and then
 * record_free; null on failure. `device` and `folder` are for parse_inclusions; if that fails, `*note` is
 * added to. */
Cap__Build *redirects_make(const struct reader *reader, const Cap__Build *build, const Cap__Device *device,
                           const char *folder, char **note, struct failure *why);

#endif
