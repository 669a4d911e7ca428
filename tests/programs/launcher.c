/* Launches the kernels of a source file as its command line says, so that a test needs no program of its own.
 *
 * Usage: launcher SOURCE OPTIONS [LAUNCH [-- LAUNCH]...], where a LAUNCH is KERNEL GLOBAL LOCAL ARGUMENT...
 * Sizes are like 64x4, or "-" for none. An argument is one of these; the same word is the same memory:
 *   value:FILE   buffer:FILE   constant:FILE   blank:BYTES:NAME   local:BYTES   image:ORDER:TYPE:W:H:FILE
 *   image:ORDER:TYPE:W:H:buffer:FILE, an image on that buffer, whose rows fill it */
#include "harness.h"

#include <err.h>
#include <search.h>
#include <sys/stat.h>

static void *read_file(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    struct stat status;
    if (!file || stat(path, &status))
        err(3, "%s", path);
    char *bytes = calloc((*size = status.st_size) + 1, 1);
    check(fread(bytes, 1, *size, file) != *size, path, __LINE__);
    fclose(file);
    return bytes;
}

static cl_mem make_memory(const char *word, cl_mem base)
{
    cl_image_format format;
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D};
    size_t size = 0;
    cl_int status = CL_SUCCESS;
    if (sscanf(word, "blank:%zu", &size) == 1)
        return buffer(0, size, nullptr);
    void *bytes = read_file(strrchr(word, ':') + 1, &size);
    bool is_image = sscanf(word, "image:%u:%u:%zu:%zu", &format.image_channel_order,
                           &format.image_channel_data_type, &shape.image_width, &shape.image_height) == 4;
    if (is_image && base) {
        shape.buffer = base;
        shape.image_row_pitch = size / shape.image_height;
    }
    cl_mem made = is_image
                      ? clCreateImage(context, base ? 0 : CL_MEM_COPY_HOST_PTR, &format, &shape,
                                      base ? nullptr : bytes, &status)
                      : buffer(CL_MEM_COPY_HOST_PTR | (*word == 'c' ? CL_MEM_READ_ONLY : 0), size, bytes);
    CHECK(status);
    free(bytes);
    return made;
}

static cl_mem memory_of(char *word, cl_mem base)
{
    ENTRY *memory = hsearch((ENTRY){word, nullptr}, ENTER);
    return memory->data = memory->data ? memory->data : make_memory(word, base);
}

static void set_argument(cl_kernel kernel, cl_uint index, char *word)
{
    size_t size = 0;
    if (sscanf(word, "local:%zu", &size) == 1) {
        CHECK(clSetKernelArg(kernel, index, size, nullptr));
    } else if (!strncmp(word, "value:", strlen("value:"))) {
        void *bytes = read_file(word + strlen("value:"), &size);
        CHECK(clSetKernelArg(kernel, index, size, bytes));
        free(bytes);
    } else {
        char *base = strstr(word, ":buffer:");
        cl_mem memory = memory_of(word, base ? memory_of(base + 1, nullptr) : nullptr);
        ARG(kernel, index, memory);
    }
}

static int read_sizes(const char *text, size_t *sizes)
{
    return *text == '-' ? 0 : sscanf(text, "%zux%zux%zu", sizes, sizes + 1, sizes + 2);
}

int main(int count, char **words)
{
    size_t size = 0, global[3], local[3];
    check(count < 3 || !hcreate(2 * (size_t)count), "reading the command line", __LINE__);
    open_device();
    char *source = read_file(words[1], &size);
    cl_program program = build(source, words[2]);
    free(source);
    for (int at = 3; at + 2 < count; at++) {
        cl_kernel kernel = kernel_of(program, words[at++]);
        int dimensions = read_sizes(words[at++], global), grouped = read_sizes(words[at++], local);
        for (cl_uint index = 0; at < count && strcmp(words[at], "--") != 0; index++)
            set_argument(kernel, index, words[at++]);
        CHECK(clEnqueueNDRangeKernel(queue, kernel, dimensions, nullptr, global, grouped ? local : nullptr, 0,
                                     nullptr, nullptr));
        CHECK(clFinish(queue));
    }
    return 0;
}
