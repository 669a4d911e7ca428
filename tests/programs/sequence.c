/* A random valid sequence of OpenCL calls, with a model of the memory that each launch must see and leave.
 * Usage: sequence SEED STEPS FILE. For each launch the file gets its two arguments before, and then after,
 * each as a 64-bit size and that many bytes. */
#include "harness.h"

enum {
    BUFFERS = 5,
    QUEUES = 3,
    GRAIN = 256 /* words, so that any device accepts a sub-buffer */,
    MOST_KEPT = 4096
};

static const char *const SOURCE =
    "kernel void blend(global const uint *from, global uint *to, uint k, uint first) {\n"
    "    size_t i = first + get_global_id(0);\n"
    "    to[i] = to[i] * k + from[get_global_id(0)];\n"
    "}\n";

static struct model {
    cl_mem handle;
    cl_uint *words;
    size_t count;
} buffers[BUFFERS];

static cl_command_queue queues[QUEUES], last_queue;
static cl_event last, gate; /* each command follows the last; a gate holds them all back until it opens */
static void *kept[MOST_KEPT];
static size_t kept_count;
static uint64_t state;
static cl_kernel kernel;
static FILE *expected;

static uint32_t draw(uint32_t below)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 33) % below;
}

/* Host memory that a command may use until the program ends. */
static cl_uint *random_words(size_t count)
{
    cl_uint *words = kept[kept_count++ % MOST_KEPT] =
        aligned_alloc(4096, (count * sizeof *words + 4095) / 4096 * 4096);
    uint32_t variety = draw(2) ? 3 : UINT32_MAX;
    for (size_t i = 0; i < count; i++)
        words[i] = draw(variety);
    return words;
}

struct turn {
    cl_command_queue queue;
    cl_uint count;
    cl_event *waits, event;
};

/* The first queue is in order, so there a command may follow the last without saying so. */
static struct turn begin(void)
{
    cl_command_queue own = draw(2) && last_queue ? last_queue : queues[draw(QUEUES)];
    int implied = own == queues[0] && own == last_queue && draw(2);
    return (struct turn){own, last && !implied, last && !implied ? &last : nullptr, nullptr};
}

static void end(struct turn *turn)
{
    CHECK(clFlush(turn->queue));
    if (last)
        CHECK(clReleaseEvent(last));
    last = turn->event;
    last_queue = turn->queue;
}

static void open_gate(void)
{
    if (gate) {
        CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
        CHECK(clReleaseEvent(gate));
    }
    gate = nullptr;
}

static void close_gate(void)
{
    open_gate();
    struct turn turn = begin();
    cl_event waits[] = {gate = clCreateUserEvent(context, nullptr), last};
    CHECK(clEnqueueMarkerWithWaitList(turn.queue, last ? 2 : 1, waits, &turn.event));
    end(&turn);
}

static void replace(struct model *buffer_model)
{
    static const cl_mem_flags kinds[] = {CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR,
                                         CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR};
    size_t count = GRAIN * (draw(4)   ? 2 + draw(6)
                            : draw(4) ? 100 + draw(200)
                                      : 2100 + draw(100)) +
                   draw(2) * draw(GRAIN);
    cl_uint *words = random_words(count);
    if (buffer_model->handle)
        CHECK(clReleaseMemObject(buffer_model->handle));
    free(buffer_model->words);
    *buffer_model = (struct model){buffer(kinds[draw(COUNT(kinds))], count * sizeof *words, words),
                                   malloc(count * sizeof *words), count};
    memcpy(buffer_model->words, words, count * sizeof *words);
}

static void transfer(struct model *to, const struct model *from)
{
    size_t count = 1 + draw(GRAIN), first = draw(to->count - count + 1), size = count * sizeof(cl_uint),
           offset = first * sizeof(cl_uint);
    cl_uint *words = random_words(count), way = draw(3);
    struct turn turn = begin();
    if (way == 0) {
        CHECK(clEnqueueFillBuffer(turn.queue, to->handle, words, sizeof *words, offset, size, turn.count,
                                  turn.waits, &turn.event));
        for (size_t i = 1; i < count; i++)
            words[i] = *words;
    } else if (way == 1 && from != to) {
        CHECK(clEnqueueCopyBuffer(turn.queue, from->handle, to->handle, 0, offset, size, turn.count,
                                  turn.waits, &turn.event));
        words = from->words;
    } else {
        CHECK(clEnqueueWriteBuffer(turn.queue, to->handle, !gate && draw(2), offset, size, words, turn.count,
                                   turn.waits, &turn.event));
    }
    memcpy(to->words + first, words, size);
    end(&turn);
}

