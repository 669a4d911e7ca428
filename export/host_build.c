/* One build of a host program: its files, and the statements that load and build it. */
#include "export/host.h"

#include "base/places.h"

#include <inttypes.h>

static bool write_file(const struct host *host, const char *name, const char *text, size_t size)
{
    char *path = FORMAT("%s/%s", host->folder, name);
    bool written = write_new_file(path, text, size, &host->job->why);
    free(path);
    return written;
}

/* Their names are only ever strings; the files are numbered. */
static bool list_embedded(struct host *host, const struct planned_build *planned, char **list)
{
    struct export_job *job = host->job;
    bool sound = true;
    for (size_t i = 0; sound && i < planned->build->n_headers; i++) {
        const Cap__Header *header = planned->build->headers[i];
        if (!header->embedded)
            continue;
        /* A driver may write an embedded header to a file of that name. */
        if (*header->path == '/' || strstr(header->path, "../"))
            return FAIL(&job->why, "the name of the embedded header '%s' leads out of the compiler's folder",
                        header->path);
        size_t size = 0;
        char *text = source_of_header(job->choice->reader, header, &size, &job->why),
             *name = FORMAT("embedded/%" PRIu64 "-%zu/%s", planned->number, i + 1, header->path);
        sound = text && write_file(host, name, text, size);
        text_append(list, ", ", "%s, %s", literal_string(host->language, header->path),
                    literal_string(host->language, name));
        free(name);
        free(text);
    }
    return sound;
}

static const Cap__Binary *binary_for(const struct host *host, const struct planned_build *planned)
{
    struct failure ignored;
    const Cap__Binary *binary = *planned->build->binaries;
    Cap__Call *first = host->plan.calls
                           ? reader_load(host->job->choice->reader, RECORD_CALL, *host->plan.calls, &ignored)
                           : nullptr;
    for (size_t i = 0; first && i < planned->build->n_binaries; i++)
        if (planned->build->binaries[i]->device == first->device)
            binary = planned->build->binaries[i];
    record_free(first);
    return binary;
}

/* Writes the statement that loads the program, and its file. */
static bool write_load(struct host *host, const struct planned_build *planned, const struct source_tree *tree,
                       const char *stem)
{
    const Cap__Build *build = planned->build;
    bool is_source = build->form == CAP__BUILD__FORM__SOURCE, is_il = build->form == CAP__BUILD__FORM__IL;
    char *own = FORMAT("%s.%s", stem, is_source ? "cl" : is_il ? "spv" : "bin");
    const char *name = !is_source
                           ? host_datum(host, is_il ? build->code : binary_for(host, planned)->bytes, 0, own)
                       : write_file(host, own, tree->source, tree->source_size) ? own
                                                                                : nullptr;
    if (!is_source)
        host_need(host, is_il ? "il" : "binary");
    if (name && !host->first_file)
        host->first_file = COPY(name);
    if (name)
        host_statement(host, host->steps.file, "cl_program ", nullptr,
                       "program_%" PRIu64 " = load_program(%s, '%c')", planned->number,
                       literal_string(host->language, name),
                       is_source ? 's'
                       : is_il   ? 'i'
                                 : 'b');
    for (size_t i = 0; is_il && i < build->n_constants; i++) {
        const Cap__SpecializationConstant *constant = build->constants[i];
        char *bytes = COPY("");
        for (size_t k = 0; k < constant->value.len && k < sizeof(uint64_t); k++)
            text_append(&bytes, "", "\\x%02x", constant->value.data[k]);
        host_need(host, "constant");
        host_statement(host, host->steps.file, nullptr, nullptr,
                       host->language == LANGUAGE_C ? "specialize(program_%" PRIu64 ", %u, \"%s\", %zu)"
                                                    : "specialize(program_%" PRIu64 ", %u, b\"%s\")",
                       planned->number, constant->id, bytes, strlen(bytes) / strlen("\\x00"));
        free(bytes);
    }
    bool written = name != nullptr;
    free(own);
    return written;
}

static void write_link(struct host *host, const struct planned_build *planned, const char *options)
{
    char *parts = nullptr;
    for (size_t i = 0; i < planned->build->n_inputs; i++)
        text_append(&parts, ", ", "program_%" PRIu64, planned->build->inputs[i]);
    host_need(host, "link");
    host_statement(host, host->steps.file, "cl_program ", nullptr, "program_%" PRIu64 " = link_parts(%s, %s)",
                   planned->number, literal_string(host->language, options),
                   host_list(host, "cl_program", parts, true));
    free(parts);
}

bool host_write_build(struct host *host, const struct planned_build *planned)
{
    const Cap__Build *build = planned->build;
    bool alone = host->plan.build_count == 1, compiles = build->step != CAP__BUILD__STEP__BUILD,
         links = build->form == CAP__BUILD__FORM__OBJECTS;
    char *stem = FORMAT(alone ? "kernel" : "build-%" PRIu64, planned->number),
         *headers = FORMAT(alone ? "headers" : "headers-%" PRIu64, planned->number), *embedded = nullptr;
    struct source_tree tree = {};
    bool sound =
        plan_lay_out(host->job, planned, host->folder, headers, &tree) &&
        (links || (write_load(host, planned, &tree, stem) && list_embedded(host, planned, &embedded)));
    if (sound && links) {
        write_link(host, planned, tree.options);
    } else if (sound && !(compiles && build->form == CAP__BUILD__FORM__BINARY)) {
        host_need(host, compiles ? "compile" : "build");
        host_statement(host, host->steps.file, nullptr, nullptr, "%s(program_%" PRIu64 ", %s, %s%s%s)",
                       compiles ? "compile_part" : "build", planned->number,
                       literal_string(host->language, tree.directory),
                       literal_string(host->language, tree.options), compiles ? ", " : "",
                       compiles ? host_list(host, "const char *", embedded, true) : "");
    }
    source_tree_free(&tree);
    free(embedded);
    free(headers);
    free(stem);
    return sound;
}
