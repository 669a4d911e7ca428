/* The devices of this machine, and how users name them. Drivers are asked only when that is needed, each in a
 * worker of its own, which the first engine on that driver then takes over. */
#ifndef REPLAY_FLEET_H
#define REPLAY_FLEET_H

#include "format/reader.h"
#include "format/writer.h"
#include "replay/worker.h"

struct driver {
    char *library;
    char *variables[2]; /* that its workers need */
    bool asked;
    char *trouble; /* why it offers nothing, or null */
    Work__Hello *offer;
    struct worker *spare;
    struct target *targets;
    size_t target_count;
};

struct target {
    struct driver *driver;
    uint32_t platform, device; /* as its driver counts them */
    size_t platform_number;    /* as selectors count them; known after fleet_ask_all */
    const Cap__Device *description;
};

struct fleet {
    struct reader *reader; /* null if nothing will be replayed */
    int edits;             /* the file of the reader's annex ANNEX_EDITS */
    struct writer *edits_writer;
    uint64_t editions;
    struct driver *drivers;
    size_t driver_count;
    struct target **targets; /* after fleet_ask_all */
    size_t count;
};

/* A reader serves one fleet, and has no annex yet. */
void fleet_open(struct fleet *fleet, struct reader *reader);
void fleet_close(struct fleet *fleet);

/* Fails if there is no device at all. */
bool fleet_ask_all(struct fleet *fleet, struct failure *why);

/* PLATFORM[:DEVICE]. Null unless exactly one device matches. */
struct target *fleet_select(struct fleet *fleet, const char *selector, struct failure *why);

/* The recorded device, or else one of its platform, or else the first. Sets `*same` for the first case. */
struct target *fleet_default(struct fleet *fleet, const Cap__Device *recorded, bool *same,
                             struct failure *why);

/* The shortest plain selector that picks the target, for the caller to free. */
char *fleet_selector(struct fleet *fleet, const struct target *target);

/* "pocl", "nvidia" and so on, or else the platform's name. */
const char *device_nickname(const Cap__Device *device);

/* Oclgrind's device, without asking the other drivers. */
struct target *fleet_oclgrind(struct fleet *fleet, struct failure *why);

#endif
