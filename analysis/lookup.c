#include "analysis/lookup.h"

#include "analysis/sources.h"
#include "base/must.h"
#include "base/words.h"

/* What a name in angle brackets cannot hold. */
#define UNSPELLABLE ">\r\n"

static int by_text(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void lookup_open(struct lookup *lookup, const Cap__Build *build)
{
    *lookup = (struct lookup){};
    for (size_t i = 0; i < build->n_headers; i++)
        if (!build->headers[i]->embedded)
            APPEND(lookup->headers, lookup->header_count, path_resolve("/", build->headers[i]->path));
    if (lookup->headers)
        qsort(lookup->headers, lookup->header_count, sizeof *lookup->headers, by_text);
    struct words words;
    if (!words_split(&words, build->options))
        must_die();
    APPEND(lookup->folders, lookup->folder_count, path_resolve("/", build->directory));
    for (size_t i = 0; i < words.count; i++) {
        const char *folder = words_include_folder(&words, &i);
        if (folder)
            APPEND(lookup->folders, lookup->folder_count, path_resolve(build->directory, folder));
    }
    words_free(&words);
}

void lookup_close(struct lookup *lookup)
{
    for (size_t i = 0; i < lookup->header_count; i++)
        free(lookup->headers[i]);
    for (size_t i = 0; i < lookup->folder_count; i++)
        free(lookup->folders[i]);
    free(lookup->headers);
    free(lookup->folders);
}

/* The lookup's own copy of the path, or null. */
static const char *find_saved(const struct lookup *lookup, const char *folder, const char *name)
{
    char *path = path_resolve(folder, name),
         **found = lookup->headers
                       ? bsearch(&path, lookup->headers, lookup->header_count, sizeof path, by_text)
                       : nullptr;
    free(path);
    return found ? *found : nullptr;
}

/* Whether `name`, on its way from `folder`, takes a ".." at the root. */
static bool passes_root(const char *folder, const char *name)
{
    char *whole = FORMAT("%s/%s", folder, name);
    long depth = 0;
    for (char *rest = whole, *part; depth >= 0 && (part = strsep(&rest, "/"));)
        depth += !strcmp(part, "..") ? -1 : *part && strcmp(part, ".") != 0;
    free(whole);
    return depth < 0;
}

static char *path_to_nowhere(const char *folder, const char *name)
{
    char *wanted = path_resolve(folder, name), *path = FORMAT("/not-in-the-capture%s", wanted);
    for (char *at = path; (at = strpbrk(at, UNSPELLABLE));)
        *at = '_';
    free(wanted);
    return path;
}

char *lookup_redirect(const struct lookup *lookup, const char *beside, const char *name, bool computed)
{
    if (*name != '/' && !passes_root("/", name))
        return nullptr;
    const char *found = beside ? find_saved(lookup, beside, name) : nullptr;
    bool escapes = *name == '/' || (beside && passes_root(beside, name)), ambiguous = false;
    if (found && !escapes)
        return nullptr;
    for (size_t i = 0; i < lookup->folder_count; i++) {
        const char *other = find_saved(lookup, lookup->folders[i], name);
        escapes |= passes_root(lookup->folders[i], name);
        ambiguous |= found && other && strcmp(found, other) != 0;
        found = found ? found : other;
    }
    if (!found || strpbrk(found, UNSPELLABLE))
        return path_to_nowhere(beside ? beside : *lookup->folders, name);
    /* Even a name that stays inside is tried from the driver's own folders too. But where only the driver
     * knows which header is meant, fixing one could build another program. */
    return escapes || !(computed || ambiguous) ? COPY(found) : nullptr;
}

bool lookup_is_embedded(const Cap__Build *build, const Cap__Header *includer, const char *name)
{
    char *folder = FORMAT("%s/..", includer->path), *path = path_resolve(folder, name);
    bool inside = *name != '/' && !passes_root(folder, name), found = false;
    for (size_t i = 0; inside && !found && i < build->n_headers; i++) {
        char *other = path_resolve("/", build->headers[i]->path);
        found = build->headers[i]->embedded && !strcmp(other, path);
        free(other);
    }
    free(path);
    free(folder);
    return found;
}
