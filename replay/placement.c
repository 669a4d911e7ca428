#include "replay/placement.h"

#include "analysis/sources.h"
#include "format/contents.h"

#include <ctype.h>
#include <dirent.h>
#include <inttypes.h>
#include <sys/stat.h>

static bool has_mode(const char *path, mode_t mode)
{
    struct stat status;
    return !stat(path, &status) && (status.st_mode & S_IFMT) == mode;
}

static bool has_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = text; length && (at = strstr(at, word)); at++)
        if ((at == text || !(isalnum((unsigned char)at[-1]) || at[-1] == '_')) &&
            !(isalnum((unsigned char)at[length]) || at[length] == '_'))
            return true;
    return false;
}

/* One path given, and one program. */
struct job {
    struct edited_files *files;
    Cap__Build **builds;
    size_t count;
    const char *kernel;
    const struct edited_file **placed;
    size_t placed_count;
    struct failure *why;
};

static bool has_header(const Cap__Build *build, const char *name)
{
    while (text_starts(name, "./") || text_starts(name, "../"))
        name = strchr(name, '/') + 1;
    for (size_t i = 0; i < build->n_headers; i++) {
        const char *path = build->headers[i]->path;
        if (!strcmp(path, name) || (text_ends(path, name) && path[strlen(path) - strlen(name) - 1] == '/'))
            return true;
    }
    return false;
}

static void add_option(Cap__Build *build, const char *option)
{
    message_set_text(&build->options, FORMAT("%s%s%s", build->options, *build->options ? " " : "", option));
}

/* `folder` is where the text stands among the build's headers. */
static bool add_new_headers(struct job *job, Cap__Build *build, const struct edited_file *file,
                            const char *folder)
{
    enum { MOST_HEADERS = 10000 };
    bool sound = true;
    for (const char *at = file->text;
         sound && (at = strstr(at, "include")) && build->n_headers < MOST_HEADERS;) {
        at += strlen("include");
        at += strspn(at, " \t");
        if (*at != '"')
            continue;
        char *name = must(strndup(at + 1, strcspn(at + 1, "\"\n"))),
             *beside = FORMAT("%.*s%s", *name == '/' ? 0 : (int)(basename(file->name) - file->name),
                              file->name, name);
        if (!has_header(build, name) && has_mode(beside, S_IFREG)) {
            const struct edited_file *header = edited_files_load(job->files, beside, job->why);
            char *path = path_resolve(folder, name), *inner = path_resolve(path, "..");
            if (header && !has_header(build, path + 1)) {
                build_add_header(build, path, header->blob);
                if (!strstr(build->options, "-I ./"))
                    add_option(build, "-I ./");
                sound = add_new_headers(job, build, header, inner);
            }
            sound = sound && header;
            free(inner);
            free(path);
        }
        free(beside);
        free(name);
    }
    return sound;
}

/* As an exported text does where its includes were redirected. */
static bool names_from_root(const Cap__Build *build, const char *text)
{
    bool found = false;
    for (size_t i = 0; !found && i < build->n_headers; i++) {
        char *path = path_resolve("/", build->headers[i]->path), *name = FORMAT("<%s>", path + 1);
        found = !build->headers[i]->embedded && strstr(text, name);
        free(name);
        free(path);
    }
    return found;
}

/* `header` is null for the source. */
static bool replace(struct job *job, Cap__Build *build, Cap__Header *header, const struct edited_file *file)
{
    Cap__AbsoluteInclude **includes = header ? header->absolute_includes : build->absolute_includes;
    size_t *count = header ? &header->n_absolute_includes : &build->n_absolute_includes;
    if (!text_has_word(build->options, "/") && names_from_root(build, file->text))
        add_option(build, "-I /");
    /* Their offsets were into the old text. */
    while (*count)
        record_free(includes[--*count]);
    *(header ? &header->text : &build->code) = file->blob;
    APPEND(job->placed, job->placed_count, file);
    char *folder = header && !header->embedded ? path_resolve(header->path, "..") : COPY(build->directory);
    bool sound = add_new_headers(job, build, file, folder);
    free(folder);
    return sound;
}

static size_t likeness(const Cap__Header *header, const char *whole)
{
    char *own = path_resolve("/", header->path);
    size_t parts = path_shared_parts(own, whole);
    free(own);
    return parts;
}

