#include "analysis/parse.h"

#include "analysis/options.h"
#include "analysis/sources.h"
#include "base/child.h"
#include "base/clock.h"
#include "base/must.h"
#include "base/places.h"
#include "base/tree.h"

#include <unistd.h>

static void add_argument(Type__Request *request, char *argument)
{
    APPEND(request->arguments, request->n_arguments, argument);
}

static bool is_identifier(const char *text)
{
    return !text[text_name_length(text)];
}

/* libclang's own macros are those of no device. */
static void add_device_macros(Type__Request *request, const Cap__Device *device, bool with_features)
{
    static const char *const vendors[][2] = {{"NVIDIA", "-D__NV_CL_C_VERSION=120"},
                                             {"Advanced Micro", "-D__AMD__=1"},
                                             {"pocl", "-DPOCL_DEVICE_ADDRESS_BITS=64"},
                                             {"pocl", "-Dcl_khr_int64"}};
    char *enabled = COPY("-cl-ext=-all"), *extensions = COPY(device->extensions), *rest = extensions,
         *end = nullptr;
    for (size_t i = 0; i < device->n_features; i++)
        if (is_identifier(device->features[i])) {
            text_append(&enabled, ",", "+%s", device->features[i]);
            if (with_features)
                add_argument(request, FORMAT("-D%s=1", device->features[i]));
        }
    for (char *name; (name = strsep(&rest, " "));)
        if (*name && is_identifier(name)) {
            text_append(&enabled, ",", "+%s", name);
            add_argument(request, FORMAT("-D%s=1", name));
        }
    free(extensions);
    add_argument(request, COPY("-Xclang"));
    add_argument(request, enabled);
    long major = strtol(device->version + strcspn(device->version, "0123456789"), &end, 10);
    add_argument(request, FORMAT("-D__OPENCL_VERSION__=%ld",
                                 major % 10 * 100 + (*end ? strtol(end + 1, nullptr, 10) % 10 * 10 : 0)));
    if (device->image_support)
        add_argument(request, COPY("-D__IMAGE_SUPPORT__=1"));
    for (size_t i = 0; i < COUNT(vendors); i++)
        if (strstr(device->platform_vendor, vendors[i][0]))
            add_argument(request, COPY(vendors[i][1]));
}

/* Those of the classes up to `last`. */
static void add_options(Type__Request *request, const char *options, enum option_class last)
{
    struct words words;
    if (!words_split(&words, options))
        must_die();
    for (size_t i = 0, first = 0; i < words.count; first = ++i) {
        enum option_class class = option_classify(&words, &i);
        for (; first <= i && class <= last; first++)
            add_argument(request, COPY(words.items[first].plain));
    }
    words_free(&words);
}

static void add_arguments(Type__Request *request, const char *options, const Cap__Device *device)
{
    /* Platforms, and where they take further options from. */
    static const char *const variables[][2] = {{"Portable Computing Language", "POCL_EXTRA_BUILD_FLAGS="},
                                               {"Oclgrind", "OCLGRIND_BUILD_OPTIONS="},
                                               {"AMD", "AMD_OCL_BUILD_OPTIONS_APPEND="}};
    const char *fixed[] = {"-x",           "cl",      "-w",
                           "-nostdinc",    "-target", device->address_bits == 32 ? "spir" : "spir64",
                           "-cl-std=CL1.2"};
    for (size_t i = 0; i < COUNT(fixed); i++)
        add_argument(request, COPY(fixed[i]));
    add_device_macros(request, device, strstr(options, "-cl-std=CL3.0"));
    add_options(request, options, OPTION_MATH);
    for (size_t i = 0; i < device->n_variables; i++)
        for (size_t k = 0; k < COUNT(variables); k++)
            if (strstr(device->platform_name, variables[k][0]) &&
                text_starts(device->variables[i], variables[k][1]))
                add_options(request, device->variables[i] + strlen(variables[k][1]), OPTION_MACRO);
    add_argument(request, COPY("-I."));
}

static bool add_file(Type__Request *request, char *name, char *text, size_t size)
{
    Type__File *file = NEW(Type__File);
    type__file__init(file);
    file->name = name;
    file->text = (ProtobufCBinaryData){size, (uint8_t *)text};
    APPEND(request->files, request->n_files, file);
    return text != nullptr;
}

