#include "analysis/findings.h"

#include "base/must.h"
#include "base/opencl.h"

#include <ctype.h>
#include <inttypes.h>

char *findings_name_byte(const struct typed_call *typed, size_t argument, int64_t offset)
{
    const Type__Type *type = typed->arguments[argument].type;
    const char *name = argument_label(typed, argument);
    int64_t size = (int64_t)type->size, element = offset / size - (offset % size < 0);
    uint64_t within = offset - element * size;
    if (typed->arguments[argument].origin == TYPE_UNKNOWN)
        return FORMAT("byte %" PRId64 " of %s", offset, name);
    char *text = FORMAT("%s[%" PRId64 "]", name, element);
    for (size_t i = 0; i < type->n_fields && (within || *type->fields[0]->path); i++) {
        const Type__Field *field = type->fields[i];
        uint64_t index = (within - field->offset) / scalar_size(field->scalar);
        char *path = within >= field->offset && index < field->count ? field_path(field, index) : nullptr;
        if (path)
            text_append(&text, "", "%s", path);
        free(path);
    }
    return text;
}

char *findings_name_capacity(const struct call *call, const struct typed_call *typed, size_t argument)
{
    const Type__Type *type = typed->arguments[argument].type;
    uint64_t count = call->launch->arguments[argument]->size / type->size;
    bool plain = type_builtin(type->name) && isalpha((unsigned char)type->name[strlen(type->name) - 1]);
    return plain ? FORMAT("the buffer holds %" PRIu64 " %s%s", count, type->name, count == 1 ? "" : "s")
                 : FORMAT("the buffer holds %" PRIu64 " of %s", count, type->name);
}

static bool mentions(const char *text, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = text; text && length && (at = strstr(at, name)); at += length)
        if ((at == text || !(isalnum((unsigned char)at[-1]) || at[-1] == '_')) &&
            !isalnum((unsigned char)at[length]) && at[length] != '_')
            return true;
    return false;
}

int findings_nearest_argument(const struct call *call, const struct typed_call *typed, size_t region,
                              int64_t *offset, const char *text)
{
    int best = -1;
    uint64_t best_score = UINT64_MAX;
    for (size_t i = 0; i < call->launch->n_arguments; i++) {
        const Cap__Argument *argument = call->launch->arguments[i];
        if (!argument_has_memory(argument) || argument->region != region)
            continue;
        int64_t relative = *offset - (int64_t)argument->offset;
        uint64_t distance = relative < 0                           ? (uint64_t)-relative
                            : (uint64_t)relative >= argument->size ? relative - argument->size + 1
                                                                   : 0;
        uint64_t score = distance | (uint64_t)!mentions(text, typed->arguments[i].name) << 62;
        if (score < best_score) {
            best = (int)i;
            best_score = score;
        }
    }
    if (best >= 0)
        *offset -= (int64_t)call->launch->arguments[best]->offset;
    return best;
}

/* Oclgrind's addresses are a buffer's number in the top 16 bits and an offset, from which a negative index
 * borrows. */
static uint64_t buffer_number(uint64_t address)
{
    enum { OFFSET_BITS = 48 };
    return (address + (UINT64_C(1) << (OFFSET_BITS - 1))) >> OFFSET_BITS;
}

static bool is_global(const struct log_entry *entry)
{
    return !strcmp(entry->space, "global") || !strcmp(entry->space, "constant");
}

/* The region that an entry's address is in or near, or -1. */
static int find_region(const struct scene *scene, const struct log_entry *entry)
{
    for (size_t i = 0; is_global(entry) && scene->addresses && i < scene->call->region_count; i++)
        if (scene->addresses[i] && buffer_number(scene->addresses[i]) == buffer_number(entry->address))
            return (int)i;
    return -1;
}

/* Oclgrind gives no address for these. The buffer is named if the line mentions only one that it can be. */
static void print_forbidden(FILE *out, const struct scene *scene, bool written, const char *text)
{
    size_t count = 0, last = 0;
    for (size_t i = 0; i < scene->call->launch->n_arguments; i++)
        if (scene->call->launch->arguments[i]->flags & (written ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY) &&
            mentions(text, scene->typed->arguments[i].name)) {
            count++;
            last = i;
        }
    if (count == 1)
        fprintf(out, "%s, ", argument_label(scene->typed, last));
    fprintf(out, "a buffer made %s%s %s", written ? "CL_MEM_READ_ONLY" : "CL_MEM_WRITE_ONLY",
            count == 1 ? "," : "", written ? "written" : "read");
}

static void print_actor(FILE *out, const struct actor *actor, const struct source_line *source,
                        uint32_t dimensions)
{
    if (actor->line)
        fprintf(out, source->file ? " at line %u of %s" : " at line %u", actor->line,
                source->file ? basename(source->file) : "");
    if (actor->has_item)
        fputs(dimensions > 1 ? " by work-item (" : " by work-item ", out);
    for (uint32_t i = 0; actor->has_item && i < dimensions && i < COUNT(actor->item); i++)
        fprintf(out, "%s%" PRIu64 "%s", i ? ", " : "", actor->item[i], i && i + 1 == dimensions ? ")" : "");
}

static char *name_memory(const struct scene *scene, const struct log_entry *entry, int argument,
                         int64_t offset)
{
    if (argument >= 0)
        return findings_name_byte(scene->typed, argument, offset);
    if (is_global(entry) && scene->addresses)
        return COPY(buffer_number(entry->address) ? "global memory outside the arguments"
                                                  : "memory through a null pointer");
    return FORMAT("%s memory", entry->space);
}

