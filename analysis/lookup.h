/* Which of a build's saved headers the name in an #include stands for. */
#ifndef ANALYSIS_LOOKUP_H
#define ANALYSIS_LOOKUP_H

#include "format/reader.h"

/* All paths are resolved. */
struct lookup {
    char **headers; /* sorted */
    size_t header_count;
    char **folders; /* the build's directory, then those of its options */
    size_t folder_count;
};

void lookup_open(struct lookup *lookup, const Cap__Build *build);
void lookup_close(struct lookup *lookup);

/* Null if a compiler can be left to find `name` among the laid-out headers. Else the path to give it in
 * place of that, for the caller to free: a saved header's, or one that exists nowhere. `beside` is the folder
 * that is searched first, or null. A `computed` name may be another on another device. */
char *lookup_redirect(const struct lookup *lookup, const char *beside, const char *name, bool computed);

/* Whether `name` leads from the embedded header `includer` to another. A driver keeps those in one folder. */
bool lookup_is_embedded(const Cap__Build *build, const Cap__Header *includer, const char *name);

#endif
