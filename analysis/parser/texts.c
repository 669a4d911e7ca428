#include "analysis/parser/texts.h"

#include "analysis/sources.h"
#include "base/directives.h"
#include "base/must.h"
#include "format/table.h"

struct name {
    size_t count;
    UT_hash_handle hh;
};

struct texts texts_read(const Type__Request *request)
{
    struct texts texts = {request->directory, nullptr, 0, NEW(struct name *)};
    for (size_t i = 0; i < request->n_files; i++) {
        ProtobufCBinaryData given = request->files[i]->text;
        struct text text = {path_resolve(texts.directory, request->files[i]->name),
                            NEW_ARRAY(char, given.len + 1), given.len};
        if (given.len)
            memcpy(text.bytes, given.data, given.len);
        APPEND(texts.items, texts.count, text);
    }
    for (size_t i = 0; i < request->n_headers; i++) {
        struct text text = {request->headers[i], nullptr, 0};
        char *saved = FORMAT("%s/root%s", request->folder, text.path);
        if (!texts_find(&texts, text.path) && (text.bytes = text_read_file(saved, SIZE_MAX - 1, &text.size)))
            APPEND(texts.items, texts.count, text);
        free(saved);
    }
    return texts;
}

const struct text *texts_find(const struct texts *texts, const char *name)
{
    char *path = path_resolve(texts->directory, name);
    size_t i = 0;
    while (i < texts->count && strcmp(texts->items[i].path, path) != 0)
        i++;
    free(path);
    return i < texts->count ? &texts->items[i] : nullptr;
}

/* The table keeps `plain`, for its keys. */
static void count_names(struct name **table, const char *plain)
{
    for (size_t length; *plain; plain += length ? length : 1) {
        struct name *name = nullptr;
        if (!(length = text_name_length(plain)))
            continue;
        HASH_FIND(hh, *table, plain, length, name);
        if (!name) {
            name = NEW(struct name);
            HASH_ADD_KEYPTR(hh, *table, plain, length, name);
            if (!TABLE_ADDED(name))
                must_die();
        }
        name->count++;
    }
}

size_t texts_count_name(const struct texts *texts, const char *name)
{
    struct name *found = nullptr;
    if (!*texts->names)
        for (const struct text *text = texts->items; text < texts->items + texts->count; text++)
            count_names(texts->names, text_plain(text, 0, text->size));
    HASH_FIND_STR(*texts->names, name, found);
    return found ? found->count : 0;
}

char *text_plain(const struct text *text, size_t start, size_t end)
{
    char *plain = NEW_ARRAY(char, end - start + 2);
    directives_plain_text(text->bytes + start, end - start, plain);
    return plain;
}
