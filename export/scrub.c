#include "export/scrub.h"

#include "base/must.h"
#include "base/words.h"
#include "format/contents.h"
#include "format/store.h"

#include <ctype.h>
#include <fnmatch.h>

/* A setting can name a folder or a host with no slash in it. */
static bool names_a_place(const char *text)
{
    return strchr(text, '/') ||
           !fnmatch("*([!=])@(DIR|PATH|FILE|LOG|REMOTE|HOST)*([!=])=*", text, FNM_EXTMATCH | FNM_CASEFOLD);
}

static void drop_texts(char **texts, size_t *count, bool only_paths)
{
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++)
        if (only_paths && !names_a_place(texts[i]))
            texts[kept++] = texts[i];
        else
            message_set_text(&texts[i], nullptr);
    *count = kept;
}

static void scrub_reason(char **reason)
{
    if (strchr(*reason, '/'))
        message_set_text(reason, COPY("for a reason that named a path, and was scrubbed"));
}

void scrub_record(enum block_kind kind, void *message)
{
    Cap__Process *process = message;
    Cap__Device *device = message;
    switch (kind) {
    case RECORD_PROCESS:
        process->id = 0;
        drop_texts(process->command, &process->n_command, false);
        drop_texts(process->settings, &process->n_settings, true);
        message_set_text(&process->directory, COPY(""));
        message_set_text(&process->host, COPY(""));
        break;
    case RECORD_DEVICE:
        drop_texts(device->variables, &device->n_variables, true);
        break;
    case RECORD_BUILD:
        scrub_reason(&((Cap__Build *)message)->incomplete);
        break;
    case RECORD_CALL:
        scrub_reason(&((Cap__Call *)message)->incomplete);
        break;
    case RECORD_INPUTS:
        scrub_reason(&((Cap__Inputs *)message)->incomplete);
        break;
    case RECORD_OUTPUTS:
        scrub_reason(&((Cap__Outputs *)message)->incomplete);
        break;
    default:
        break;
    }
}

/* The names of the folders to hide; name i becomes "folderI". An empty one must be kept after all. */
struct hidden {
    char **names;
    size_t count;
};

static bool in_name(char letter)
{
    return isalnum((unsigned char)letter) || (unsigned char)letter > 127 ||
           (letter && strchr("_.-+~@", letter));
}

static char **find_name(const struct hidden *hidden, const char *name, size_t length)
{
    for (size_t i = 0; i < hidden->count; i++)
        if (strlen(hidden->names[i]) == length && !memcmp(hidden->names[i], name, length))
            return &hidden->names[i];
    return nullptr;
}

static void hide_folders(struct hidden *hidden, const char *path, bool is_folder)
{
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        if (strspn(path, ".") < length && (is_folder || path[length]) && !find_name(hidden, path, length))
            APPEND(hidden->names, hidden->count, must(strndup(path, length)));
    }
}

#define LIKELY_PATH \
    "/@(@(home|Users|root|usr|opt|tmp|var|mnt|media|srv|scratch|nfs)/*|*.@(c|cl|cpp|h|hpp|py))"

/* Hides the folders of the absolute paths between `at` and `end`. Only a quoted one can have spaces. */
static void hide_paths(struct hidden *hidden, const char *at, const char *end)
{
    for (char before = ' '; at < end; before = *at++) {
        if (*at != '/' || !in_name(at[1]) || !strchr(" \t\n\"'<(=:,", before))
            continue;
        size_t length = strcspn(at, before == '"' ? "\"\n" : before == '\'' ? "'\n" : " \t\r\n\"'>):,*");
        char *path = must(strndup(at, length < (size_t)(end - at) ? length : (size_t)(end - at)));
        const char *last = strrchr(path, '/');
        /* A comment may hold a formula such as "n /width/2", whose names the code has too. */
        if (last > path && (before == '"' || before == '\'' || !fnmatch(LIKELY_PATH, path, FNM_EXTMATCH)))
            hide_folders(hidden, path, !strchr(last, '.'));
        at += strlen(path) - 1;
        free(path);
    }
}