static void change_through_a_mapping(struct model *to)
{
    open_gate();
    cl_int status = CL_SUCCESS;
    struct turn turn = begin();
    cl_uint *view = clEnqueueMapBuffer(turn.queue, to->handle, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                       to->count * sizeof *view, turn.count, turn.waits, nullptr, &status);
    CHECK(status);
    check(memcmp(view, to->words, to->count * sizeof *view) != 0, "the model and the device agree", __LINE__);
    size_t place = draw(to->count);
    view[place] = to->words[place] = draw(UINT32_MAX);
    CHECK(clEnqueueUnmapMemObject(turn.queue, to->handle, view, 0, nullptr, &turn.event));
    end(&turn);
}

/* The whole buffer, or a sub-buffer, which the caller releases. */
static struct model part_of(const struct model *whole, int may_be_part)
{
    if (!may_be_part || draw(3)) {
        CHECK(clRetainMemObject(whole->handle));
        return *whole;
    }
    size_t first = GRAIN * draw(whole->count / GRAIN - 1),
           count = GRAIN + draw(whole->count - first - GRAIN + 1);
    cl_buffer_region region = {first * sizeof(cl_uint), count * sizeof(cl_uint)};
    return (struct model){clCreateSubBuffer(whole->handle, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr),
                          whole->words + first, count};
}

static void expect(const struct model *parts)
{
    for (int i = 0; i < 2; i++) {
        uint64_t size = parts[i].count * sizeof(cl_uint);
        fwrite(&size, sizeof size, 1, expected);
        fwrite(parts[i].words, 1, size, expected);
    }
}

static void mix(struct model *to, struct model *from)
{
    struct model parts[] = {part_of(from, from != to), part_of(to, from != to)};
    size_t items = GRAIN, group = 64;
    cl_uint k = draw(5), first = from == to ? 0 : draw(parts[1].count - items + 1);
    ARG(kernel, 0, parts[0].handle), ARG(kernel, 1, parts[1].handle), ARG(kernel, 2, k),
        ARG(kernel, 3, first);
    struct turn turn = begin();
    CHECK(clEnqueueNDRangeKernel(turn.queue, kernel, 1, nullptr, &items, &group, turn.count, turn.waits,
                                 &turn.event));
    end(&turn);
    expect(parts);
    for (size_t i = 0; i < items; i++)
        parts[1].words[first + i] = parts[1].words[first + i] * k + parts[0].words[i];
    expect(parts);
    CHECK(clReleaseMemObject(parts[0].handle));
    CHECK(clReleaseMemObject(parts[1].handle));
}

int main(int argc, char **argv)
{
    if (argc != 4 || !(expected = fopen(argv[3], "w")))
        return 2;
    state = strtoull(argv[1], nullptr, 10);
    open_device();
    queues[0] = queue;
    queues[1] = clCreateCommandQueue(context, device, 0, nullptr);
    queues[2] = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, nullptr);
    queues[2] = queues[2] ? queues[2] : queues[1];
    kernel = kernel_of(build(SOURCE, ""), "blend");
    for (size_t i = 0; i < BUFFERS; i++)
        replace(&buffers[i]);
    for (long steps = atol(argv[2]); steps > 0; steps--) {
        struct model *to = &buffers[draw(BUFFERS)], *from = &buffers[draw(BUFFERS)];
        uint32_t choice = draw(20);
        if (choice < 11)
            mix(to, from);
        else if (choice < 16)
            transfer(to, from);
        else if (choice == 16)
            change_through_a_mapping(to);
        else if (choice == 17)
            replace(to);
        else
            (choice == 18 ? close_gate : open_gate)();
    }
    for (size_t i = 0; i < BUFFERS; i++)
        change_through_a_mapping(&buffers[i]);
    CHECK(clWaitForEvents(1, &last));
    return fclose(expected);
}