/* Replaces the headers whose paths are most like the file's. */
static bool place_header(struct job *job, const char *name)
{
    char *real = realpath(name, nullptr);
    const char *whole = real && !strcmp(basename(real), basename(name)) ? real : name;
    const Cap__Header *best = nullptr;
    size_t most = 0;
    for (size_t b = 0; b < job->count; b++)
        for (size_t h = 0; h < job->builds[b]->n_headers; h++)
            if (likeness(job->builds[b]->headers[h], whole) > most)
                most = likeness(best = job->builds[b]->headers[h], whole);
    const struct edited_file *file = best ? edited_files_load(job->files, name, job->why) : nullptr;
    uint64_t recorded = best ? best->text : 0;
    bool sound = !best || file;
    for (size_t b = 0; file && b < job->count; b++)
        for (size_t h = 0, count = job->builds[b]->n_headers; sound && h < count; h++) {
            Cap__Header *header = job->builds[b]->headers[h];
            if (likeness(header, whole) == most)
                sound = header->text == recorded
                            ? replace(job, job->builds[b], header, file)
                            : FAIL(job->why,
                                   "--source: %s could be %s or %s; put it in a folder of the same name",
                                   name, best->path, header->path);
        }
    free(real);
    return sound;
}

/* How many bytes of the file are in lines that the build's source has too. */
static size_t resemblance(const struct job *job, const Cap__Build *build, const struct edited_file *file)
{
    char *text = contents_load(job->files->fleet->reader, build->code, nullptr, job->why);
    size_t shared = 0;
    for (const char *line = file->text; text && *line; line += strspn(line, "\r\n")) {
        size_t length = strcspn(line, "\r\n");
        shared += memmem(text, strlen(text), line, length) ? length : 0;
        line += length;
    }
    /* Having the kernel, or lacking it, as the file does counts for more than any line. */
    shared += text && has_word(text, job->kernel) == has_word(file->text, job->kernel) ? file->size : 0;
    free(text);
    return shared;
}

static bool place_source(struct job *job, const struct edited_file *file)
{
    Cap__Build *best = nullptr;
    size_t most = 0;
    for (size_t i = 0; i < job->count; i++) {
        Cap__Build *build = job->builds[i];
        size_t score = job->count == 1                            ? 1
                       : build->form == CAP__BUILD__FORM__OBJECTS ? 0
                                                                  : 1 + resemblance(job, build, file);
        if (score > most)
            most = score, best = build;
    }
    if (best && best->form != CAP__BUILD__FORM__SOURCE) {
        /* The source takes the place of a binary or of SPIR-V. */
        best->form = CAP__BUILD__FORM__SOURCE;
        message_set_text(&best->incomplete, COPY(""));
        while (best->n_binaries)
            record_free(best->binaries[--best->n_binaries]);
    }
    return !best || replace(job, best, nullptr, file);
}

/* Looks for each header by the longest end of its path that the folder, or an export's "headers", has. */
static bool place_headers_of_folder(struct job *job, const char *folder)
{
    char **names = nullptr;
    size_t count = 0;
    for (size_t b = 0; b < job->count; b++)
        for (size_t h = 0; h < job->builds[b]->n_headers; h++) {
            char *path = path_resolve("/", job->builds[b]->headers[h]->path);
            size_t before = count;
            for (const char *end = path; end && count == before; end = strchr(end + 1, '/'))
                for (int nested = 0; nested < 2 && count == before; nested++) {
                    char *name = FORMAT("%s%s%s", folder, nested ? "/headers" : "", end);
                    if (has_mode(name, S_IFREG))
                        APPEND(names, count, name);
                    else
                        free(name);
                }
            free(path);
        }
    bool sound = true;
    for (size_t i = 0; i < count; i++) {
        sound = sound && place_header(job, names[i]);
        free(names[i]);
    }
    free(names);
    return sound;
}

static bool is_placed(const struct job *job, const struct edited_file *file)
{
    for (size_t i = 0; i < job->placed_count; i++)
        if (job->placed[i] == file)
            return true;
    return false;
}

