/* A file for oclgrind-kernel: a source's name, a kernel's, two sizes, and each argument as text. */
#include "base/opencl.h"
#include "base/words.h"
#include "export/literals.h"
#include "export/plan.h"
#include "format/contents.h"
#include "replay/groups.h"
#include "viewer/terminal.h"

#include <inttypes.h>
#include <math.h>

#define WORD_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* What the form lacks for this call, or null. */
static const char *find_lack(const struct call *call, const struct plan *plan)
{
    const Cap__Call *launch = call->launch;
    if (!call->inputs)
        return "a launch that was refused";
    if (plan->build_count > 1 || plan->builds->build->step != CAP__BUILD__STEP__BUILD)
        return "a program that is compiled and linked";
    if (plan->builds->build->form != CAP__BUILD__FORM__SOURCE)
        return "a program that has no source";
    if (!*call->kernel->name || call->kernel->name[strspn(call->kernel->name, WORD_LETTERS)])
        return "this kernel's name";
    for (size_t i = 0; i < launch->dimensions || !i; i++)
        if (!launch->n_global_size || !launch->global_size[i] ||
            (launch->n_local_size && !launch->local_size[i]))
            return "an empty range";
        else if (launch->n_global_offset && launch->global_offset[i])
            return "a global offset";
    for (size_t i = 0; i < launch->n_arguments; i++) {
        const Cap__Argument *argument = launch->arguments[i];
        if (argument->kind == CAP__ARGUMENT__KIND__IMAGE || argument->kind == CAP__ARGUMENT__KIND__SAMPLER)
            return "images and samplers";
        if (argument->kind == CAP__ARGUMENT__KIND__POINTER)
            return "shared virtual memory";
        if (argument->kind == CAP__ARGUMENT__KIND__UNSET)
            return "an argument that was never set";
        for (size_t k = 0; argument_has_memory(argument) && k < i; k++) {
            const Cap__Argument *other = launch->arguments[k];
            if (argument_has_memory(other) && other->region == argument->region &&
                other->offset < argument->offset + argument->size &&
                argument->offset < other->offset + other->size)
                return "arguments that share memory";
        }
    }
    for (size_t i = 0; i < call->region_count; i++)
        if (call->regions[i].shape->kind != CAP__REGION__KIND__BUFFER)
            return "shared virtual memory";
    return nullptr;
}

/* Oclgrind reads no halves, NaNs, infinities or subnormals; their bits go as integers. */
static Type__Scalar readable_scalar(const Type__Type *type, const uint8_t *bytes, uint64_t size)
{
    Type__Scalar scalar = type->fields[0]->scalar;
    size_t width = scalar_size(scalar);
    if (type->n_fields > 1 || type->fields[0]->offset % width || type->size % width || size % width ||
        scalar > TYPE__SCALAR__DOUBLE)
        return TYPE__SCALAR__UCHAR;
    bool plain = scalar != TYPE__SCALAR__HALF;
    for (uint64_t at = 0; plain && scalar_is_float(scalar) && at < size; at += width) {
        double real = value_real(value_load(scalar, bytes + at));
        plain = real == 0 || (width == 4 ? isnormal((float)real) : isnormal(real));
    }
    return plain        ? scalar
           : width == 2 ? TYPE__SCALAR__USHORT
           : width == 4 ? TYPE__SCALAR__UINT
                        : TYPE__SCALAR__ULONG;
}

static void write_values(FILE *out, const Type__Type *type, const uint8_t *bytes, uint64_t size,
                         const char *flags)
{
    enum { IN_A_LINE = 8 };
    Type__Scalar scalar = readable_scalar(type, bytes, size);
    size_t width = scalar_size(scalar);
    bool uniform = size > width && !memcmp(bytes, bytes + width, size - width);
    fprintf(out, "<size=%" PRIu64 " %s%s%s", size, scalar_name(scalar), flags, uniform ? " fill=" : ">");
    for (uint64_t at = 0; at < (uniform ? width : size); at += width) {
        struct value value = value_load(scalar, bytes + at);
        fputs(uniform ? "" : at / width % IN_A_LINE || size <= IN_A_LINE * width ? " " : "\n", out);
        /* Nine digits read back the same however the reader rounds. */
        if (scalar == TYPE__SCALAR__FLOAT)
            fprintf(out, "%.9g", value_real(value));
        else
            fputs(value_text(value, false).text, out);
    }
    fputs(uniform ? ">\n" : "\n", out);
}

