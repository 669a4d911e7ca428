#include "analysis/sources.h"

#include "analysis/lookup.h"
#include "analysis/options.h"
#include "base/must.h"
#include "base/places.h"
#include "base/words.h"
#include "format/contents.h"

#include <unistd.h>

/* With `folder`, also creates the folders that the path passes through there: "a/../b" needs "a". */
static char *walk(const char *directory, const char *path, const char *folder)
{
    char *whole = FORMAT("%s/%s", *path == '/' ? "" : directory, path),
         *out = NEW_ARRAY(char, strlen(whole) + 1);
    size_t length = 0;
    for (char *rest = whole, *part; (part = strsep(&rest, "/"));) {
        if (!strcmp(part, "..")) {
            char *passed = folder ? FORMAT("%s%s/", folder, out) : nullptr;
            if (passed)
                make_folders(passed);
            free(passed);
            while (length && out[--length] != '/') {
            }
            out[length] = '\0';
        } else if (*part && strcmp(part, ".") != 0) {
            length += sprintf(out + length, "/%s", part);
        }
    }
    free(whole);
    if (!length)
        out[0] = '/';
    return out;
}

char *path_resolve(const char *directory, const char *path)
{
    return walk(directory, path, nullptr);
}

/* An absolute name becomes a relative one, found through a last -I that leads to the mirror's root. */
static char *load_redirected(const struct reader *reader, uint64_t blob,
                             Cap__AbsoluteInclude *const *includes, size_t count, size_t *size,
                             struct failure *why)
{
    char *text = contents_load(reader, blob, size, why);
    if (!text || !count)
        return text;
    struct text_stream stream;
    FILE *out = text_begin(&stream);
    size_t done = 0;
    for (size_t i = 0; i < count; i++) {
        const Cap__AbsoluteInclude *include = includes[i];
        if (include->offset < done || include->offset > *size || include->length > *size - include->offset ||
            strpbrk(include->path, ">\n"))
            continue;
        char *path = path_resolve("/", include->path);
        fwrite(text + done, 1, include->offset - done, out);
        fprintf(out, "<%s>", path + 1);
        /* A name that was continued over lines must not shift the line numbers. */
        for (done = include->offset; done < include->offset + include->length; done++)
            if (text[done] == '\n')
                fputs("\\\n", out);
        free(path);
    }
    fwrite(text + done, 1, *size - done, out);
    free(text);
    text = text_end(&stream);
    *size = stream.size;
    return text;
}

char *source_of_header(const struct reader *reader, const Cap__Header *header, size_t *size,
                       struct failure *why)
{
    return load_redirected(reader, header->text, header->absolute_includes, header->n_absolute_includes, size,
                           why);
}

static bool write_header(const struct reader *reader, const Cap__Header *header, const char *folder,
                         struct failure *why)
{
    char *inside = walk("/", header->path, folder), *path = FORMAT("%s%s", folder, inside), *text = nullptr;
    size_t size = 0;
    bool written = !access(path, F_OK) || ((text = source_of_header(reader, header, &size, why)) &&
                                           write_new_file(path, text, size, why));
    free(text);
    free(path);
    free(inside);
    return written;
}

/* Both paths are resolved. */
static char *relative_path(const char *from, const char *to)
{
    size_t common = 0;
    for (size_t i = 0; i == 0 || (from[i - 1] && from[i - 1] == to[i - 1]); i++)
        if ((!from[i] || from[i] == '/') && (!to[i] || to[i] == '/'))
            common = i;
    char *path = nullptr;
    for (const char *at = from + common; at[0] && at[1]; at++)
        if (*at == '/')
            text_append(&path, "/", "..");
    if (to[common] && to[common + 1])
        text_append(&path, "/", "%s", to + common + 1);
    return path ? path : COPY(".");
}

/* Each driver takes a path as a word of its own; not each takes it quoted and attached. */
static void add_path_option(struct source_tree *tree, const char *option, const char *directory,
                            const char *path, const char *folder)
{
    char *resolved = walk(directory, path, folder), *relative = relative_path(directory, resolved);
    const char *quote = strchr(relative, ' ') ? "\"" : "";
    if (strpbrk(relative, "\"\\\t\n\r\v\f") || option_hides_another(relative))
        text_append(&tree->dropped, " ", "%s %s", option, path);
    else
        text_append(&tree->options, " ", "%s %s%s%s%s", option, quote,
                    *relative == '-' || *relative == '@' ? "./" : "", relative, quote);
    free(relative);
    free(resolved);
}

static bool has_absolute_includes(const Cap__Build *build)
{
    size_t count = build->n_absolute_includes;
    for (size_t i = 0; i < build->n_headers; i++)
        count += build->headers[i]->n_absolute_includes;
    return count && build->n_headers;
}

/* A compiler that misses the file in its directory tries the same name from other folders. */
static void add_forced_include(struct source_tree *tree, const Cap__Build *build, const char *directory,
                               const char *name, const char *folder)
{
    struct lookup lookup;
    lookup_open(&lookup, build);
    char *path = lookup_redirect(&lookup, directory, name, false);
    add_path_option(tree, "-include", directory, path ? path : name, folder);
    free(path);
    lookup_close(&lookup);
}

static void redirect_options(struct source_tree *tree, const Cap__Build *build, const char *directory,
                             const char *folder)
{
    struct words words;
    if (!words_split(&words, build->options))
        must_die();
    bool changed = false;
    for (size_t i = 0; i < words.count; i++) {
        const char *path = words_include_folder(&words, &i),
                   *forced = path ? nullptr : words_forced_include(&words, &i);
        size_t first = i;
        if (path) {
            add_path_option(tree, "-I", directory, path, folder);
        } else if (forced && (*forced == '/' || strstr(forced, "..") || strpbrk(forced, "\"\r\n") ||
                              option_hides_another(words.items[i].raw))) {
            add_forced_include(tree, build, directory, forced, folder);
        } else if (forced) {
            text_append(&tree->options, " ", "-include %s", words.items[i].raw);
        } else {
            char **list = option_classify(&words, &i) == OPTION_UNSAFE ? &tree->dropped : &tree->options;
            for (; first <= i; first++)
                text_append(list, " ", "%s", words.items[first].raw);
        }
        changed |= path || forced;
    }
    if (build->n_headers && !changed)
        text_append(&tree->options, " ", "-I .");
    if (has_absolute_includes(build))
        add_path_option(tree, "-I", directory, "/", folder);
    /* The very same string lets a driver use its cache. */
    if (!changed && !tree->dropped && !build->n_headers) {
        free(tree->options);
        tree->options = COPY(build->options);
    }
    if (!tree->options)
        tree->options = COPY("");
    words_free(&words);
}

bool source_tree_write(struct source_tree *tree, const struct reader *reader, const Cap__Build *build,
                       const char *folder, struct failure *why)
{
    char *directory = path_resolve("/", build->directory);
    *tree =
        (struct source_tree){.directory = FORMAT("%s%s/", folder, strcmp(directory, "/") ? directory : "")};
    make_folders(tree->directory);
    redirect_options(tree, build, directory, folder);
    free(directory);
    for (size_t i = 0; i < build->n_headers; i++)
        if (!build->headers[i]->embedded && !write_header(reader, build->headers[i], folder, why))
            return false;
    tree->source = load_redirected(reader, build->code, build->absolute_includes, build->n_absolute_includes,
                                   &tree->source_size, why);
    return tree->source != nullptr;
}

void source_tree_free(struct source_tree *tree)
{
    free(tree->source);
    free(tree->directory);
    free(tree->options);
    free(tree->dropped);
    *tree = (struct source_tree){};
}
