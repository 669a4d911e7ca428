/* The user's edits to the chosen calls: source, options, sizes and arguments. */
#ifndef REPLAY_REVISION_H
#define REPLAY_REVISION_H

#include "analysis/choice.h"
#include "analysis/result.h"
#include "replay/edited_files.h"

struct range {
    bool given;
    uint64_t sizes[3];
    size_t count; /* 0 leaves a local size to the driver */
};

/* As typed. All of it must outlive the revision. */
struct revision_wishes {
    char **sources, **arguments;
    size_t source_count, argument_count;
    const char *options; /* or null */
    struct range global, local;
};

bool revision_wanted(const struct revision_wishes *wishes);

struct revision {
    const struct revision_wishes *wishes;
    struct fleet *fleet;
    struct edited_files files;
    struct trial trial; /* to run: its texts tell the compiler the user's file names */
    struct trial plain; /* the same without that, to keep */
    uint64_t *programs; /* the builds of kernels that --source changed */
    size_t program_count;
};

/* Fails if an edit is wrong for a chosen call, or is for none of them. Close it either way. */
bool revision_open(struct revision *revision, const struct revision_wishes *wishes, struct fleet *fleet,
                   const struct choice *choice, struct typing *typing, struct failure *why);
void revision_close(struct revision *revision);

/* The user's files that are built, for the caller to free; null if there are none. */
char *revision_list_files(const struct revision *revision);

/* Makes `edited` a changed copy of types->call, to call_free either way. Memory that the kernel can only
 * read is expected to stay as it was edited. What does not apply to this call is added to `*note`. */
bool revision_apply(const struct revision *revision, struct lazy_types *types, struct call *edited,
                    char **note, struct failure *why);

#endif
