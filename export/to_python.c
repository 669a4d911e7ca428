#include "base/places.h"
#include "base/tree.h"
#include "export/host.h"
#include "export/template.h"
#include "format/contents.h"
#include "viewer/page/store.h"

#include <dirent.h>
#include <errno.h>

#define ZLIB_CONST
#include <zlib.h>

/* Embeds what was laid out at `name` under the host's folder, which is "" for all of it. */
static bool embed_files(const struct host *host, FILE *out, const char *name)
{
    char *path = FORMAT("%s/%s", host->folder, name), *text = nullptr;
    struct dirent **entries = nullptr;
    size_t size = 0;
    int count = scandir(path, &entries, nullptr, alphasort);
    bool sound = count >= 0 ||
                 (errno == ENOTDIR && (text = text_read_file(path, CONTENTS_LOAD_LIMIT, &size))) ||
                 FAIL(&host->job->why, "cannot read %s: %m", path);
    if (text || (count == 2 && *name)) {
        fprintf(out, "    %s: %s", literal_string(LANGUAGE_PYTHON, name), text ? "" : "None");
        if (text)
            literal_python_text(out, text, size);
        fputs(",\n", out);
    }
    /* Backwards, so that kernel.cl comes before its headers. */
    while (count-- > 0) {
        char *inner = FORMAT("%s%s%s", name, *name ? "/" : "", entries[count]->d_name);
        if (strcmp(entries[count]->d_name, ".") != 0 && strcmp(entries[count]->d_name, "..") != 0)
            sound = sound && embed_files(host, out, inner);
        free(inner);
        free(entries[count]);
    }
    free(entries);
    free(text);
    free(path);
    return sound;
}

enum { LINE_BYTES = 87, LINES = 512 };

struct packing {
    z_stream stream;
    FILE *out;
    uint8_t bytes[LINE_BYTES * LINES];
};

static void write_base64(FILE *out, const uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += LINE_BYTES) {
        char line[1 + LINE_BYTES / 3 * 4] = "\n";
        size_t length = size - at < LINE_BYTES ? size - at : LINE_BYTES;
        base64_encode(bytes + at, length, line + 1);
        fwrite(line, 1, 1 + base64_size(length), out);
    }
}

/* No bytes end the stream. Output waits for a full buffer, so that only the last line is short. */
static void pack(void *context, const uint8_t *bytes, size_t length)
{
    struct packing *packing = context;
    z_stream *stream = &packing->stream;
    stream->next_in = bytes;
    stream->avail_in = length;
    for (bool ended = false; length ? stream->avail_in > 0 : !ended;) {
        ended = deflate(stream, length ? Z_NO_FLUSH : Z_FINISH) == Z_STREAM_END;
        if (ended || !stream->avail_out) {
            write_base64(packing->out, packing->bytes, sizeof packing->bytes - stream->avail_out);
            stream->next_out = packing->bytes;
            stream->avail_out = sizeof packing->bytes;
        }
    }
}

static bool embed_datum(const struct host *host, FILE *out, const struct datum *datum)
{
    enum { LEVEL = 3 };
    struct packing *packing = NEW(struct packing);
    packing->out = out;
    packing->stream.next_out = packing->bytes;
    packing->stream.avail_out = sizeof packing->bytes;
    if (deflateInit(&packing->stream, LEVEL) != Z_OK)
        must_die();
    fprintf(out, "    %s: \"\"\"", literal_string(LANGUAGE_PYTHON, datum->name));
    bool sound =
        blob_each(host->job->choice->reader, datum->blob, datum->key.size, pack, packing, &host->job->why);
    pack(packing, nullptr, 0);
    fputs("\"\"\",\n", out);
    deflateEnd(&packing->stream);
    free(packing);
    return sound;
}

static bool insert(void *context, FILE *out, const char *name)
{
    const struct host *host = context;
    if (host_insert(host, out, name))
        return true;
    if (!strcmp(name, "files"))
        return embed_files(host, out, "");
    for (const struct datum *datum = host->data; datum; datum = datum->hh.next)
        if (!embed_datum(host, out, datum))
            return false;
    return true;
}

bool export_python(struct export_job *job, FILE *out)
{
    struct host host;
    char *folder = scratch_folder(&job->why);
    if (!folder)
        return false;
    bool sound = host_write(&host, job, LANGUAGE_PYTHON, folder) &&
                 template_expand(out, template_repro_py, "#@ ", host.features, insert, &host);
    host_free(&host);
    remove_tree(folder);
    free(folder);
    return sound;
}
