#include "analysis/redirects.h"

#include "analysis/lookup.h"
#include "analysis/parse.h"
#include "analysis/sources.h"
#include "base/directives.h"
#include "base/must.h"
#include "format/contents.h"

struct job {
    const struct reader *reader;
    const Cap__Build *build;
    const Cap__Device *device;
    const char *folder;
    char **note;
    struct failure *why;
    struct lookup lookup;
    bool asked;
    Type__Reply *reached; /* once asked; null if the parser failed */
};

/* The source or a header. */
struct text {
    const Cap__Header *header; /* null for the source */
    char *path;                /* as the parser has it, resolved */
    char *folder;              /* null unless the text is a file */
    Cap__AbsoluteInclude *const *recorded;
    size_t recorded_count;
    Cap__AbsoluteInclude ***redirects;
    size_t *count;
};

/* Takes over `path`. */
static void add_redirect(const struct text *text, size_t offset, size_t length, char *path)
{
    if (!path)
        return;
    Cap__AbsoluteInclude *include = NEW(Cap__AbsoluteInclude);
    cap__absolute_include__init(include);
    include->offset = offset;
    include->length = length;
    include->path = path;
    APPEND(*text->redirects, *text->count, include);
}

/* Of the name that `operand` starts with, with its quotes or brackets; 0 if it has none. */
static size_t literal_length(const char *operand)
{
    size_t length =
        *operand == '"' || *operand == '<' ? strcspn(operand + 1, *operand == '"' ? "\"\r\n" : ">\r\n") : 0;
    return length && (operand[length + 1] == '"' || operand[length + 1] == '>') ? length + 2 : 0;
}

static char *redirect_name(const struct job *job, const struct text *text, const char *name, bool quoted,
                           bool computed)
{
    if (quoted && text->header && text->header->embedded &&
        lookup_is_embedded(job->build, text->header, name))
        return nullptr;
    return lookup_redirect(&job->lookup, quoted ? text->folder : nullptr, name, computed);
}

static char *redirect_literal(const struct job *job, const struct text *text, const char *operand)
{
    char *name = must(strndup(operand + 1, literal_length(operand) - 2)),
         *path = redirect_name(job, text, name, *operand == '"', false);
    free(name);
    return path;
}

static void redirect_tests(const struct job *job, const struct text *text, const char *bytes,
                           const struct directive *directive)
{
    static const char word[] = "__has_include";
    const char *at = bytes + directive->offset, *end = at + directive->length;
    while (at < end && (at = memmem(at, end - at, word, strlen(word)))) {
        at += strlen(word);
        at += text_starts(at, "_next") ? strlen("_next") : 0;
        at += strspn(at, " \t(");
        size_t length = literal_length(at);
        if (length)
            add_redirect(text, at - bytes, length, redirect_literal(job, text, at));
        at += length;
    }
}

static Cap__Build *copy_without_redirects(const Cap__Build *build)
{
    Cap__Build *copy = message_copy(build);
    while (copy->n_absolute_includes)
        record_free(copy->absolute_includes[--copy->n_absolute_includes]);
    for (size_t i = 0; i < copy->n_headers; i++)
        for (Cap__Header *header = copy->headers[i]; header->n_absolute_includes;)
            record_free(header->absolute_includes[--header->n_absolute_includes]);
    return copy;
}

/* The parser gets the texts as they were recorded, so that its offsets are ours. */
static void ask_parser(struct job *job)
{
    struct failure why;
    Cap__Build *plain = copy_without_redirects(job->build);
    job->asked = true;
    if (!(job->reached = parse_inclusions(job->reader, plain, job->device, job->folder, &why)))
        text_append(job->note, "; ",
                    "an #include that a macro names may find a file outside the capture, since %s", why.text);
    for (size_t i = 0; job->reached && i < job->reached->n_inclusions; i++) {
        Type__Inclusion *inclusion = job->reached->inclusions[i];
        message_set_text(&inclusion->includer, path_resolve(plain->directory, inclusion->includer));
    }
    record_free(plain);
}

