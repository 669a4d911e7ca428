/* Files are made in a private folder, and move to the one that the user named only when all are whole. */
#ifndef EXPORT_DELIVERY_H
#define EXPORT_DELIVERY_H

#include "format/failure.h"

/* A new, empty folder on the file system of `folder`, which need not exist. Free the name, and remove_tree
 * it. */
char *delivery_begin(const char *folder, struct failure *why);

/* Moves nothing if a file is in the way, unless `force`. Other files in `folder` stay, and no link in it is
 * followed. */
bool delivery_finish(const char *staging, const char *folder, bool force, struct failure *why);

#endif