static bool write_buffer(struct export_job *job, FILE *out, const struct call *call,
                         const Cap__Argument *argument, const Type__Type *type)
{
    const struct call_region *region = &call->regions[argument->region];
    struct contents contents;
    if (!contents_open(&contents, job->choice->reader, region->before, &job->why))
        return false;
    uint8_t *bytes = contents.size == region->shape->size ? NEW_ARRAY(uint8_t, argument->size) : nullptr;
    bool read = (bytes || FAIL(&job->why, "the contents of a region do not have its size")) &&
                contents_read(&contents, argument->offset, argument->size, bytes, &job->why);
    if (read)
        write_values(out, type, bytes, argument->size,
                     transient(FORMAT("%s%s",
                                      argument->flags & CL_MEM_READ_ONLY    ? " ro"
                                      : argument->flags & CL_MEM_WRITE_ONLY ? " wo"
                                                                            : "",
                                      region->after != region->before ? " dump" : "")));
    free(bytes);
    contents_close(&contents);
    return read;
}

static bool write_arguments(struct export_job *job, FILE *out, const struct call *call)
{
    struct typed_call typed;
    bool sound = true;
    typing_apply(job->typing, call, &typed);
    for (size_t i = 0; sound && i < call->launch->n_arguments; i++) {
        const Cap__Argument *argument = call->launch->arguments[i];
        fprintf(out, "\n# %s\n", literal_remark(argument_label(&typed, i)));
        if (argument->kind == CAP__ARGUMENT__KIND__BUFFER)
            sound = write_buffer(job, out, call, argument, typed.arguments[i].type);
        else if (argument->kind == CAP__ARGUMENT__KIND__VALUE)
            write_values(out, typed.arguments[i].type, argument->value.data, argument->value.len, "");
        else if (argument->kind == CAP__ARGUMENT__KIND__LOCAL)
            fprintf(out, "<size=%" PRIu64 " uchar>\n", argument->size);
        else
            fputs("<null>\n", out);
    }
    typed_call_free(&typed);
    return sound;
}

static void add_path(char **options, const char *option, const char *directory, const char *path)
{
    char *resolved = path_resolve(directory ? directory : "", path);
    text_append(options, " ", "%s ", option);
    for (const char *at = resolved + 1; *at; at++)
        text_append(options, "", strchr(" \"'\\", *at) ? "\\%c" : "%c", *at);
    free(resolved);
}

/* The form has no place for options: macros go into the source, and the rest on the command line, with their
 * paths from the file's folder. Oclgrind's optimiser hides faults and dies on some valid code. */
static char *divide_options(const struct source_tree *tree, FILE *source)
{
    struct words words;
    char *options = COPY("-cl-opt-disable");
    if (!words_split(&words, tree->options))
        must_die();
    for (size_t i = 0, skip = 0; i < words.count; i++) {
        const char *folder = words_include_folder(&words, &i),
                   *file = folder ? nullptr : words_forced_include(&words, &i);
        const struct word *macro = folder || file ? nullptr : words_value(&words, &i, "-D", &skip),
                          *removed = folder || file || macro ? nullptr : words_value(&words, &i, "-U", &skip);
        const char *text = macro ? macro->plain + skip : nullptr, *word = words.items[i].plain;
        if (folder || file)
            add_path(&options, folder ? "-I" : "-include", tree->directory, folder ? folder : file);
        else if (macro)
            fprintf(source, "#define %.*s %s\n", (int)strcspn(text, "="), text,
                    strchr(text, '=') ? strchr(text, '=') + 1 : "1");
        else if (removed)
            fprintf(source, "#undef %s\n", removed->plain + skip);
        else if (text_starts(word, "-cl-") && !text_starts(word, "-cl-nv-") &&
                 !text_starts(word, "-cl-intel-") && !strstr(options, word))
            text_append(&options, " ", "%s", word);
    }
    if (ftell(source))
        fputs("#line 1\n", source);
    words_free(&words);
    return options;
}

