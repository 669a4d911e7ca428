/* Launches whose results a test can compute: call n adds n to every word, by `odd` and `even` in turn.
 * Usage: counter STEP...; each step is one of
 *   N        launch N times            words=N   use a new buffer of N words (first 256)
 *   noise    also scramble the words   wait      print "waiting", and read a line
 *   tell     print the last call's number once it has ended
 *   churn=N  N rounds of creating, launching and releasing      threads=N  N threads launch at once
 *   fork     the child runs the remaining steps, and then the parent
 *   close    close descriptors 3 to 255, and open a file      close-all  close all from 3
 *   limit=N  lower the limit on the size of files to N bytes
 *   atexit   launch once more from an exit handler
 *   exec     start again with the remaining steps     _exit, abort, kill, exit=N     end that way */
#include "harness.h"

#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const SOURCE =
    "void add(global uint *w, uint n, uint noise) {\n"
    "    size_t i = get_global_id(0);\n"
    "    uint v = (w[i] + n + i) * 0x7feb352du;\n"
    "    w[i] = noise ? v ^ v >> 15 : w[i] + n;\n"
    "}\n"
    "kernel void odd(global uint *w, uint n, uint noise) { add(w, n, noise); }\n"
    "kernel void even(global uint *w, uint n, uint noise) { add(w, n, noise); }\n";

static cl_program program;
static cl_mem words;
static size_t word_count = 256;
static cl_uint calls, noise;

static cl_mem zeroed(void)
{
    cl_uint *zeros = calloc(word_count, sizeof *zeros);
    cl_mem made = buffer(CL_MEM_COPY_HOST_PTR, word_count * sizeof *zeros, zeros);
    free(zeros);
    return made;
}

static void launch_on(cl_command_queue on, cl_mem target, cl_uint number)
{
    cl_event event = nullptr;
    cl_kernel kernel = kernel_of(program, number % 2 ? "odd" : "even");
    ARG(kernel, 0, target), ARG(kernel, 1, number), ARG(kernel, 2, noise);
    CHECK(clEnqueueNDRangeKernel(on, kernel, 1, nullptr, &word_count, nullptr, 0, nullptr, &event));
    CHECK(clReleaseEvent(event));
    CHECK(clReleaseKernel(kernel));
}

static void set_up(void)
{
    if (!program) {
        open_device();
        program = build(SOURCE, "");
    }
    if (!words)
        words = zeroed();
}

static void launch_times(long count)
{
    enum { IN_FLIGHT = 256 };
    set_up();
    for (long i = 1; i <= count; i++) {
        launch_on(queue, words, ++calls);
        if (i % IN_FLIGHT == 0 || i == count)
            CHECK(clFinish(queue));
    }
}

static void launch_once(void)
{
    launch_times(1);
}

static void churn(long rounds)
{
    set_up();
    for (long round = 0; round < rounds; round++) {
        cl_mem own = zeroed();
        launch_on(queue, own, 1);
        CHECK(clReleaseMemObject(own));
        CHECK(clFinish(queue));
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("peak %ld\n", usage.ru_maxrss);
}

static void *launch_on_own_queue(void *unused)
{
    cl_command_queue own = clCreateCommandQueue(context, device, 0, nullptr);
    cl_mem target = zeroed();
    for (cl_uint number = 1, zero = 0; number <= 50; number++) {
        launch_on(own, target, number);
        CHECK(clEnqueueFillBuffer(own, target, &zero, sizeof zero, 0, sizeof zero, 0, nullptr, nullptr));
    }
    CHECK(clFinish(own));
    CHECK(clReleaseMemObject(target));
    CHECK(clReleaseCommandQueue(own));
    return unused;
}

static void run_threads(long count)
{
    pthread_t threads[64];
    set_up();
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], nullptr, launch_on_own_queue, nullptr);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], nullptr);
}

static void run_step(char **step, char *self)
{
    const char *equals = strchr(*step, '=');
    long number = atol(equals ? equals + 1 : *step);
    if (!equals && number) {
        launch_times(number);
    } else if (!strncmp(*step, "words=", 6)) {
        word_count = number;
        words = nullptr;
    } else if (!strncmp(*step, "churn=", 6)) {
        churn(number);
    } else if (!strncmp(*step, "threads=", 8)) {
        run_threads(number);
    } else if (!strncmp(*step, "limit=", 6)) {
        signal(SIGXFSZ, SIG_DFL); /* LLVM has taken it */
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){number, number});
    } else if (!strncmp(*step, "exit=", 5)) {
        exit((int)number);
    } else if (!strcmp(*step, "noise")) {
        noise = 1;
    } else if (!strcmp(*step, "tell")) {
        printf("%u\n", calls);
    } else if (!strcmp(*step, "wait")) {
        puts("waiting");
        getchar();
    } else if (!strcmp(*step, "fork")) {
        if (fork())
            wait(nullptr);
    } else if (!strcmp(*step, "close")) {
        for (int descriptor = 3; descriptor < 256; descriptor++)
            close(descriptor);
        fopen("own.txt", "w");
    } else if (!strcmp(*step, "close-all")) {
        closefrom(3);
    } else if (!strcmp(*step, "atexit")) {
        atexit(launch_once);
    } else if (!strcmp(*step, "exec")) {
        *step = self;
        execv(self, step);
    } else if (!strcmp(*step, "_exit")) {
        _exit(0);
    } else if (!strcmp(*step, "abort")) {
        abort();
    } else {
        raise(SIGKILL);
    }
}

int main(int argc, char **argv)
{
    setvbuf(stdout, nullptr, _IONBF, 0);
    for (int i = 1; i < argc; i++)
        run_step(argv + i, *argv);
    cl_uint first = 0;
    if (words) {
        read_back(words, sizeof first, &first);
        printf("%u\n", first);
    }
    return 0;
}
