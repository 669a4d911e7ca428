#include "export/host.h"
#include "export/template.h"

static void write_piece(void *file, const uint8_t *bytes, size_t length)
{
    fwrite(bytes, 1, length, file);
}

static bool write_datum(const struct host *host, const struct datum *datum)
{
    struct export_job *job = host->job;
    FILE *file = file_create(host->folder, datum->name);
    bool read =
        !file || blob_each(job->choice->reader, datum->blob, datum->key.size, write_piece, file, &job->why);
    return file_finish(file, datum->name, &job->why) && read;
}

static bool insert(void *host, FILE *out, const char *name)
{
    return host_insert(host, out, name);
}

static bool write_template(struct host *host, const char *name, const char *template)
{
    FILE *file = file_create(host->folder, name);
    if (file)
        template_expand(file, template, "//@ ", host->features, insert, host);
    return file_finish(file, name, &host->job->why);
}

bool export_c(struct export_job *job, const char *folder)
{
    struct host host;
    bool sound = host_write(&host, job, LANGUAGE_C, folder) &&
                 write_template(&host, "repro.c", template_repro_c) &&
                 write_template(&host, "CMakeLists.txt", template_cmakelists_txt);
    for (const struct datum *datum = host.data; sound && datum; datum = datum->hh.next)
        sound = write_datum(&host, datum);
    host_free(&host);
    return sound;
}
