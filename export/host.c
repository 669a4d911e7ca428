#include "export/host.h"

#include "format/contents.h"
#include "viewer/progress.h"
#include "viewer/terminal.h"

#include <inttypes.h>
#include <stdarg.h>

void host_need(struct host *host, const char *feature)
{
    if (!text_has_word(host->features, feature))
        text_append(&host->features, " ", "%s", feature);
}

const char *host_datum(struct host *host, uint64_t blob, uint64_t size, const char *name)
{
    struct datum *datum = nullptr;
    struct blob_prefix key;
    if (!contents_peek(host->job->choice->reader, blob, &key, &host->job->why) ||
        !((size ? key.size == size : key.size) ||
          FAIL(&host->job->why, "the capture is damaged: %s has the wrong size", name)))
        return nullptr;
    HASH_FIND(hh, host->data, &key, sizeof key, datum);
    if (!datum) {
        datum = NEW(struct datum);
        *datum = (struct datum){.key = key, .blob = blob, .name = COPY(name)};
        HASH_ADD(hh, host->data, key, sizeof key, datum);
        host_need(host, "data");
    }
    return datum->name;
}

static const char *remark_mark(const struct host *host)
{
    return host->language == LANGUAGE_C ? "//" : "#";
}

void host_statement(const struct host *host, FILE *out, const char *type, const char *remark,
                    const char *format, ...)
{
    bool in_c = host->language == LANGUAGE_C;
    va_list arguments;
    va_start(arguments, format);
    fprintf(out, "    %s", in_c && type ? type : "");
    vfprintf(out, format, arguments);
    va_end(arguments);
    fputs(in_c ? ";" : "", out);
    if (remark && *remark)
        fprintf(out, "%s %s %s", in_c ? "" : " ", remark_mark(host), literal_remark(remark));
    fputc('\n', out);
}

const char *host_list(const struct host *host, const char *type, const char *items, bool terminated)
{
    if (!items)
        return literal_string(host->language, nullptr);
    if (host->language == LANGUAGE_C)
        return transient(FORMAT("(%s[]){%s%s}", type, items, terminated ? ", NULL" : ""));
    return transient(FORMAT("(%s%s)", items, strchr(items, ',') ? "" : ","));
}

static void write_setting(struct host *host, const char *name, const char *value)
{
    fprintf(host->settings.file, host->language == LANGUAGE_C ? "#define %s %s\n" : "%s = %s\n", name, value);
}

static const char *real_text(double real)
{
    return transient(COPY(value_text(value_from_real(TYPE__SCALAR__DOUBLE, real), false).text));
}

static void write_preamble(struct host *host)
{
    static const Cap__Device unknown = CAP__DEVICE__INIT;
    const struct plan *plan = &host->plan;
    const struct tolerance *tolerance = &host->job->tolerance;
    struct reader *reader = host->job->choice->reader;
    struct failure ignored;
    struct call first = {};
    const Cap__Build *build = plan->builds->build;
    if (plan->calls)
        call_load(&first, reader, *plan->calls, &ignored);
    const Cap__Device *device = reader_definition(reader, RECORD_DEVICE,
                                                  first.launch       ? first.launch->device
                                                  : build->n_devices ? *build->devices
                                                                     : 0,
                                                  &ignored);
    device = device ? device : &unknown;
    fprintf(host->summary.file,
            "%s Reproduces %s of an OpenCL program; exported by clcap " CLCAP_VERSION ".\n",
            remark_mark(host),
            !first.launch ? "a build"
            : plan->call_count == 1
                ? transient(FORMAT("call %" PRIu64 " (%s)", first.number, literal_remark(first.kernel->name)))
                : counted(plan->call_count, "call"));
    fprintf(host->summary.file, "%s Recorded on %s: %s, driver %s\n", remark_mark(host),
            literal_remark(device->platform_name), literal_remark(device->name),
            literal_remark(device->driver_version));
    for (size_t i = 0; i < device->n_variables; i++)
        if (!strchr(device->variables[i], '/') && !strstr(device->variables[i], "CACHE"))
            fprintf(host->summary.file, "%s   with %s\n", remark_mark(host),
                    literal_remark(device->variables[i]));
    if (plan->lacks_history)
        fprintf(host->summary.file,
                "%s Earlier launches are left out: a kernel that reads program-scope variables may differ.\n",
                remark_mark(host));
    write_setting(host, "ULP",
                  transient(FORMAT("%" PRIu64 "%s", tolerance->ulp,
                                   host->language == LANGUAGE_C && tolerance->ulp > INT32_MAX ? "u" : "")));
    write_setting(host, "ABSOLUTE", real_text(tolerance->absolute));
    write_setting(host, "RELATIVE", real_text(tolerance->relative));
    write_setting(host, "RECORDED_PLATFORM", literal_string(host->language, device->platform_name));
    write_setting(
        host, "RECORDED_DEVICE",
        literal_string(host->language, transient(FORMAT("%s:%s", device->platform_name, device->name))));
    if (host->language == LANGUAGE_C)
        write_setting(host, "FIRST_FILE", literal_string(host->language, host->first_file));
    call_free(&first);
}

static void write_chosen_builds(struct host *host)
{
    bool in_c = host->language == LANGUAGE_C;
    for (uint64_t number = 0; (number = choice_next_build(host->job->choice, number));) {
        if (in_c)
            host_statement(host, host->steps.file, nullptr, nullptr, "(void)program_%" PRIu64, number);
        host_statement(host, host->steps.file, nullptr, nullptr, "%s(\"build %" PRIu64 ": built\")",
                       in_c ? "puts" : "print", number);
    }
}

bool host_write(struct host *host, struct export_job *job, enum language language, const char *folder)
{
    *host = (struct host){.job = job, .language = language, .folder = folder, .features = COPY("")};
    struct text_stream *streams[] = {&host->summary, &host->settings, &host->calls, &host->steps};
    for (size_t i = 0; i < COUNT(streams); i++)
        text_begin(streams[i]);
    bool sound = plan_make(&host->plan, job);
    for (size_t i = 0; sound && i < host->plan.build_count; i++)
        sound = host_write_build(host, &host->plan.builds[i]);
    write_chosen_builds(host);
    for (size_t i = 0; sound && i < host->plan.call_count; i++) {
        progress_show("exporting", i, host->plan.call_count);
        sound = host_write_call(host, host->plan.calls[i]);
    }
    progress_clear();
    if (sound)
        write_preamble(host);
    for (size_t i = 0; i < COUNT(streams); i++)
        text_end(streams[i]);
    return sound;
}

bool host_insert(const struct host *host, FILE *out, const char *name)
{
    const struct text_stream *stream = !strcmp(name, "summary")    ? &host->summary
                                       : !strcmp(name, "settings") ? &host->settings
                                       : !strcmp(name, "calls")    ? &host->calls
                                       : !strcmp(name, "steps")    ? &host->steps
                                                                   : nullptr;
    if (stream)
        fputs(stream->text, out);
    return stream != nullptr;
}

void host_free(struct host *host)
{
    for (struct datum *datum = host->data; datum; datum = datum->hh.next)
        free(datum->name);
    TABLE_FREE(host->data);
    plan_free(&host->plan);
    free(host->features);
    free(host->first_file);
    free(host->summary.text);
    free(host->settings.text);
    free(host->calls.text);
    free(host->steps.text);
}