static const char *racing_verb(const struct log_entry *entry, int side)
{
    if (entry->actors[side].reads)
        return "read";
    return entry->actors[!side].reads || text_starts(entry->headline, "Write-write") ? "written" : "used";
}

static void print_deed(FILE *out, const struct scene *scene, const struct log_entry *entry,
                       const char *memory, const char *text)
{
    const char *headline = entry->headline;
    bool invalid = text_starts(entry->kind, "invalid-"), written = text_ends(entry->kind, "write");
    if (!strcmp(entry->kind, "data-race"))
        fprintf(out, "%s %s", memory, racing_verb(entry, 0));
    else if (invalid && *entry->space)
        fprintf(out, "%s %s", memory, written ? "written" : "read");
    else if (invalid && text_ends(headline, "-only buffer"))
        print_forbidden(out, scene, written, text);
    else if (log_entry_is_struct_copy(entry))
        fputs("a struct with an uninitialised field is copied out of private memory", out);
    else if (text_starts(headline, "Uninitialized value written"))
        fprintf(out, "%s given an uninitialised value", memory);
    else if (text_starts(headline, "Controlflow"))
        fputs("an uninitialised value decides a branch or goes to a built-in function", out);
    else if (!strcmp(entry->kind, "uninitialized"))
        fputs("an address or index depends on an uninitialised value", out);
    else if (!strcmp(entry->kind, "barrier-divergence"))
        fprintf(out, "not all work-items of a group %s",
                strstr(headline, "barrier") ? "reach the barrier" : "make the same asynchronous copy");
    else if (*headline)
        fprintf(out, "%c%s", tolower((unsigned char)*headline), headline + 1);
}

static char *describe(const struct scene *scene, const struct log_entry *entry, const struct finding *finding,
                      int argument)
{
    struct text_stream stream;
    FILE *out = text_begin(&stream);
    uint32_t dimensions = scene->call->launch->dimensions;
    char *memory = name_memory(scene, entry, argument, finding->offset);
    bool invalid = *entry->space && text_starts(entry->kind, "invalid-");
    print_deed(out, scene, entry, memory, finding->source.text);
    print_actor(out, &entry->actors[0], &finding->source, dimensions);
    if (!strcmp(entry->kind, "data-race")) {
        fprintf(out, " and %s", racing_verb(entry, 1));
        print_actor(out, &entry->actors[1], &finding->other_source, dimensions);
        fputs(", with nothing to order the two", out);
    } else if (invalid && argument >= 0) {
        char *capacity = findings_name_capacity(scene->call, scene->typed, argument);
        fprintf(out, "; %s", capacity);
        free(capacity);
    } else if (invalid && !is_global(entry)) {
        fputs(", out of bounds", out);
    } else if (entry->detail) {
        fprintf(out, "; o%s", entry->detail + 1);
    }
    free(memory);
    return text_end(&stream);
}

static struct source_line find_line(const struct scene *scene, const struct actor *actor)
{
    const char *file = actor->file && strcmp(actor->file, "input.cl") != 0 ? actor->file : nullptr;
    return actor->line
               ? line_find(scene->reader, scene->call->kernel->build, file, actor->line, actor->quoted)
               : (struct source_line){.header = -1};
}

static void finding_free(struct finding *finding)
{
    free(finding->message);
    free(finding->argument);
    free(finding->identity);
    source_line_free(&finding->source);
    source_line_free(&finding->other_source);
}

static bool comes_before(const uint64_t *item, const uint64_t *other)
{
    size_t i = 2;
    while (i && item[i] == other[i])
        i--;
    return item[i] < other[i];
}

void findings_add_entry(struct findings *findings, const struct scene *scene, const struct log_entry *entry)
{
    const struct actor *first = &entry->actors[0], *second = &entry->actors[1];
    int region = find_region(scene, entry);
    char *identity = FORMAT("%s %s %d %u %u %s", entry->kind, entry->space, region,
                            first->line < second->line ? first->line : second->line,
                            first->line < second->line ? second->line : first->line,
                            first->file ? basename(first->file) : "");
    size_t place = 0;
    while (place < findings->count &&
           !(findings->items[place].identity && !strcmp(findings->items[place].identity, identity)))
        place++;
    if (place == findings->count)
        APPEND(findings->items, findings->count, (struct finding){});
    struct finding *finding = &findings->items[place];
    /* Oclgrind's threads report in any order. The lowest work-item speaks for all, so that runs agree. */
    if (finding->count++ && !comes_before(first->item, finding->item)) {
        free(identity);
        return;
    }
    finding_free(finding);
    *finding = (struct finding){.kind = entry->kind,
                                .count = finding->count,
                                .line = first->line,
                                .other_line = second->line,
                                .source = find_line(scene, first),
                                .other_source = find_line(scene, second),
                                .identity = identity,
                                .item = {first->item[0], first->item[1], first->item[2]}};
    int argument = -1;
    if (region >= 0) {
        finding->offset = (int64_t)(entry->address - scene->addresses[region]);
        argument = findings_nearest_argument(scene->call, scene->typed, region, &finding->offset,
                                             finding->source.text);
    }
    finding->argument = argument >= 0 ? COPY(argument_label(scene->typed, argument)) : nullptr;
    finding->message = describe(scene, entry, finding, argument);
}

void findings_free(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        finding_free(&findings->items[i]);
    free(findings->items);
    *findings = (struct findings){};
}
