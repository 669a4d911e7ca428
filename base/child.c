#include "base/child.h"

#include "base/clock.h"
#include "base/must.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_MESSAGE = 256 << 20, FIRST_CAPACITY = 65536 };

bool channel_send(struct channel *channel, const void *message)
{
    uint32_t length = (uint32_t)protobuf_c_message_get_packed_size(message);
    uint8_t *frame = must(malloc(sizeof length + length));
    memcpy(frame, &length, sizeof length);
    protobuf_c_message_pack(message, frame + sizeof length);
    size_t sent = 0;
    while (sent < sizeof length + length) {
        ssize_t more = send(channel->descriptor, frame + sent, sizeof length + length - sent, MSG_NOSIGNAL);
        if (more < 0 && errno != EINTR)
            break;
        sent += more > 0 ? more : 0;
    }
    free(frame);
    return sent == sizeof length + length;
}

static enum channel_result fill(struct channel *channel, size_t needed, uint64_t deadline)
{
    while (channel->end - channel->start < needed) {
        if (channel->start)
            memmove(channel->buffer, channel->buffer + channel->start, channel->end -= channel->start);
        channel->start = 0;
        if (needed > channel->capacity)
            channel->buffer = must(realloc(channel->buffer, channel->capacity = needed + FIRST_CAPACITY));
        uint64_t now = deadline ? clock_now() : 0;
        struct timespec left = clock_timespec(deadline > now ? deadline - now : 0);
        int ready = deadline ? ppoll(&(struct pollfd){channel->descriptor, POLLIN, 0}, 1, &left, nullptr) : 1;
        if (!ready)
            return CHANNEL_TIMED_OUT;
        ssize_t got = ready < 0 ? -1
                                : read(channel->descriptor, channel->buffer + channel->end,
                                       channel->capacity - channel->end);
        if (got == 0 || (got < 0 && errno != EINTR))
            return CHANNEL_CLOSED;
        channel->end += got > 0 ? got : 0;
    }
    return CHANNEL_MESSAGE;
}

enum channel_result channel_receive(struct channel *channel, const ProtobufCMessageDescriptor *type,
                                    uint64_t deadline, void *message_out)
{
    uint32_t length = 0;
    enum channel_result result = fill(channel, sizeof length, deadline);
    if (result)
        return result;
    memcpy(&length, channel->buffer + channel->start, sizeof length);
    if ((result =
             length > LONGEST_MESSAGE ? CHANNEL_CLOSED : fill(channel, sizeof length + length, deadline)))
        return result;
    void *message =
        protobuf_c_message_unpack(type, nullptr, length, channel->buffer + channel->start + sizeof length);
    channel->start += sizeof length + length;
    memcpy(message_out, &message, sizeof message);
    return message ? CHANNEL_MESSAGE : CHANNEL_CLOSED;
}

[[noreturn]]
static void become(const struct child_plan *plan, int channel)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (plan->output) {
        /* Out of the terminal's group, Ctrl-C is ours to handle, and is not taken for the child's crash. */
        setpgid(0, 0);
        int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
        if (nothing >= 0)
            dup2(nothing, STDIN_FILENO);
        dup2(plan->output, STDOUT_FILENO);
    }
    if (plan->errors)
        dup2(plan->errors, STDERR_FILENO);
    int moved[1 + CHILD_MOST_FILES];
    for (size_t i = 0; i <= plan->file_count; i++)
        moved[i] =
            fcntl(i ? plan->files[i - 1] : channel, F_DUPFD_CLOEXEC, CHILD_CHANNEL + (int)COUNT(moved));
    for (size_t i = 0; i <= plan->file_count; i++)
        dup2(moved[i], CHILD_CHANNEL + (int)i);
    for (char *const *variable = plan->variables; variable && *variable; variable++)
        if (strchr(*variable, '='))
            putenv(*variable);
        else
            unsetenv(*variable);
    execvp(*plan->command, plan->command);
    dprintf(STDERR_FILENO, "cannot run %s: %m\n", *plan->command);
    _exit(127);
}

bool child_start(struct child *child, const struct child_plan *plan, struct failure *why)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return FAIL(why, "cannot start a process: %m");
    pid_t id = fork();
    if (id == 0)
        become(plan, ends[1]);
    if (id < 0)
        failure_set(why, "cannot start a process: %m");
    close(ends[1]);
    if (id < 0)
        close(ends[0]);
    else
        *child = (struct child){id, {.descriptor = ends[0]}};
    return id > 0;
}

int child_stop(struct child *child, uint64_t grace)
{
    int status = 0;
    if (!child->id)
        return status;
    close(child->channel.descriptor);
    free(child->channel.buffer);
    pid_t ended = 0;
    for (uint64_t deadline = clock_now() + grace;
         grace && !(ended = waitpid(child->id, &status, WNOHANG)) && clock_now() < deadline;)
        usleep(1000);
    if (!ended) {
        /* Its group holds what the driver started, such as a compiler. */
        kill(getpgid(child->id) == child->id ? -child->id : child->id, SIGKILL);
        while (waitpid(child->id, &status, 0) < 0 && errno == EINTR) {
        }
    }
    *child = (struct child){};
    return status;
}

const char *child_fate(int status)
{
    static char text[96];
    const char *name = WIFSIGNALED(status) ? sigabbrev_np(WTERMSIG(status)) : nullptr;
    if (name)
        snprintf(text, sizeof text, "SIG%s (%s)", name, sigdescr_np(WTERMSIG(status)));
    else
        snprintf(text, sizeof text, WIFSIGNALED(status) ? "signal %d" : "status %d",
                 WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
    return text;
}

int memory_file(const char *name)
{
    int descriptor = memfd_create(name, MFD_CLOEXEC);
    if (descriptor < 0 || fcntl(descriptor, F_SETFL, O_APPEND)) {
        perror("clcap: cannot make a file in memory");
        exit(EXIT_TROUBLE);
    }
    return descriptor;
}

char *memory_file_drain(int descriptor, size_t most)
{
    struct stat status;
    if (fstat(descriptor, &status) || !status.st_size)
        return nullptr;
    size_t size = (size_t)status.st_size < most ? (size_t)status.st_size : most;
    char *text = NEW_ARRAY(char, size);
    (void)!pread(descriptor, text, size, status.st_size - (off_t)size);
    (void)!ftruncate(descriptor, 0);
    return text;
}
