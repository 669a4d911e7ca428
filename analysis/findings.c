#include "analysis/findings.h"

#include "base/must.h"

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
        char *path = within >= field->offset && index < field->count ? field_path(field, index) : NULL;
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

static int find_argument(const struct scene *scene, const struct log_entry *entry, const char *text,
                         int64_t *offset)
{
    for (size_t i = 0; is_global(entry) && scene->addresses && i < scene->call->region_count; i++)
        if (scene->addresses[i] && buffer_number(scene->addresses[i]) == buffer_number(entry->address)) {
            *offset = (int64_t)(entry->address - scene->addresses[i]);
            return findings_nearest_argument(scene->call, scene->typed, i, offset, text);
        }
    return -1;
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
    if (is_global(entry))
        return COPY(buffer_number(entry->address) ? "global memory outside the arguments"
                                                  : "memory through a null pointer");
    return FORMAT("%s memory", entry->space);
}

static char *describe(const struct scene *scene, const struct log_entry *entry, const struct finding *finding,
                      int argument)
{
    struct text_stream stream;
    FILE *out = text_begin(&stream);
    uint32_t dimensions = scene->call->launch->dimensions;
    char *memory = name_memory(scene, entry, argument, finding->offset);
    bool race = !strcmp(entry->kind, "data-race"),
         invalid = *entry->space && text_starts(entry->kind, "invalid-");
    if (race)
        fprintf(out, "%s %s", memory,
                entry->actors[0].reads                              ? "read"
                : entry->actors[1].reads || *entry->headline == 'W' ? "written"
                                                                    : "used");
    else if (invalid)
        fprintf(out, "%s %s", memory, text_ends(entry->kind, "read") ? "read" : "written");
    else if (text_starts(entry->headline, "Uninitialized value written"))
        fprintf(out, "%s given an uninitialised value", memory);
    else if (text_starts(entry->headline, "Controlflow"))
        fputs("a branch depends on an uninitialised value", out);
    else if (!strcmp(entry->kind, "uninitialized"))
        fputs("an address or index depends on an uninitialised value", out);
    else if (!strcmp(entry->kind, "barrier-divergence"))
        fputs(strstr(entry->headline, "barrier")
                  ? "not all work-items of a group reach the barrier"
                  : "not all work-items of a group make the same asynchronous copy",
              out);
    else
        fprintf(out, "%c%s", tolower((unsigned char)*entry->headline),
                entry->headline + (*entry->headline != '\0'));
    print_actor(out, &entry->actors[0], &finding->source, dimensions);
    if (race) {
        fprintf(out, " and %s",
                entry->actors[1].reads                              ? "read"
                : entry->actors[0].reads || *entry->headline == 'W' ? "written"
                                                                    : "used");
        print_actor(out, &entry->actors[1], &finding->other_source, dimensions);
        fputs(", with nothing to order the two", out);
    } else if (invalid && argument >= 0) {
        char *capacity = findings_name_capacity(scene->call, scene->typed, argument);
        fprintf(out, "; %s", capacity);
        free(capacity);
    } else if (invalid && !is_global(entry)) {
        fputs(", out of bounds", out);
    } else if (entry->detail) {
        fprintf(out, " (o%s)", entry->detail + 1);
    }
    free(memory);
    return text_end(&stream);
}

static struct source_line find_line(const struct scene *scene, const struct actor *actor)
{
    const char *file = actor->file && strcmp(actor->file, "input.cl") != 0 ? actor->file : NULL;
    return actor->line
               ? line_find(scene->reader, scene->call->kernel->build, file, actor->line, actor->quoted)
               : (struct source_line){.header = -1};
}

void findings_add_entry(struct findings *findings, const struct scene *scene, const struct log_entry *entry)
{
    const struct actor *first = &entry->actors[0], *second = &entry->actors[1];
    char *identity =
        FORMAT("%s %s %" PRIu64 " %u %u %s", entry->kind, entry->space,
               is_global(entry) ? buffer_number(entry->address) : 0,
               first->line < second->line ? first->line : second->line,
               first->line < second->line ? second->line : first->line, first->file ? first->file : "");
    for (struct finding *known = findings->items; known && known < findings->items + findings->count; known++)
        if (known->identity && !strcmp(known->identity, identity)) {
            known->count++;
            free(identity);
            return;
        }
    struct finding finding = {.kind = entry->kind,
                              .count = 1,
                              .line = first->line,
                              .other_line = second->line,
                              .source = find_line(scene, first),
                              .other_source = find_line(scene, second),
                              .identity = identity};
    int argument = find_argument(scene, entry, finding.source.text, &finding.offset);
    finding.argument = argument >= 0 ? COPY(argument_label(scene->typed, argument)) : NULL;
    finding.message = describe(scene, entry, &finding, argument);
    APPEND(findings->items, findings->count, finding);
}

void findings_free(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        struct finding *finding = &findings->items[i];
        free(finding->message);
        free(finding->argument);
        free(finding->identity);
        source_line_free(&finding->source);
        source_line_free(&finding->other_source);
    }
    free(findings->items);
    *findings = (struct findings){0};
}
