/* What a reproducer must hold: the calls to run, and the builds behind them laid out as files. */
#ifndef EXPORT_PLAN_H
#define EXPORT_PLAN_H

#include "analysis/sources.h"
#include "export/export.h"

#define NOTE_VARIABLES "if the program has variables of its own, choose its earlier calls too"

struct plan {
    bool lacks_history; /* earlier calls are left out, and may have set variables of the program */
    uint64_t *calls;    /* in order; with the earlier ones that set a program's variables */
    size_t call_count;
    struct planned_build {
        uint64_t number;
        Cap__Build *build; /* redirected; its source's, for a binary that need not stay one */
    } *builds;             /* each after its inputs */
    size_t build_count;
};

/* Fails, with the form to use instead, if no program could do what a chosen call did. Free it either way. */
bool plan_make(struct plan *plan, struct export_job *job);
void plan_free(struct plan *plan);

[[gnu::format(printf, 2, 3)]]
void export_note(struct export_job *job, const char *format, ...);

/* As source_tree_write into `folder`/`name`. The tree's directory starts from `folder`, and is null for a
 * build with no headers on disk, which then leaves no folder and has no paths among its options. */
bool plan_lay_out(struct export_job *job, const struct planned_build *planned, const char *folder,
                  const char *name, struct source_tree *tree);

/* Passes a blob of `size` bytes to `take`, in pieces. */
bool blob_each(const struct reader *reader, uint64_t blob, uint64_t size,
               void (*take)(void *context, const uint8_t *bytes, size_t length), void *context,
               struct failure *why);

/* Creates a file in a folder. Close it with file_finish, which reports any error of either. */
FILE *file_create(const char *folder, const char *name);
bool file_finish(FILE *file, const char *name, struct failure *why);

#endif