/* Generators leave paths in comments and line markers. In code, a slash may be a division. */
static void learn_source(struct hidden *hidden, const char *text)
{
    for (const char *at = text; *at; at++) {
        const char *end = nullptr, *word = *at == '#' ? at + 1 + strspn(at + 1, " \t") : "";
        if (text_starts(at, "/*"))
            end = strstr(at + 2, "*/");
        else if (text_starts(at, "//") || text_starts(word, "line") || isdigit((unsigned char)*word))
            end = strchrnul(at, '\n');
        if (end) {
            hide_paths(hidden, at + 2, end);
            at = end - (*end != '*');
        }
    }
}

/* The longest hidden name that the text begins with, as a whole; or null. */
static char **name_at(const struct hidden *hidden, const char *text)
{
    char **best = nullptr;
    for (char **name = hidden->names; name < hidden->names + hidden->count; name++)
        if (**name && text_starts(text, *name) && !in_name(text[strlen(*name)]) &&
            (!best || strlen(*name) > strlen(*best)))
            best = name;
    return best;
}

/* Keeps the names in relative paths, and lone words that end a macro, which may become such paths. */
static void keep_mentioned(struct hidden *hidden, const char *text, bool is_macro)
{
    bool defining = is_macro;
    for (const char *at = text, *end; *at; at = end > at ? end : at + 1) {
        /* An absolute path goes on past the spaces in its folders' names. */
        for (end = at; in_name(*end) || *end == '/';) {
            char **name = *at == '/' && *end == '/' ? name_at(hidden, end + 1) : nullptr;
            end += 1 + (name ? strlen(*name) : 0);
        }
        defining = is_macro || (*at != '\n' && (defining || (end - at == 6 && text_starts(at, "define"))));
        if (*at == '/' ||
            !(memchr(at, '/', end - at) || (defining && strchr("\r\n", end[strspn(end, " \t\"")]))))
            continue;
        for (const char *part = at, *stop; part < end; part = stop + 1) {
            stop = memchr(part, '/', end - part);
            stop = stop ? stop : end;
            char **name = find_name(hidden, part, stop - part);
            if (name)
                **name = '\0';
        }
    }
}

/* Writes the path that the text begins with, and returns its end. */
static const char *write_path(FILE *out, const struct hidden *hidden, const char *text, bool is_folder)
{
    for (;; fputc(*text++, out)) {
        char **name = name_at(hidden, text);
        if (name && (is_folder || text[strlen(*name)] == '/')) {
            fprintf(out, "folder%td", name - hidden->names + 1);
            text += strlen(*name);
        }
        while (in_name(*text))
            fputc(*text++, out);
        if (*text != '/')
            return text;
    }
}

static void rename_path(const struct hidden *hidden, char **field, bool is_folder)
{
    struct text_stream stream;
    FILE *out = text_begin(&stream);
    for (const char *at = *field; *(at = write_path(out, hidden, at, is_folder));)
        fputc(*at++, out);
    message_set_text(field, text_end(&stream));
}

/* In code, "/tmp" may be a division: a path there is quoted, or has a further slash. */
static void write_text(FILE *out, const struct hidden *hidden, const char *text, size_t size, bool is_code)
{
    char *copy = memcpy(NEW_ARRAY(char, size), text, size);
    for (const char *at = copy; at < copy + size;) {
        char **name = *at == '/' && (at == copy || !in_name(at[-1])) ? name_at(hidden, at + 1) : nullptr;
        if (name && (!is_code || at[1 + strlen(*name)] == '/' || (at > copy && at[-1] == '"')))
            at = write_path(out, hidden, at, true);
        else
            fputc(*at++, out);
    }
    free(copy);
}

/* One of a build's texts. */
struct part {
    uint64_t *blob;
    Cap__AbsoluteInclude **includes;
    size_t include_count;
    char *text;
    size_t size;
};

static bool store_part(const struct part *part, const struct hidden *hidden, struct writer *writer)
{
    struct text_stream stream;
    FILE *out = text_begin(&stream);
    size_t done = 0;
    for (size_t i = 0; i < part->include_count; i++) {
        Cap__AbsoluteInclude *include = part->includes[i];
        rename_path(hidden, &include->path, false);
        if (include->offset < done || include->offset > part->size ||
            include->length > part->size - include->offset)
            continue;
        write_text(out, hidden, part->text + done, include->offset - done, true);
        done = include->offset + include->length;
        long start = ftell(out);
        write_text(out, hidden, part->text + include->offset, include->length, false);
        include->offset = start;
        include->length = ftell(out) - start;
    }
    write_text(out, hidden, part->text + done, part->size - done, true);
    char *text = text_end(&stream);
    bool stored = store_bytes(writer, text, stream.size, true, part->blob);
    free(text);
    return stored;
}

