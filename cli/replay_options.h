/* The options that `replay` and `diff` share. */
#ifndef CLI_REPLAY_OPTIONS_H
#define CLI_REPLAY_OPTIONS_H

#include "analysis/tally.h"
#include "cli/command.h"
#include "replay/groups.h"

struct replay_wishes {
    char **devices;
    size_t device_count;
    uint64_t timeout, budget;
    struct tolerance tolerance;
    uint64_t shard, shards; /* the first from 0 */
    const char *junit;
    bool all, force, oclgrind, debug, guard;
    struct group *groups;
    size_t group_count;
};

extern const struct argp_option REPLAY_OPTIONS[], DIFF_OPTIONS[];

/* For a syntax whose context is a zeroed replay_wishes. */
bool replay_take_option(void *context, int key, char *value, struct failure *why);
void replay_wishes_free(struct replay_wishes *wishes);

#endif
