#include "interpose/headers.h"

#include "base/directives.h"
#include "base/text.h"
#include "base/words.h"
#include "format/array.h"
#include "format/store.h"
#include "interpose/macros.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

enum { MOST_FILES = 4096, LARGEST_FILE = 256 << 20 };

struct file {
    char *path; /* null for the source; the name, for an embedded header */
    char *text;
    size_t size;
    bool given;
    struct stat identity, folder;
    struct include {
        char *operand;
        size_t offset, length;
        char *absolute;   /* the absolute path that it was found to name */
        size_t names;     /* how many different names led to a file */
        bool only_tested; /* by __has_include */
    } *includes;
    size_t include_count;
};

struct scan {
    Cap__Build *build;
    struct file **files;
    size_t count;
    const char **folders;
    size_t folder_count;
    struct macros macros;
    const char *trouble;
    struct file *includer; /* while an include is resolved */
    struct include *include;
};

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool add_file(struct scan *scan, struct file file)
{
    struct file *copy = malloc(sizeof *copy);
    if (copy && ARRAY_ADD(scan->files, scan->count, copy)) {
        *copy = file;
        return true;
    }
    free(copy);
    return false;
}

/* Removes "." and doubled slashes; ".." stays, since what precedes it may be a link. */
static void tidy(char *path)
{
    char *out = path;
    for (const char *in = path; *in;)
        if (in[0] == '/' && (in[1] == '/' || (in[1] == '.' && in[2] == '/')))
            in += 1 + (in[1] == '.');
        else
            *out++ = *in++;
    *out = '\0';
}

/* One file may be reached by several paths, and each is saved; but headers that include each other through
 * ".." or a link would spell ever longer ones, so a path is not followed back to where it has been. */
static bool is_known(const struct scan *scan, const struct file *file)
{
    for (size_t i = 0; i < scan->count; i++) {
        const struct file *other = scan->files[i];
        const char *slash = other->given ? nullptr : strrchr(other->path, '/');
        if (slash && same_file(&other->identity, &file->identity) &&
            (!strcmp(other->path, file->path) ||
             (same_file(&other->folder, &file->folder) &&
              !strncmp(other->path, file->path, slash + 1 - other->path) &&
              strchr(file->path + (slash + 1 - other->path), '/'))))
            return true;
    }
    return false;
}

/* Adds `name` in the first `length` bytes of `folder`, and sets `*exists` if it is there. */
static bool try_path(struct scan *scan, const char *folder, size_t length, const char *name, bool *exists)
{
    const char *base = *name == '/' || (length && *folder == '/') ? "" : scan->build->directory;
    struct file file = {.path =
                            text_format("%s/%.*s/%s", base, *name == '/' ? 0 : (int)length, folder, name)};
    if (!file.path)
        return false;
    tidy(file.path);
    bool found = !stat(file.path, &file.identity) && S_ISREG(file.identity.st_mode), whole = true;
    char *slash = strrchr(file.path, '/');
    if (found && slash) {
        char kept = slash[1];
        slash[1] = '\0';
        stat(file.path, &file.folder);
        slash[1] = kept;
    }
    *exists |= found;
    if (found && !is_known(scan, &file)) {
        if (scan->count >= MOST_FILES)
            scan->trouble = "its program includes more than 4096 files";
        else if (!(file.text = text_read_file(file.path, LARGEST_FILE, &file.size)))
            scan->trouble = errno == EACCES ? scan->trouble : "a header of its program could not be read";
        else if ((whole = add_file(scan, file)))
            return true;
    }
    free(file.path);
    free(file.text);
    return whole;
}

/* Looks in every folder, so that the order in which a compiler searches them does not matter. */
static bool try_name(void *context, const char *name)
{
    struct scan *scan = context;
    const struct file *includer = scan->includer;
    bool exists = false, whole = true;
    if (includer && !includer->given)
        whole =
            try_path(scan, includer->path, strrchr(includer->path, '/') + 1 - includer->path, name, &exists);
    for (size_t i = 0; whole && i < scan->folder_count; i++)
        whole = try_path(scan, scan->folders[i], strlen(scan->folders[i]), name, &exists);
    struct include *include = scan->include;
    if (include && exists && *name == '/' && !include->absolute && !(include->absolute = strdup(name)))
        return false;
    for (size_t i = 1; i < scan->count && scan->files[i]->given; i++)
        exists |= !strcmp(scan->files[i]->path, name);
    if (include)
        include->names += exists;
    return whole;
}

static bool add_include(struct file *file, const char *operand, size_t length,
                        const struct directive *directive)
{
    struct include include = {.operand = strndup(operand, length), .only_tested = !directive};
    if (directive) {
        include.offset = directive->offset;
        include.length = directive->length;
    }
    if (include.operand && ARRAY_ADD(file->includes, file->include_count, include))
        return true;
    free(include.operand);
    return false;
}

static bool read_directives(struct scan *scan, struct file *file)
{
    struct directive directive;
    bool whole = true;
    for (size_t position = 0; whole && directive_next(file->text, file->size, &position, &directive);) {
        const char *rest = directive.rest;
        if (!strcmp(directive.keyword, "define")) {
            whole = macros_define(&scan->macros, rest);
        } else if (text_starts(directive.keyword, "include") || !strcmp(directive.keyword, "import")) {
            const char *close = *rest == '"'   ? strchr(rest + 1, '"')
                                : *rest == '<' ? strchr(rest, '>')
                                               : nullptr;
            whole = add_include(file, rest, close ? (size_t)(close + 1 - rest) : strlen(rest), &directive);
        } else {
            while (whole && (rest = strstr(rest, "__has_include")) && (rest = strchr(rest, '(')))
                whole = add_include(file, rest + 1, strcspn(rest + 1, ")"), nullptr);
        }
    }
    return whole;
}

