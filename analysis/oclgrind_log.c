#include "analysis/oclgrind_log.h"

#include "base/must.h"

#include <fnmatch.h>

static const char *kind_of(const char *headline)
{
    static const char *const kinds[][2] = {{"Invalid read*", "invalid-read"},
                                           {"Invalid write*", "invalid-write"},
                                           {"Invalid memory*", "misaligned"},
                                           {"Unaligned address*", "misaligned"},
                                           {"* data race at *", "data-race"},
                                           {"*[Uu]ninitialized*", "uninitialized"},
                                           {"Work-group divergence*", "barrier-divergence"},
                                           {"Index (*", "index-out-of-range"},
                                           {"Invalid wait event*", "async-copy"},
                                           {"Work-item finished without*", "async-copy"}};
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (!fnmatch(kinds[i][0], headline, 0))
            return kinds[i][1];
    return "other";
}

static void read_headline(struct log_entry *entry, const char *headline)
{
    const char *marker = " memory address 0x", *end = strstr(headline, marker), *start = end;
    *entry = (struct log_entry){.kind = kind_of(headline), .headline = headline};
    if (!end)
        return;
    while (start > headline && start[-1] != ' ')
        start--;
    snprintf(entry->space, sizeof entry->space, "%.*s", (int)(end - start), start);
    entry->address = strtoull(end + strlen(marker), nullptr, 16);
}

static void read_item(struct actor *actor, const char *line)
{
    const char *at = strstr(line, "Global(");
    char *end = nullptr;
    for (size_t i = 0; at && *at && i < COUNT(actor->item); i++, at = end)
        actor->item[i] = strtoull(at + (i ? 1 : strlen("Global(")), &end, 10);
    actor->has_item = at != nullptr;
}

static void read_place(struct actor *actor, char *line)
{
    char *file = strstr(line, " of ");
    actor->line = (uint32_t)strtoul(line + strlen("At line "), nullptr, 10);
    if (file && text_ends(file, ":"))
        file[strlen(file) - 1] = '\0';
    actor->file = file ? file + strlen(" of ") : nullptr;
}

static void read_detail(struct log_entry *entry, struct actor **actor, char *line)
{
    if (text_starts(line, "Second entity:"))
        *actor = &entry->actors[1];
    if (text_starts(line, "Entity:") || text_starts(line, "First entity:") ||
        text_starts(line, "Second entity:"))
        read_item(*actor, line);
    else if (text_starts(line, "At line ") && !(*actor)->line)
        read_place(*actor, line);
    else if (text_starts(line, "Only ") && !entry->detail)
        entry->detail = line;
    else if (*line == ' ' && (*actor)->line && !(*actor)->quoted)
        (*actor)->quoted = line + strspn(line, " \t");
    else if (*line == ' ' && strstr(line, " = load "))
        (*actor)->reads = true;
    else if (*line == ' ' && !fnmatch("* @_Z*async_work_group*copyP*Dv3_*", line, 0))
        entry->copies_threes = true;
}

/* An entry is a headline and then lines that begin with a tab, of which the first names the kernel. */
struct oclgrind_log oclgrind_log_parse(char *text)
{
    struct oclgrind_log log = {};
    struct log_entry *entry = nullptr;
    struct actor *actor = nullptr;
    const char *previous = "";
    for (char *line; (line = strsep(&text, "\n")); previous = line) {
        bool fatal = text_starts(previous, "OCLGRIND FATAL ERROR");
        if (fatal || (text_starts(line, "\tKernel:") && *previous != '\t' &&
                      !(entry && entry->headline == previous))) {
            APPEND(log.entries, log.count, (struct log_entry){.headline = line});
            entry = &log.entries[log.count - 1];
            actor = entry->actors;
            if (!fatal)
                read_headline(entry, previous);
        } else if (*line == '\t' && entry) {
            read_detail(entry, &actor, line + 1);
        } else {
            entry = nullptr;
            log.cut_short |= strstr(line, "suppressing further errors") != nullptr;
        }
    }
    return log;
}

bool log_entry_is_struct_copy(const struct log_entry *entry)
{
    return text_starts(entry->headline, "Uninitialized value written to private");
}
