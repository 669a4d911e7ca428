/* Where in the host program a call was launched. */
#include "viewer/show.h"

#include "base/child.h"
#include "base/clock.h"
#include "base/must.h"
#include "base/places.h"
#include "viewer/terminal.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

/* One byte before the return address is within the call. */
static uint64_t call_address(const Cap__Frame *frame)
{
    return frame->address - 1;
}

char **site_frames(struct reader *reader, uint64_t site, size_t *count)
{
    struct failure ignored;
    const Cap__Site *record = reader_definition(reader, RECORD_SITE, site, &ignored);
    char **frames = nullptr;
    *count = 0;
    for (size_t i = 0; record && i < record->n_frames; i++) {
        const Cap__Frame *frame = record->frames[i];
        if (text_starts(basename(frame->module), "libc.so"))
            break;
        APPEND(frames, *count,
               FORMAT("%s%s%s+0x%" PRIx64, frame->symbol, *frame->symbol ? " in " : "", frame->module,
                      call_address(frame)));
    }
    return frames;
}

/* Null if the module tells nothing more of the frame. */
static char *ask_addr2line(char *program, const Cap__Frame *frame)
{
    enum { PATIENCE = 20, LONGEST = 4096 };
    struct failure ignored;
    struct child child;
    int output = memory_file("line"), errors = memory_file("errors");
    char *address = FORMAT("0x%" PRIx64, call_address(frame));
    struct child_plan plan = {.command = (char *[]){program, "-fCp", "-e", frame->module, address, nullptr},
                              .variables = (char *[]){"DEBUGINFOD_URLS", "LC_ALL=C", nullptr},
                              .output = output,
                              .errors = errors};
    bool answered = child_start(&child, &plan, &ignored) && !child_stop(&child, PATIENCE * SECOND);
    char *text = answered ? memory_file_drain(output, LONGEST) : nullptr,
         *remark = text ? strstr(text, " (discriminator") : nullptr;
    if (text)
        text[remark ? (size_t)(remark - text) : strcspn(text, "\n")] = '\0';
    /* Without lines it still makes a C++ name readable; but where there was no name, it guesses one. */
    char *place = text ? strstr(text, " at ") : nullptr, *raw = text;
    if (!place || strstr(text, "??") || text_ends(text, ":?")) {
        text = place && *frame->symbol && *raw != '?'
                   ? FORMAT("%.*s in %s+%s", (int)(place - raw), raw, frame->module, address)
                   : nullptr;
        free(raw);
    }
    free(address);
    close(output);
    close(errors);
    return text;
}

char **site_lines(struct reader *reader, uint64_t site, size_t *count)
{
    enum { MOST_LOOKED_UP = 32 };
    struct failure ignored;
    char **frames = site_frames(reader, site, count), *program = place_on_path("addr2line");
    const Cap__Site *record = reader_definition(reader, RECORD_SITE, site, &ignored);
    const Cap__Process *process = reader_definition(reader, RECORD_PROCESS, 1, &ignored);
    size_t found = 0;
    for (size_t i = 0; program && process && i < *count && i < MOST_LOOKED_UP; i++) {
        struct stat file;
        const Cap__Frame *frame = record->frames[i];
        /* A module built since would give wrong lines. */
        bool usable = *frame->module == '/' && !stat(frame->module, &file) && S_ISREG(file.st_mode) &&
                      (uint64_t)file.st_mtim.tv_sec * SECOND + file.st_mtim.tv_nsec <= process->started;
        char *line = usable ? ask_addr2line(program, frame) : nullptr;
        if (line) {
            free(frames[i]);
            frames[i] = line;
            found += !strstr(line, "+0x");
        }
    }
    if (!found)
        complain("%s", program ? "no lines for the call site: they need the recorded program, built with -g "
                                 "and not rebuilt since"
                               : "--lines needs addr2line: apt install binutils");
    free(program);
    return frames;
}
