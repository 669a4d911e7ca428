/* Where the results of `replay` and `diff` go: the terminal, and the files that were asked for. */
#ifndef CLI_REPLAY_OUTPUTS_H
#define CLI_REPLAY_OUTPUTS_H

#include "cli/output.h"
#include "cli/replay_options.h"
#include "replay/session.h"

struct outputs {
    struct report *report; /* null unless all could be opened */
    struct output junit, html;
    struct page *page;
    struct saved {
        struct output file;
        struct saving *saving;
    } *saved; /* one for each seat */
    size_t saved_count;
    const struct trial *trial;
};

/* `session` is null between two captures. Complains if it fails; close them either way. */
bool outputs_open(struct outputs *outputs, const struct replay_wishes *wishes, const struct opened *capture,
                  const struct session *session, bool json, bool name_devices);

struct result_sink outputs_sink(struct outputs *outputs);

/* Returns the command's status. Accepts a zeroed struct. */
enum exit_status outputs_close(struct outputs *outputs);

#endif
