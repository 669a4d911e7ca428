#include "interpose/fingerprint.h"

#include "format/array.h"
#include "format/block.h"

#include <pthread.h>
#include <sys/random.h>

static const char fingerprint_source[] = {
#embed "fingerprint.cl" suffix(, 0)
};

enum { SHIFTS = 4, GRAIN_WORDS = PRINT_GRAIN / sizeof(uint32_t), LARGEST_GROUP = 256 };

struct fingerprinter {
    cl_context context;
    cl_command_queue queue;
    cl_kernel kernel;
    size_t group;
    cl_mem key, prints;
    size_t capacity; /* of `prints` */
};

static uint32_t key[(CHUNK_SIZE + (SHIFTS - 1) * PRINT_GRAIN) / sizeof(uint32_t)];
static bool has_key;

static void draw_key(void)
{
    size_t done = 0;
    for (ssize_t got = 0; done < sizeof key && (got >= 0 || errno == EINTR); done += got > 0 ? got : 0)
        got = getrandom((char *)key + done, sizeof key - done, 0);
    has_key = done == sizeof key;
}

struct print *fingerprinter_take(struct fingerprinter *fingerprinter, cl_mem buffer, uint64_t offset,
                                 uint64_t size)
{
    size_t count = chunk_count(size), items = count * fingerprinter->group;
    cl_ulong first = offset / PRINT_GRAIN, grains = size / PRINT_GRAIN;
    if (count > fingerprinter->capacity) {
        if (fingerprinter->prints)
            next.clReleaseMemObject(fingerprinter->prints);
        fingerprinter->prints =
            next.clCreateBuffer(fingerprinter->context, 0, count * sizeof(struct print), nullptr, nullptr);
        fingerprinter->capacity = fingerprinter->prints ? count : 0;
    }
    cl_kernel kernel = fingerprinter->kernel;
    struct print *prints =
        offset % PRINT_GRAIN || !fingerprinter->prints ? nullptr : malloc(count * sizeof *prints);
    bool taken = prints && !next.clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer) &&
                 !next.clSetKernelArg(kernel, 1, sizeof first, &first) &&
                 !next.clSetKernelArg(kernel, 2, sizeof grains, &grains) &&
                 !next.clSetKernelArg(kernel, 4, sizeof(cl_mem), &fingerprinter->prints) &&
                 !next.clEnqueueNDRangeKernel(fingerprinter->queue, kernel, 1, nullptr, &items,
                                              &fingerprinter->group, 0, nullptr, nullptr) &&
                 !next.clEnqueueReadBuffer(fingerprinter->queue, fingerprinter->prints, CL_TRUE, 0,
                                           count * sizeof *prints, prints, 0, nullptr, nullptr);
    /* Some drivers keep an argument alive. */
    next.clSetKernelArg(kernel, 0, sizeof(cl_mem), &fingerprinter->key);
    if (taken)
        return prints;
    free(prints);
    return nullptr;
}

static struct print print_on_host(const uint32_t *words, size_t count)
{
    struct print print = {};
    for (size_t shift = 0; shift < SHIFTS; shift++)
        for (size_t i = 0; i < count; i += 2)
            print.sums[shift] += (uint64_t)(words[i] + key[i + shift * GRAIN_WORDS]) *
                                 (words[i + 1] + key[i + 1 + shift * GRAIN_WORDS]);
    return print;
}

/* Two whole chunks and a short one, from an offset. */
static bool passes_test(struct fingerprinter *fingerprinter)
{
    const size_t size = 2 * CHUNK_SIZE + 77 * PRINT_GRAIN, skipped = 3 * GRAIN_WORDS,
                 count = skipped + size / sizeof(uint32_t);
    uint32_t *words = malloc(count * sizeof *words);
    for (size_t i = 0; words && i < count; i++)
        words[i] = key[i * 7 % COUNT(key)] + (uint32_t)i;
    cl_mem buffer = words ? next.clCreateBuffer(fingerprinter->context, CL_MEM_COPY_HOST_PTR,
                                                count * sizeof *words, words, nullptr)
                          : nullptr;
    struct print *prints =
        buffer ? fingerprinter_take(fingerprinter, buffer, skipped * sizeof *words, size) : nullptr;
    bool passed = prints != nullptr;
    for (size_t i = 0; passed && i < chunk_count(size); i++) {
        struct print expected = print_on_host(words + skipped + i * CHUNK_SIZE / sizeof *words,
                                              chunk_length(size, i) / sizeof *words);
        passed = !memcmp(&expected, &prints[i], sizeof expected);
    }
    if (buffer)
        next.clReleaseMemObject(buffer);
    free(prints);
    free(words);
    return passed;
}

static bool build_kernel(struct fingerprinter *fingerprinter, cl_device_id device)
{
    const char *source = fingerprint_source;
    cl_program program = next.clCreateProgramWithSource(fingerprinter->context, 1, &source, nullptr, nullptr);
    if (program && !next.clBuildProgram(program, 1, &device, "", nullptr, nullptr))
        fingerprinter->kernel = next.clCreateKernel(program, "fingerprint", nullptr);
    if (program)
        next.clReleaseProgram(program);
    size_t most = 0;
    if (!fingerprinter->kernel ||
        next.clGetKernelWorkGroupInfo(fingerprinter->kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof most,
                                      &most, nullptr))
        return false;
    for (fingerprinter->group = LARGEST_GROUP; fingerprinter->group > most && fingerprinter->group > 1;)
        fingerprinter->group /= 2;
    fingerprinter->key = next.clCreateBuffer(fingerprinter->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                             sizeof key, key, nullptr);
    return fingerprinter->key &&
           !next.clSetKernelArg(fingerprinter->kernel, 3, sizeof(cl_mem), &fingerprinter->key) &&
           !next.clSetKernelArg(fingerprinter->kernel, 5, fingerprinter->group * sizeof(struct print),
                                nullptr);
}

struct fingerprinter *fingerprinter_create(cl_context context, cl_device_id device, cl_command_queue queue)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, draw_key);
    struct fingerprinter *fingerprinter = has_key ? calloc(1, sizeof *fingerprinter) : nullptr;
    if (!fingerprinter)
        return nullptr;
    fingerprinter->context = context;
    fingerprinter->queue = queue;
    if (build_kernel(fingerprinter, device) && passes_test(fingerprinter))
        return fingerprinter;
    fingerprinter_destroy(fingerprinter);
    return nullptr;
}

void fingerprinter_destroy(struct fingerprinter *fingerprinter)
{
    if (!fingerprinter)
        return;
    if (fingerprinter->kernel)
        next.clReleaseKernel(fingerprinter->kernel);
    if (fingerprinter->key)
        next.clReleaseMemObject(fingerprinter->key);
    if (fingerprinter->prints)
        next.clReleaseMemObject(fingerprinter->prints);
    free(fingerprinter);
}