/* Of the .cl files that are no header, those that name the kernel, or else the only one. */
static bool place_source_of_folder(struct job *job, const char *folder, bool alone)
{
    DIR *listing = opendir(folder);
    const struct edited_file *naming = nullptr, *any = nullptr, *file = nullptr;
    size_t count = 0;
    bool sound = listing || FAIL(job->why, "--source: cannot read %s: %m", folder);
    for (struct dirent *entry; sound && (entry = readdir(listing));) {
        char *name = FORMAT("%s/%s", folder, entry->d_name);
        if (*entry->d_name != '.' && text_ends(name, ".cl") && has_mode(name, S_IFREG) &&
            (sound = (file = edited_files_load(job->files, name, job->why))) && !is_placed(job, file)) {
            any = count++ ? nullptr : file;
            if (has_word(file->text, job->kernel)) {
                sound =
                    !naming || FAIL(job->why, "--source: both %s and %s have %s; give one of them instead",
                                    naming->name, name, job->kernel);
                naming = file;
            }
        }
        free(name);
    }
    if (listing)
        closedir(listing);
    file = naming                                                                       ? naming
           : alone && any && (!job->placed_count || text_ends(any->name, "/kernel.cl")) ? any
                                                                                        : nullptr;
    return sound && (!file || place_source(job, file));
}

/* Frees the name. */
static bool replace_if_there(struct job *job, Cap__Build *build, Cap__Header *header, char *name)
{
    bool there = has_mode(name, S_IFREG);
    const struct edited_file *file = there ? edited_files_load(job->files, name, job->why) : nullptr;
    free(name);
    return !there || (file && replace(job, build, header, file));
}

/* An export of several builds names their files by their numbers, so nothing has to be guessed. */
static bool place_numbered(struct job *job, const char *folder, Cap__Build *build, uint64_t number)
{
    char *source = FORMAT("%s/build-%" PRIu64 ".cl", folder, number);
    bool exported = build->form == CAP__BUILD__FORM__SOURCE && has_mode(source, S_IFREG), sound = true;
    for (size_t h = 0, count = build->n_headers; exported && sound && h < count; h++) {
        Cap__Header *header = build->headers[h];
        char *path = path_resolve("/", header->path);
        sound = replace_if_there(job, build, header,
                                 header->embedded
                                     ? FORMAT("%s/embedded/%" PRIu64 "-%zu%s", folder, number, h + 1, path)
                                     : FORMAT("%s/headers-%" PRIu64 "%s", folder, number, path));
        free(path);
    }
    if (exported && sound)
        return replace_if_there(job, build, nullptr, source);
    free(source);
    return sound;
}

static bool place_folder(struct job *job, const char *folder, const uint64_t *numbers, bool alone)
{
    for (size_t i = 0; i < job->count; i++)
        if (!place_numbered(job, folder, job->builds[i], numbers[i]))
            return false;
    return job->placed ||
           (place_headers_of_folder(job, folder) && place_source_of_folder(job, folder, alone));
}

bool placement_apply(struct edited_files *files, const char *path, Cap__Build **builds,
                     const uint64_t *numbers, size_t count, const char *kernel, bool alone, bool *changed,
                     struct failure *why)
{
    struct job job = {files, builds, count, kernel, nullptr, 0, why};
    bool sound = false;
    if (has_mode(path, S_IFDIR)) {
        char *folder = must(strndup(path, strlen(path) - text_ends(path, "/")));
        sound = place_folder(&job, folder, numbers, alone);
        free(folder);
    } else {
        const struct edited_file *file = edited_files_load(files, path, why);
        bool is_source = file && (has_word(file->text, kernel) || (alone && !text_ends(path, ".h")));
        sound = file && place_header(&job, path) && (job.placed || !is_source || place_source(&job, file));
    }
    if (job.placed)
        APPEND(files->used, files->used_count, path);
    *changed |= job.placed != nullptr;
    free(job.placed);
    return sound;
}

bool placement_check(const struct edited_files *files, const char *path, struct failure *why)
{
    for (size_t i = 0; i < files->used_count; i++)
        if (files->used[i] == path)
            return true;
    return FAIL(why,
                has_mode(path, S_IFDIR)
                    ? "--source: %s has no header of the chosen calls, and no .cl file with their kernel"
                    : "--source: %s is no header of the chosen calls, and names none of their kernels",
                path);
}
