/* What the page says of a capture as a whole. */
#ifndef VIEWER_PAGE_SUMMARY_H
#define VIEWER_PAGE_SUMMARY_H

#include "viewer/page/catalog.h"

/* Adds the recorded process, the devices, the builds and any damage to the page's root object. */
void summary_add(json_object *root, const char *path, const char *other_path, struct catalog *catalog);

/* Adds the user's types and tolerance as options, for the commands that the page gives. */
void summary_add_options(json_object *root, const struct typing *typing, const struct tolerance *tolerance);

#endif
