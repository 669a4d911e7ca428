#include "replay/worker/programs.h"

#include "format/table.h"
#include "replay/worker/compile.h"

enum { MOST_PROGRAMS = 256 };

struct kernel {
    cl_kernel handle;
    UT_hash_handle hh;
    char name[];
};

/* One that failed is kept too, so that its other calls fail at once. */
struct program {
    struct program_key {
        uint64_t build, edition;
    } key;
    cl_program handle;
    bool keeps_state;
    Work__Reply__Kind failure;
    struct failure why;
    struct kernel *kernels;
    UT_hash_handle hh;
};

/* Least recently used first. */
static struct program *programs;

static void discard(struct program *program)
{
    HASH_DEL(programs, program);
    for (struct kernel *kernel = program->kernels; kernel; kernel = kernel->hh.next)
        if (kernel->handle)
            cl.clReleaseKernel(kernel->handle);
    TABLE_FREE(program->kernels);
    if (program->handle)
        cl.clReleaseProgram(program->handle);
    free(program);
}

/* clcap counts on a program with variables of its own staying as it left it. */
static void make_room(void)
{
    struct program *oldest = HASH_COUNT(programs) >= MOST_PROGRAMS ? programs : nullptr;
    while (oldest && oldest->keeps_state)
        oldest = oldest->hh.next;
    if (oldest)
        discard(oldest);
}

struct program *program_get(struct bench *bench)
{
    const Work__Request *request = bench->request;
    struct program_key key = {request->build, request->edition};
    struct program *program = nullptr;
    HASH_FIND(hh, programs, &key, sizeof key, program);
    if (program && request->rebuild) {
        discard(program);
        program = nullptr;
    }
    if (program) {
        HASH_DEL(programs, program);
    } else {
        make_room();
        bench_enter(bench, WORK__REPLY__KIND__BUILDING);
        program = NEW(struct program);
        program->key = key;
        program->handle = compile_build(bench, request->build);
        program->failure = bench->reply->kind;
        program->why = bench->why;
    }
    HASH_ADD(hh, programs, key, sizeof key, program);
    program->keeps_state |= request->launch && request->launch->globals;
    if (program->handle)
        return program;
    bench_enter(bench, WORK__REPLY__KIND__BUILDING);
    bench->reply->kind = program->failure;
    bench->why = program->why;
    return nullptr;
}

cl_kernel program_kernel(struct bench *bench, struct program *program, const char *name, bool fresh)
{
    struct kernel *kernel = nullptr;
    size_t length = strlen(name);
    HASH_FIND(hh, program->kernels, name, length, kernel);
    if (!kernel) {
        kernel = must(calloc(1, sizeof *kernel + length + 1));
        memcpy(kernel->name, name, length);
        HASH_ADD(hh, program->kernels, name, length, kernel);
    }
    if (kernel->handle && !fresh)
        return kernel->handle;
    if (kernel->handle)
        cl.clReleaseKernel(kernel->handle);
    cl_int status = CL_SUCCESS;
    kernel->handle = cl.clCreateKernel(program->handle, name, &status);
    if (status == CL_INVALID_KERNEL_NAME)
        failure_set(&bench->why, "the program, as built for this device, has no kernel named %s", name);
    else
        succeeded(bench, status, "creating the kernel");
    return status ? kernel->handle = nullptr : kernel->handle;
}
