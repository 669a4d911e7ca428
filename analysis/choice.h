/* The calls and builds of a capture that a selection names. */
#ifndef ANALYSIS_CHOICE_H
#define ANALYSIS_CHOICE_H

#include "base/selection.h"
#include "format/call.h"

struct choice {
    struct reader *reader;
    struct selection selection; /* empty for all calls */
};

/* `text` may be null for all calls. Fails if any part of it names nothing in the capture. */
bool choice_open(struct choice *choice, struct reader *reader, const char *text, struct failure *why);
void choice_close(struct choice *choice);

/* The next chosen call or build after `after`, or 0. A damaged call counts as chosen by any name. */
uint64_t choice_next_call(const struct choice *choice, uint64_t after);
uint64_t choice_next_build(const struct choice *choice, uint64_t after);

uint64_t choice_count_calls(const struct choice *choice);

/* Whether a name or glob in the selection fits the kernel of a call, in any capture. */
bool choice_names_kernel(const struct selection *selection, struct reader *reader, uint64_t number);

/* Loads the one chosen call; fails if `text`, from which the choice was made, names several. */
bool choice_load_one(struct call *call, const struct choice *choice, const char *text, struct failure *why);

#endif