static bool is_computed(const struct include *include)
{
    return *include->operand != '"' && *include->operand != '<';
}

static bool resolve(struct scan *scan, struct file *file, bool computed)
{
    static const struct macros none;
    scan->includer = file;
    for (size_t i = 0; i < file->include_count; i++) {
        struct include *include = scan->include = &file->includes[i];
        if (is_computed(include) != computed)
            continue;
        include->names = 0;
        if (!macros_expand(computed ? &scan->macros : &none, include->operand, try_name, scan))
            return false;
    }
    return true;
}

/* A header may define the macro that names another, so computed includes are tried until nothing is new. */
static bool follow_includes(struct scan *scan)
{
    for (size_t read = 0; read < scan->count;) {
        for (; read < scan->count; read++)
            if (!read_directives(scan, scan->files[read]) || !resolve(scan, scan->files[read], false))
                return false;
        for (size_t i = 0; i < read; i++)
            if (!resolve(scan, scan->files[i], true))
                return false;
    }
    return true;
}

static bool define_from_option(struct scan *scan, const char *option)
{
    const char *equals = strchr(option, '=');
    char *definition = equals ? text_format("%.*s %s", (int)(equals - option), option, equals + 1)
                              : text_format("%s 1", option);
    bool defined = definition && macros_define(&scan->macros, definition);
    free(definition);
    return defined;
}

/* Drivers differ on whether quotes in a -D value stay, so both readings are defined. */
static bool read_options(struct scan *scan, const struct words *words)
{
    bool whole = ARRAY_ADD(scan->folders, scan->folder_count, "");
    for (size_t i = 0, skip = 0; whole && i < words->count; i++) {
        const char *folder = words_include_folder(words, &i);
        const struct word *macro = folder ? nullptr : words_value(words, &i, "-D", &skip);
        if (folder)
            whole = ARRAY_ADD(scan->folders, scan->folder_count, folder);
        else if (macro)
            whole =
                define_from_option(scan, macro->plain + skip) && define_from_option(scan, macro->raw + skip);
    }
    for (size_t i = 0; whole && i < words->count; i++) {
        const char *forced = words_forced_include(words, &i);
        whole = !forced || try_name(scan, forced);
    }
    return whole;
}

static bool list_includes(struct scan *scan, struct file *file, Cap__AbsoluteInclude ***list, size_t *count)
{
    Cap__Build *build = scan->build;
    for (struct include *include = file->includes; include < file->includes + file->include_count;
         include++) {
        if (include->only_tested)
            continue;
        if (!include->names) {
            if (!ARRAY_ADD(build->unresolved_includes, build->n_unresolved_includes, include->operand))
                return false;
            include->operand = nullptr;
        } else if (include->absolute && include->names > 1) {
            scan->trouble =
                "an #include in its program names its file by a macro that may give several absolute paths";
        } else if (include->absolute) {
            Cap__AbsoluteInclude *out = malloc(sizeof *out);
            if (!out || !ARRAY_ADD(*list, *count, out)) {
                free(out);
                return false;
            }
            cap__absolute_include__init(out);
            out->offset = include->offset;
            out->length = include->length;
            out->path = include->absolute;
            include->absolute = nullptr;
        }
    }
    return true;
}

static bool store_file(struct scan *scan, struct writer *writer, struct file *file)
{
    Cap__Build *build = scan->build;
    if (!file->path)
        return store_bytes(writer, file->text, file->size, true, &build->code) &&
               list_includes(scan, file, &build->absolute_includes, &build->n_absolute_includes);
    Cap__Header *header = malloc(sizeof *header);
    if (!header || !ARRAY_ADD(build->headers, build->n_headers, header)) {
        free(header);
        return false;
    }
    cap__header__init(header);
    header->embedded = file->given;
    return (header->path = strdup(file->path)) &&
           store_bytes(writer, file->text, file->size, true, &header->text) &&
           list_includes(scan, file, &header->absolute_includes, &header->n_absolute_includes);
}

static void free_file(struct file *file)
{
    for (size_t i = 0; i < file->include_count; i++) {
        free(file->includes[i].operand);
        free(file->includes[i].absolute);
    }
    free(file->includes);
    if (!file->given) {
        free(file->path);
        free(file->text);
    }
    free(file);
}

bool headers_collect(struct writer *writer, Cap__Build *build, const struct given_text *texts, size_t count,
                     bool *enqueues)
{
    struct scan scan = {.build = build};
    struct words words;
    bool whole = words_split(&words, build->options);
    for (size_t i = 0; whole && i < count; i++)
        whole = add_file(&scan, (struct file){.path = (char *)texts[i].name,
                                              .text = (char *)texts[i].text,
                                              .size = texts[i].size,
                                              .given = true});
    whole = whole && read_options(&scan, &words) && follow_includes(&scan);
    for (size_t i = 0; i < scan.count; i++) {
        whole = whole && store_file(&scan, writer, scan.files[i]);
        *enqueues |= strstr(scan.files[i]->text, "enqueue_kernel") != nullptr;
        free_file(scan.files[i]);
    }
    free(scan.files);
    free(scan.folders);
    macros_free(&scan.macros);
    words_free(&words);
    return whole && (!scan.trouble || (build->incomplete = strdup(scan.trouble)));
}