static void learn_options(struct hidden *hidden, const struct words *words, bool keeping)
{
    for (size_t i = 0; i < words->count; i++) {
        const char *folder = words_include_folder(words, &i),
                   *file = folder ? nullptr : words_forced_include(words, &i), *word = words->items[i].plain,
                   *value = strchr(word, '=') ? strchr(word, '=') + 1 : word;
        if (keeping && !folder && !file)
            keep_mentioned(hidden, value, true);
        else if (!keeping && (folder || file))
            hide_folders(hidden, folder ? folder : file, folder != nullptr);
        else if (!keeping && *value == '/')
            hide_folders(hidden, value, !strchr(strrchr(value, '/'), '.'));
        else if (!keeping)
            hide_paths(hidden, value, strchr(value, '\0'));
    }
}

static char *renamed_options(const struct hidden *hidden, const struct words *words)
{
    struct text_stream stream;
    FILE *out = text_begin(&stream);
    for (size_t i = 0; i < words->count; i++) {
        const char *folder = words_include_folder(words, &i),
                   *file = folder ? nullptr : words_forced_include(words, &i);
        fputs(ftell(out) ? " " : "", out);
        if (!folder && !file) {
            write_text(out, hidden, words->items[i].raw, strlen(words->items[i].raw), false);
            continue;
        }
        char *path = COPY(folder ? folder : file);
        rename_path(hidden, &path, folder != nullptr);
        fprintf(out, strchr(path, ' ') ? "%s \"%s\"" : "%s %s", folder ? "-I" : "-include", path);
        free(path);
    }
    return text_end(&stream);
}

static void rename_fields(Cap__Build *build, const struct hidden *hidden, const struct words *words)
{
    message_set_text(&build->options, renamed_options(hidden, words));
    rename_path(hidden, &build->directory, true);
    for (size_t i = 0; i < build->n_headers; i++)
        if (!build->headers[i]->embedded)
            rename_path(hidden, &build->headers[i]->path, false);
    drop_texts(build->unresolved_includes, &build->n_unresolved_includes, true);
}

bool scrub_build(Cap__Build *build, struct reader *reader, struct writer *writer, struct failure *why)
{
    struct hidden hidden = {};
    struct words words;
    struct part *parts = nullptr;
    size_t count = 0;
    if (!words_split(&words, build->options))
        must_die();
    hide_folders(&hidden, build->directory, true);
    learn_options(&hidden, &words, false);
    bool is_text = build->form == CAP__BUILD__FORM__SOURCE,
         sound = is_text || store_copy(writer, reader, &build->code, why);
    if (is_text)
        APPEND(parts, count,
               (struct part){&build->code, build->absolute_includes, build->n_absolute_includes, nullptr, 0});
    for (size_t i = 0; i < build->n_headers; i++) {
        Cap__Header *header = build->headers[i];
        APPEND(
            parts, count,
            (struct part){&header->text, header->absolute_includes, header->n_absolute_includes, nullptr, 0});
        if (!header->embedded)
            hide_folders(&hidden, header->path, false);
    }
    for (struct part *part = parts; sound && part < parts + count; part++)
        if ((sound = (part->text = contents_load(reader, *part->blob, &part->size, why))))
            learn_source(&hidden, part->text);
    learn_options(&hidden, &words, true);
    for (struct part *part = parts; sound && part < parts + count; part++)
        keep_mentioned(&hidden, part->text, false);
    for (size_t i = 0; i < count; i++) {
        sound = sound && (store_part(&parts[i], &hidden, writer) || FAIL(why, "%s", writer_failure(writer)));
        free(parts[i].text);
    }
    for (size_t i = 0; sound && i < build->n_binaries; i++)
        sound = store_copy(writer, reader, &build->binaries[i]->bytes, why);
    rename_fields(build, &hidden, &words);
    drop_texts(hidden.names, &hidden.count, false);
    free(hidden.names);
    free(parts);
    words_free(&words);
    return sound;
}
