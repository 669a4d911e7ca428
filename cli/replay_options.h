/* The options that `replay` and `diff` share. */
#ifndef CLI_REPLAY_OPTIONS_H
#define CLI_REPLAY_OPTIONS_H

#include "analysis/tally.h"
#include "cli/command.h"
#include "replay/groups.h"
#include "replay/revision.h"

struct replay_wishes {
    char **devices;
    size_t device_count;
    uint64_t timeout, budget, html_budget;
    struct tolerance tolerance;
    uint64_t shard, shards; /* the first from 0 */
    uint64_t runs;
    const char *junit, *html, *save, *wrapper;
    bool all, force, oclgrind, debug, guard, timed;
    struct revision_wishes edits;
    struct group *groups;
    size_t group_count;
};

enum { KEY_ULP = KEY_OWN, KEY_ABS, KEY_REL, KEY_AFTER_TOLERANCE };

// clang-format off
#define OPTIONS_TOLERANCE                                                                               \
    {nullptr, 0, nullptr, 0, "Comparing (exact, unless a float is within one of these):", 2},                 \
    {"ulp", KEY_ULP, "N", 0, "Floats may be N representable values apart", 0},                          \
    {"abs", KEY_ABS, "X", 0, "Floats may differ by X", 0},                                              \
    {"rel", KEY_REL, "X", 0, "Floats may differ by X times the expected value (1e-5, or 0.1%)", 0},     \
    OPTION_TYPE
// clang-format on

/* Takes one of those options; any other key is left alone. */
bool tolerance_take_option(struct tolerance *tolerance, int key, const char *value, struct failure *why);

extern const struct argp_option REPLAY_OPTIONS[], DIFF_OPTIONS[];

/* For a syntax whose context is a zeroed replay_wishes. */
bool replay_take_option(void *context, int key, char *value, struct failure *why);
void replay_wishes_free(struct replay_wishes *wishes);

#endif