static Type__Reply *ask_parser(const Type__Request *request, const char *folder, struct failure *why)
{
    enum { PATIENCE = 30, LONGEST_COMPLAINT = 300 };
    char *program = place_in_library("clcap/clcap-parser");
    int complaints = memory_file("complaints");
    struct child parser;
    Type__Reply *reply = nullptr;
    if (access(program, X_OK)) {
        failure_set(why,
                    "this clcap was built without libclang: apt install libclang-dev, and build it again");
    } else if (child_start(&parser,
                           &(struct child_plan){.command = (char *[]){program, (char *)folder, nullptr},
                                                .output = complaints,
                                                .errors = complaints},
                           why)) {
        channel_send(&parser.channel, request);
        enum channel_result result = channel_receive(&parser.channel, &type__reply__descriptor,
                                                     clock_now() + PATIENCE * SECOND, &reply);
        int status = child_stop(&parser, result == CHANNEL_CLOSED ? SECOND : 0);
        char *said = memory_file_drain(complaints, LONGEST_COMPLAINT);
        if (said && strstr(said, "libclang"))
            failure_set(why, "libclang is not installed: apt install libclang-dev");
        else
            failure_set(why, "the parser %s",
                        result == CHANNEL_TIMED_OUT ? "took too long" : child_fate(status));
        free(said);
    }
    close(complaints);
    free(program);
    return reply;
}

static Type__Reply *ask_about(const struct reader *reader, const Cap__Build *build, const Cap__Device *device,
                              bool inclusions, const char *place, struct failure *why)
{
    char *folder = place ? COPY(place) : scratch_folder(why);
    if (!folder)
        return nullptr;
    struct source_tree tree = {};
    Type__Request *request = message_copy(&(Type__Request)TYPE__REQUEST__INIT);
    request->inclusions = inclusions;
    char *root = FORMAT("%s/root", folder);
    bool ready = source_tree_write(&tree, reader, build, root, why);
    if (ready) {
        message_set_text(&request->folder, COPY(folder));
        message_set_text(&request->directory, path_resolve("/", build->directory));
        add_arguments(request, tree.options, device);
        add_file(request, COPY(PARSED_SOURCE), tree.source, tree.source_size);
        tree.source = nullptr;
    }
    for (size_t i = 0, size = 0; ready && i < build->n_headers; i++)
        if (build->headers[i]->embedded) {
            char *text = source_of_header(reader, build->headers[i], &size, why);
            ready = add_file(request, FORMAT("./%s", build->headers[i]->path), text, text ? size : 0);
        } else {
            APPEND(request->headers, request->n_headers, path_resolve("/", build->headers[i]->path));
        }
    Type__Reply *reply = ready ? ask_parser(request, folder, why) : nullptr;
    if (reply && *reply->error) {
        failure_set(why, "the source does not parse: %s",
                    reply->error + (text_starts(reply->error, "clcap-") ? strlen("clcap-") : 0));
        record_free(reply);
        reply = nullptr;
    }
    remove_tree(folder);
    free(folder);
    free(root);
    source_tree_free(&tree);
    record_free(request);
    return reply;
}

Type__Reply *parse_build(const struct reader *reader, const Cap__Build *build, const Cap__Device *device)
{
    struct failure why;
    Type__Reply *reply = ask_about(reader, build, device, false, nullptr, &why);
    if (!reply) {
        reply = message_copy(&(Type__Reply)TYPE__REPLY__INIT);
        message_set_text(&reply->error, COPY(why.text));
    }
    return reply;
}

Type__Reply *parse_inclusions(const struct reader *reader, const Cap__Build *build, const Cap__Device *device,
                              const char *folder, struct failure *why)
{
    return ask_about(reader, build, device, true, folder, why);
}

uint64_t *source_builds(struct reader *reader, uint64_t number, size_t *count)
{
    enum { MOST = 4096 };
    uint64_t *seen = nullptr, *sources = nullptr;
    size_t seen_count = 0;
    struct failure ignored;
    *count = 0;
    APPEND(seen, seen_count, number);
    for (size_t i = 0; i < seen_count && i < MOST; i++) {
        const Cap__Build *build = reader_definition(reader, RECORD_BUILD, seen[i], &ignored);
        if (build && build->form == CAP__BUILD__FORM__SOURCE)
            APPEND(sources, *count, seen[i]);
        for (size_t k = 0; build && k < build->n_inputs + build->n_binaries && seen_count < MOST; k++) {
            uint64_t other =
                k < build->n_inputs ? build->inputs[k] : build->binaries[k - build->n_inputs]->origin;
            size_t known = 0;
            while (known < seen_count && seen[known] != other)
                known++;
            if (other && known == seen_count)
                APPEND(seen, seen_count, other);
        }
    }
    free(seen);
    return sources;
}
