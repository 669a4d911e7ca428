/* SVM and Intel's USM. */
#include "cases.h"

#include <CL/cl_ext.h>

#define USM(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(platform, #name))

static enum { COARSE, FINE, ON_HOST, ON_DEVICE, SHARED } kind;

static void put(void *to, const void *from, size_t size)
{
    CHECK(kind <= FINE ? clEnqueueSVMMemcpy(queue, CL_TRUE, to, from, size, 0, nullptr, nullptr)
                       : USM(clEnqueueMemcpyINTEL)(queue, CL_TRUE, to, from, size, 0, nullptr, nullptr));
}

static void *allocate(const void *contents, size_t size)
{
    need(kind <= FINE
             ? device_number(CL_DEVICE_SVM_CAPABILITIES) &
                   (kind == FINE ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : CL_DEVICE_SVM_COARSE_GRAIN_BUFFER)
             : device_says(CL_DEVICE_EXTENSIONS, "cl_intel_unified_shared_memory"));
    void *made = kind == ON_HOST     ? USM(clHostMemAllocINTEL)(context, nullptr, size, 0, nullptr)
                 : kind == ON_DEVICE ? USM(clDeviceMemAllocINTEL)(context, device, nullptr, size, 0, nullptr)
                 : kind == SHARED
                     ? USM(clSharedMemAllocINTEL)(context, device, nullptr, size, 0, nullptr)
                     : clSVMAlloc(context, kind == FINE ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0, size, 0);
    need(made);
    put(made, contents, size);
    return made;
}

static void point(cl_kernel kernel, cl_uint index, const void *pointer)
{
    CHECK(kind <= FINE ? clSetKernelArgSVMPointer(kernel, index, pointer)
                       : USM(clSetKernelArgMemPointerINTEL)(kernel, index, pointer));
}

static void require_contents(const void *pointer, const cl_uint *model)
{
    cl_uint actual[N];
    put(actual, pointer, BYTES);
    REQUIRE(!memcmp(actual, model, BYTES));
}

/* The second argument starts in the middle of its allocation, at no aligned place. */
static void as_arguments(void)
{
    cl_uint a[N], b[N + 3], k = 5;
    cl_uint *shared_a = allocate(randomize(a, sizeof a), sizeof a);
    cl_uint *shared_b = allocate(randomize(b, sizeof b), sizeof b);
    cl_kernel kernel = new_blend();
    point(kernel, 0, shared_a), point(kernel, 1, shared_b + 3), ARG(kernel, 2, k);
    for (int round = 0; round < 2; round++) {
        expect_blend(a, b + 3, k);
        start(kernel, nullptr);
        CHECK(clFinish(queue));
        a[9] = next_random();
        if (kind == COARSE || kind == ON_DEVICE)
            put(shared_a, a, sizeof a);
        else
            shared_a[9] = a[9];
    }
    require_contents(shared_b + 3, b + 3);
}

struct node {
    struct node *next;
    cl_uint *end, *cursor;
};

static const char *const WALK =
    "struct node { global struct node *next; global uint *end, *cursor; };\n"
    "kernel void walk(global struct node *node) {\n"
    "    for (; node; node = node->next) { node->end[-1] += 1; node->cursor = node->end - 2; }\n"
    "}\n";

/* The kernel follows pointers two deep, reaches its data only from just past the end, and stores pointers. */
static void stored(void)
{
    cl_uint model[2][N], *data[2];
    struct node *head = nullptr;
    void *all[4];
    for (int i = 0; i < 2; i++) {
        all[i] = data[i] = allocate(randomize(model[i], BYTES), BYTES);
        all[2 + i] = head = allocate(&(struct node){head, data[i] + N, nullptr}, sizeof *head);
        model[i][N - 1] += 2;
    }
    cl_kernel kernel = kernel_of(build(WALK, ""), "walk");
    point(kernel, 0, head);
    const cl_bool yes = CL_TRUE;
    if (kind <= FINE)
        CHECK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof all, all));
    else
        CHECK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL + kind - ON_HOST,
                                  sizeof yes, &yes));
    for (int round = 0; round < 2; round++) {
        expect("complete match");
        launch(kernel, 1);
    }
    require_contents(data[0], model[0]);
}

static void both(void)
{
    as_arguments();
    stored();
}

#define KIND(name, value)  \
    static void name(void) \
    {                      \
        kind = value;      \
        both();            \
    }
KIND(svm_coarse, COARSE)
KIND(svm_fine, FINE)
KIND(usm_host, ON_HOST)
KIND(usm_device, ON_DEVICE)
KIND(usm_shared, SHARED)

static void svm_freed_by_the_queue(void)
{
    struct array b = new_array();
    cl_uint a[N], k = 2;
    void *shared = allocate(randomize(a, BYTES), BYTES);
    cl_kernel kernel = new_blend();
    point(kernel, 0, shared), ARG(kernel, 1, b.memory), ARG(kernel, 2, k);
    expect_blend(a, b.model, k);
    start(kernel, nullptr);
    CHECK(clEnqueueSVMFree(queue, 1, &shared, nullptr, nullptr, 0, nullptr, nullptr));
    require_model(b);
}

static void system_svm(void)
{
    static cl_uint a[N];
    need(device_number(CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM);
    cl_kernel kernel = new_blend();
    set_blend(kernel, new_array(), new_array(), 1);
    point(kernel, 0, a);
    expect("partial error system SVM");
    start(kernel, nullptr);
}

MAIN(CASE(as_arguments), CASE(svm_coarse), CASE(svm_fine), CASE(usm_host), CASE(usm_device), CASE(usm_shared),
     CASE(svm_freed_by_the_queue), CASE(system_svm))
