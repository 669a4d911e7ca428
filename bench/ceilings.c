/* Prints what this machine allows at best for each step of recording, with no recorder in the way.
 * TEST_PLATFORM picks the device. It writes 1.3 GB to a temporary file. */
#include "tests/programs/harness.h"

#include "base/clock.h"
#include "format/pool.h"
#include "format/vector.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

enum { SIZE = 64 << 20, PIECE = 128 << 10, FILE_SIZES = 20, LAUNCHES = 2000, ROUNDS = 5 };

static char *memory;
static cl_mem on_device;
static cl_kernel touch;
static FILE *file;

static void hash_piece(void *, size_t index)
{
    hash_bytes(memory + index * PIECE, PIECE);
}

static void hash_on_all_cores(void)
{
    pool_run(SIZE / PIECE, hash_piece, nullptr);
}

static void write_file(void)
{
    posix_fallocate(fileno(file), 0, (off_t)FILE_SIZES * SIZE);
    for (size_t done = 0; done < (size_t)FILE_SIZES * SIZE; done += MIB)
        check(write(fileno(file), memory, MIB) != MIB, "writing", __LINE__);
}

static void read_device(void)
{
    read_back(on_device, SIZE, memory);
}

static void launch_and_read(void)
{
    for (size_t i = 0; i < LAUNCHES; i++) {
        launch(touch, 1024);
        read_back(on_device, 4096, memory);
    }
}

static double best_seconds(void (*step)(void))
{
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        check(!(file = tmpfile()), "making a file", __LINE__);
        uint64_t start = clock_now();
        step();
        best = fmin(best, (double)(clock_now() - start) / SECOND);
        fclose(file);
    }
    return best;
}

int main(void)
{
    open_device();
    on_device = buffer(0, SIZE, nullptr);
    touch = kernel_of(build("kernel void touch(global uint *a) { a[get_global_id(0)]++; }", ""), "touch");
    ARG(touch, 0, on_device);
    launch(touch, SIZE / sizeof(cl_uint));
    cl_int status = CL_SUCCESS;
    memory = clEnqueueMapBuffer(queue, buffer(CL_MEM_ALLOC_HOST_PTR, SIZE, nullptr), CL_TRUE,
                                CL_MAP_READ | CL_MAP_WRITE, 0, SIZE, 0, nullptr, nullptr, &status);
    CHECK(status);
    printf("Reading the device into pinned memory: %.1f GB/s\n", SIZE / best_seconds(read_device) / 1e9);
    printf("Hashing memory on all cores: %.1f GB/s\n", SIZE / best_seconds(hash_on_all_cores) / 1e9);
    printf("Writing a file: %.1f GB/s\n", (double)FILE_SIZES * SIZE / best_seconds(write_file) / 1e9);
    printf("A small launch, and waiting for its result: %.1f us\n",
           best_seconds(launch_and_read) / LAUNCHES * 1e6);
    return 0;
}
