/* Helper processes that exchange protobuf messages with the tool that started them. Not for the library. */
#ifndef BASE_CHILD_H
#define BASE_CHILD_H

#include "format/failure.h"

#include <protobuf-c/protobuf-c.h>
#include <sys/types.h>

/* The child's end of the channel; the descriptors that it is given follow. */
enum { CHILD_CHANNEL = 3, CHILD_MOST_FILES = 8 };

struct channel {
    int descriptor;
    uint8_t *buffer;
    size_t start, end, capacity;
};

bool channel_send(struct channel *channel, const void *message);

enum channel_result { CHANNEL_MESSAGE, CHANNEL_CLOSED, CHANNEL_TIMED_OUT };

/* `deadline` is on clock_now's clock, or 0 for none. The message is the caller's to record_free. */
enum channel_result channel_receive(struct channel *channel, const ProtobufCMessageDescriptor *type,
                                    uint64_t deadline, void *message_out);

struct child_plan {
    char *const *command;
    char *const *variables; /* NAME=VALUE to set, NAME to unset; ends in null */
    const int *files;
    size_t file_count;
    int output, errors; /* for its standard streams; 0 leaves it ours, and the terminal too */
};

struct child {
    pid_t id; /* 0 if it is not running */
    struct channel channel;
};

/* The child dies with this process, and dumps no core. */
bool child_start(struct child *child, const struct child_plan *plan, struct failure *why);

/* Closes the channel, gives the child `grace` nanoseconds to end, kills it, and returns its wait status. */
int child_stop(struct child *child, uint64_t grace);

/* "SIGSEGV (Segmentation fault)" or "status 3", valid until the next call. */
const char *child_fate(int status);

/* An unnamed file in memory, open for appending. */
int memory_file(const char *name);

/* Empties such a file, and returns the last `most` bytes that it held; null if there were none. */
char *memory_file_drain(int descriptor, size_t most);

#endif
