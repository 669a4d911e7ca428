#include "replay/edited_files.h"

#include "format/contents.h"

#include <ctype.h>
#include <iconv.h>
#include <sys/stat.h>

/* PowerShell's redirection writes UTF-16. */
static void decode(struct edited_file *file)
{
    if (text_starts(file->text, "\xff\xfe") || text_starts(file->text, "\xfe\xff")) {
        size_t room = 2 * file->size;
        char *from = file->text, *text = NEW_ARRAY(char, room), *to = text;
        iconv_t converter = iconv_open("UTF-8", "UTF-16");
        iconv(converter, &from, &(size_t){file->size}, &to, &room);
        iconv_close(converter);
        free(file->text);
        file->text = text;
        file->size = to - text;
    } else if (text_starts(file->text, "\xef\xbb\xbf")) {
        memmove(file->text, file->text + 3, (file->size -= 3) + 1);
    }
}

/* A pipe is taken too, for a shell's <(...). */
static char *read_all(const char *name, size_t *size)
{
    struct stat status;
    FILE *pipe = !stat(name, &status) && S_ISFIFO(status.st_mode) ? fopen(name, "re") : nullptr;
    if (!pipe)
        return text_read_file(name, CONTENTS_LOAD_LIMIT, size);
    struct text_stream stream;
    FILE *out = text_begin(&stream);
    for (int byte; (byte = getc(pipe)) != EOF;)
        putc(byte, out);
    fclose(pipe);
    char *text = text_end(&stream);
    *size = stream.size;
    return text;
}

const struct edited_file *edited_files_load(struct edited_files *files, const char *name, struct failure *why)
{
    for (size_t i = 0; i < files->count; i++)
        if (!strcmp(files->items[i]->name, name))
            return files->items[i];
    struct edited_file file = {};
    if (!(file.text = read_all(name, &file.size))) {
        failure_set(why, "--source: cannot read %s: %m", name);
        return nullptr;
    }
    decode(&file);
    if (strlen(file.text) < file.size) {
        failure_set(why, "--source: %s is not source text; save it as UTF-8", name);
        free(file.text);
        return nullptr;
    }
    file.name = COPY(name);
    file.blob = edits_store(files->fleet, file.size ? file.text : "\n", file.size ? file.size : 1);
    APPEND(files->items, files->count, memcpy(NEW(struct edited_file), &file, sizeof file));
    return files->items[files->count - 1];
}

size_t path_shared_parts(const char *a, const char *b)
{
    size_t parts = 0, i = strlen(a), k = strlen(b);
    for (; i && k && a[i - 1] == b[k - 1]; i--, k--)
        parts += a[i - 1] == '/';
    return parts + ((!i || a[i - 1] == '/') && (!k || b[k - 1] == '/') && a[i] && a[i] != '/');
}

/* What a #line can hold as it is. */
static char *label_of(const struct edited_file *file)
{
    char *label = COPY(file->name);
    for (char *at = label; *at; at++)
        if (strchr("\"\\?", *at) || iscntrl((unsigned char)*at))
            *at = '_';
    return label;
}

void edited_files_label(const struct edited_files *files, Cap__Build *build)
{
    for (size_t h = 0; h <= build->n_headers; h++) {
        uint64_t *blob = h < build->n_headers ? &build->headers[h]->text : &build->code;
        for (size_t i = 0; i < files->count; i++) {
            if (files->items[i]->blob != *blob)
                continue;
            char *label = label_of(files->items[i]),
                 *text = FORMAT("#line 1 \"%s\"\n%s", label, files->items[i]->text);
            *blob = edits_store(files->fleet, text, strlen(text));
            free(text);
            free(label);
        }
    }
}

static void quote(const struct edited_files *files, uint32_t line, struct source_line *source)
{
    for (size_t i = 0; source->file && i < files->count; i++) {
        char *label = label_of(files->items[i]);
        const char *text = files->items[i]->text;
        /* The compiler may have made the name absolute. */
        if (path_shared_parts(source->file, label) >=
            path_shared_parts(label, label) - text_starts(label, "./")) {
            for (uint32_t number = 1; number < line && *text; number++)
                text = strchrnul(text, '\n') + (strchr(text, '\n') != nullptr);
            text += strspn(text, " \t");
            source_line_free(source);
            *source = (struct source_line){0, -1, line, COPY(files->items[i]->name),
                                           must(strndup(text, strcspn(text, "\r\n")))};
        }
        free(label);
    }
}

void edited_files_quote(const struct edited_files *files, struct findings *findings)
{
    for (struct finding *finding = findings->items; finding < findings->items + findings->count; finding++) {
        quote(files, finding->line, &finding->source);
        quote(files, finding->other_line, &finding->other_source);
    }
}

void edited_files_free(struct edited_files *files)
{
    for (size_t i = 0; i < files->count; i++) {
        free(files->items[i]->name);
        free(files->items[i]->text);
        free(files->items[i]);
    }
    free(files->items);
    free(files->used);
}