/* The simulator's limits, raised where the call needs more. */
static void write_command(struct export_job *job, const struct call *call, const uint64_t *local,
                          const char *options, const char *name)
{
    enum { GROUP = 1024, LOCAL = 32 << 10, GLOBAL = 128 << 20 };
    uint64_t local_memory = 0, memory = 0, group = local[0] * local[1] * local[2];
    for (size_t i = 0; i < call->launch->n_arguments; i++)
        *(call->launch->arguments[i]->kind == CAP__ARGUMENT__KIND__LOCAL ? &local_memory : &memory) +=
            call->launch->arguments[i]->size;
    job->command = COPY("oclgrind-kernel --data-races");
    if (group > GROUP)
        text_append(&job->command, " ", "--max-wgsize %" PRIu64, group);
    if (local_memory > LOCAL / 2)
        text_append(&job->command, " ", "--local-mem-size %" PRIu64, local_memory + LOCAL);
    if (memory > GLOBAL)
        text_append(&job->command, " ", "--global-mem-size %" PRIu64, memory);
    text_append(&job->command, " ", "--build-options %s %s%s", shell_word(options), *name == '-' ? "./" : "",
                shell_word(name));
}

static bool write_files(struct export_job *job, const struct call *call, const struct source_tree *tree,
                        const char *folder, const char *name, const char *source_name)
{
    const Cap__Call *launch = call->launch;
    uint64_t global[3] = {1, 1, 1}, local[3] = {1, 1, 1};
    memcpy(global, launch->global_size, launch->dimensions * sizeof *global);
    if (launch->n_local_size) {
        memcpy(local, launch->local_size, launch->dimensions * sizeof *local);
    } else {
        grid_choose_local(launch, CHOSEN_GROUP_SIZE, local);
        export_note(job, "the program gave no local size; the file has %s",
                    human_sizes(local, launch->dimensions, ""));
    }
    FILE *source = file_create(folder, source_name);
    if (source) {
        char *options = divide_options(tree, source);
        /* A byte order mark is only allowed at the very start. */
        size_t mark = text_starts(tree->source, "\xef\xbb\xbf") ? 3 : 0;
        fwrite(tree->source + mark, 1, tree->source_size - mark, source);
        write_command(job, call, local, options, name);
        free(options);
    }
    if (!file_finish(source, source_name, &job->why))
        return false;
    FILE *out = file_create(folder, name);
    if (out)
        fprintf(out,
                "# Call %" PRIu64 ", exported by clcap. Run it in this folder:\n#   %s\n%s\n%s\n%" PRIu64
                " %" PRIu64 " %" PRIu64 "\n%" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
                call->number, safe(job->command), source_name, call->kernel->name, global[0], global[1],
                global[2], local[0], local[1], local[2]);
    bool sound = !out || write_arguments(job, out, call);
    return file_finish(out, name, &job->why) && sound;
}

static bool write_call(struct export_job *job, const struct plan *plan, const struct call *call,
                       const char *folder, const char *name)
{
    const char *lack = find_lack(call, plan);
    struct source_tree tree = {};
    char *stem = must(strndup(name, strlen(name) - (text_ends(name, ".sim") ? strlen(".sim") : 0)));
    /* The file names its source in one word, in which # would start a comment. */
    for (char *at = stem; *at; at++)
        if (!strchr(WORD_LETTERS ".-", *at))
            *at = '_';
    char *source_name = FORMAT("%s.sim.cl", stem), *headers = FORMAT("%s.sim.headers", stem);
    bool sound = lack || plan_lay_out(job, plan->builds, folder, headers, &tree);
    if (sound && !lack && call->launch->dimensions != 3 && strstr(tree.source, "get_work_dim"))
        lack = "the number of dimensions, which the kernel asks for";
    sound =
        sound &&
        (lack ? FAIL(&job->why,
                     "a .sim file cannot express %s; use --to c or --to python, or 'clcap replay --oclgrind'",
                     lack)
              : write_files(job, call, &tree, folder, name, source_name));
    source_tree_free(&tree);
    free(headers);
    free(source_name);
    free(stem);
    return sound;
}

bool export_sim(struct export_job *job, const char *folder, const char *name)
{
    struct plan plan;
    struct call call = {};
    bool sound = plan_make(&plan, job) &&
                 (plan.call_count == 1 || FAIL(&job->why,
                                               "a .sim file holds exactly one call, and this takes %zu; "
                                               "choose one, or use --to c or --to python",
                                               plan.call_count)) &&
                 call_load(&call, job->choice->reader, *plan.calls, &job->why) &&
                 write_call(job, &plan, &call, folder, name);
    call_free(&call);
    plan_free(&plan);
    return sound;
}