/* The directive is the first from `start` on. A header that is included twice may compute two names. */
static bool redirect_computed(struct job *job, const struct text *text, size_t start,
                              const struct directive *directive)
{
    if (!job->asked)
        ask_parser(job);
    const char *name = nullptr;
    char *path = nullptr;
    bool several = false;
    for (size_t i = 0; job->reached && i < job->reached->n_inclusions; i++) {
        const Type__Inclusion *inclusion = job->reached->inclusions[i];
        if (inclusion->offset < start || inclusion->offset >= directive->offset ||
            strcmp(inclusion->includer, text->path) != 0)
            continue;
        several |= name && strcmp(name, inclusion->name) != 0;
        name = inclusion->name;
        path = path ? path : redirect_name(job, text, name, true, true);
    }
    add_redirect(text, directive->offset, directive->length, path);
    return !(path && several) ||
           FAIL(job->why, "'#include %.80s' names several files, one by a path that leads out of the capture",
                directive->rest);
}

/* The recorder lists them in order. */
static const char *recorded_path(struct text *text, size_t offset)
{
    for (; text->recorded_count && (*text->recorded)->offset < offset; text->recorded_count--)
        text->recorded++;
    return text->recorded_count && (*text->recorded)->offset == offset && *(*text->recorded)->path == '/'
               ? (*text->recorded)->path
               : nullptr;
}

/* Takes over the text's names. */
static bool redirect_text(struct job *job, struct text text)
{
    size_t size = 0;
    char *bytes =
        contents_load(job->reader, text.header ? text.header->text : job->build->code, &size, job->why);
    bool sound = bytes != nullptr;
    struct directive directive;
    for (size_t start = 0, position = 0; sound && directive_next(bytes, size, &position, &directive);
         start = position) {
        const char *recorded = recorded_path(&text, directive.offset);
        if (!text_starts(directive.keyword, "include") && strcmp(directive.keyword, "import") != 0)
            redirect_tests(job, &text, bytes, &directive);
        else if (recorded || literal_length(directive.rest))
            add_redirect(&text, directive.offset, directive.length,
                         recorded ? lookup_redirect(&job->lookup, nullptr, recorded, false)
                                  : redirect_literal(job, &text, directive.rest));
        else
            sound = redirect_computed(job, &text, start, &directive);
    }
    free(bytes);
    free(text.path);
    free(text.folder);
    return sound;
}

Cap__Build *redirects_make(const struct reader *reader, const Cap__Build *build, const Cap__Device *device,
                           const char *folder, char **note, struct failure *why)
{
    Cap__Build *copy = copy_without_redirects(build);
    if (build->form != CAP__BUILD__FORM__SOURCE)
        return copy;
    struct job job = {reader, build, device, folder, note, why, {}, false, nullptr};
    lookup_open(&job.lookup, build);
    bool sound =
        redirect_text(&job, (struct text){nullptr, path_resolve(build->directory, PARSED_SOURCE), nullptr,
                                          build->absolute_includes, build->n_absolute_includes,
                                          &copy->absolute_includes, &copy->n_absolute_includes});
    for (size_t i = 0; sound && i < build->n_headers; i++) {
        const Cap__Header *header = build->headers[i];
        char *path = path_resolve(header->embedded ? build->directory : "/", header->path);
        sound = redirect_text(&job, (struct text){header, path,
                                                  header->embedded ? nullptr : path_resolve(path, ".."),
                                                  header->absolute_includes, header->n_absolute_includes,
                                                  &copy->headers[i]->absolute_includes,
                                                  &copy->headers[i]->n_absolute_includes});
    }
    lookup_close(&job.lookup);
    record_free(job.reached);
    if (!sound)
        record_free(copy);
    return sound ? copy : nullptr;
}
