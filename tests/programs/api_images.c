/* Images and samplers. */
#include "cases.h"

static const char *const SOURCE =
    "#define X (int)get_global_id(0)\n"
    "#define Y (int)get_global_id(1)\n"
    "#define Z (int)get_global_id(2)\n"
    "#define OUT out[(Z * get_global_size(1) + Y) * get_global_size(0) + X]\n"
    "kernel void line(read_only image1d_t in, global uint4 *out) { OUT = read_imageui(in, X); }\n"
    "kernel void lines(read_only image1d_array_t in, global uint4 *out)\n"
    "    { OUT = read_imageui(in, (int2)(X, Y)); }\n"
    "kernel void plane(read_only image2d_t in, global uint4 *out) { OUT = read_imageui(in, (int2)(X, Y)); }\n"
    "kernel void planes(read_only image2d_array_t in, global uint4 *out)\n"
    "    { OUT = read_imageui(in, (int4)(X, Y, Z, 0)); }\n"
    "kernel void cube(read_only image3d_t in, global uint4 *out)\n"
    "    { OUT = read_imageui(in, (int4)(X, Y, Z, 0)); }\n"
    "kernel void strip(read_only image1d_buffer_t in, global uint4 *out) { OUT = read_imageui(in, X); }\n"
    "kernel void size(read_only image2d_t in, global uint4 *out) { OUT = get_image_width(in); }\n"
    "kernel void copy(read_only image2d_t in, write_only image2d_t out)\n"
    "    { write_imageui(out, (int2)(X, Y), read_imageui(in, (int2)(X, Y))); }\n"
    "kernel void sample(read_only image2d_t in, global uint4 *out, sampler_t how)\n"
    "    { OUT = as_uint4(read_imagef(in, how, (float2)(X, Y) * 0.37f - 0.9f)); }\n";

enum { WIDTH = 5, HEIGHT = 3, DEPTH = 2, PIXEL = 4, ROW = WIDTH * PIXEL, PLANE = ROW * HEIGHT, PITCH = 64 };
static const cl_image_format RGBA8 = {CL_RGBA, CL_UNSIGNED_INT8};
static const cl_image_desc FLAT = {
    .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = WIDTH, .image_height = HEIGHT};

static cl_kernel image_kernel(const char *name)
{
    static cl_program program;
    need(device_number(CL_DEVICE_IMAGE_SUPPORT));
    return kernel_of(program = program ? program : build(SOURCE, ""), name);
}

static cl_mem image(cl_mem_flags flags, cl_image_format format, cl_image_desc shape, void *host)
{
    cl_int status;
    cl_mem made = clCreateImage(context, flags, &format, &shape, host, &status);
    CHECK(status);
    return made;
}

static void run(cl_kernel kernel, cl_mem in, cl_mem out, size_t rows, size_t slices)
{
    ARG(kernel, 0, in), ARG(kernel, 1, out);
    expect("complete match");
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 3, nullptr, (size_t[]){WIDTH, rows, slices},
                                 (size_t[]){1, 1, 1}, 0, nullptr, nullptr));
}

static cl_mem results(void)
{
    return array_of(0, BYTES).memory;
}

/* The host's rows and slices are padded; the capture's are not. */
static void read_padded(const char *name, cl_image_desc shape, size_t rows, size_t slices, cl_mem_flags flags)
{
    cl_kernel kernel = image_kernel(name);
    uint8_t *padded = randomize(aligned_alloc(4096, 4096), 4096), tight[PLANE * DEPTH];
    shape.image_width = WIDTH;
    shape.image_row_pitch = PITCH;
    if (slices > 1 || shape.image_array_size)
        shape.image_slice_pitch = slices > 1 ? PITCH * (rows + 1) : PITCH;
    for (size_t row = 0; row < rows * slices; row++)
        memcpy(tight + row * ROW, padded + row / rows * shape.image_slice_pitch + row % rows * PITCH, ROW);
    cl_mem out = results();
    cl_uint4 seen[WIDTH * HEIGHT * DEPTH];
    run(kernel, image(CL_MEM_READ_ONLY | flags, RGBA8, shape, padded), out, rows, slices);
    read_back(out, sizeof seen, seen);
    for (size_t i = 0; i < WIDTH * rows * slices; i++)
        REQUIRE(seen[i].s[0] == tight[i * PIXEL]);
    holds(0, "before", tight, ROW * rows * slices);
    holds(0, "after", tight, ROW * rows * slices);
}

static void read_each_type(cl_mem_flags flags)
{
    cl_image_desc cube = {.image_type = CL_MEM_OBJECT_IMAGE3D, .image_height = HEIGHT, .image_depth = DEPTH};
    cl_image_desc planes = {
        .image_type = CL_MEM_OBJECT_IMAGE2D_ARRAY, .image_height = HEIGHT, .image_array_size = DEPTH};
    cl_image_desc lines = {.image_type = CL_MEM_OBJECT_IMAGE1D_ARRAY, .image_array_size = HEIGHT};
    read_padded("line", (cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE1D}, 1, 1, flags);
    read_padded("lines", lines, HEIGHT, 1, flags);
    read_padded("plane", FLAT, HEIGHT, 1, flags);
    read_padded("planes", planes, HEIGHT, DEPTH, flags);
    read_padded("cube", cube, HEIGHT, DEPTH, flags);
}

static void types_copied(void)
{
    read_each_type(CL_MEM_COPY_HOST_PTR);
}

static void types_in_host_memory(void)
{
    read_each_type(CL_MEM_USE_HOST_PTR);
}

static void types_hidden_from_the_host(void)
{
    read_each_type(CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_NO_ACCESS);
}

static void every_format(void)
{
    cl_kernel kernel = image_kernel("size");
    cl_image_format formats[512];
    cl_uint count = 0;
    CHECK(clGetSupportedImageFormats(context, CL_MEM_READ_ONLY, FLAT.image_type, COUNT(formats), formats,
                                     &count));
    for (cl_uint i = 0; i < count; i++) {
        size_t pixel = 0;
        cl_uint pixels[N];
        cl_mem in = clCreateImage(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &formats[i], &FLAT,
                                  randomize(pixels, BYTES), nullptr);
        if (!in || formats[i].image_channel_order > CL_ABGR)
            continue;
        CHECK(clGetImageInfo(in, CL_IMAGE_ELEMENT_SIZE, sizeof pixel, &pixel, nullptr));
        run(kernel, in, results(), 1, 1);
        holds(0, "before", pixels, pixel * WIDTH * HEIGHT);
    }
}

/* The target is larger than the source, and keeps the pixels that the kernel does not write. */
static void written_and_changed(void)
{
    cl_kernel kernel = image_kernel("copy");
    uint8_t small[PLANE], large[2 * PLANE];
    cl_image_desc taller = FLAT;
    taller.image_height *= 2;
    cl_mem in = image(CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, RGBA8, FLAT, randomize(small, sizeof small));
    cl_mem out =
        image(CL_MEM_WRITE_ONLY | CL_MEM_COPY_HOST_PTR, RGBA8, taller, randomize(large, sizeof large));
    const size_t corner[] = {1, 1, 0}, one[] = {1, 1, 1};
    struct array other = new_array();
    for (int round = 0; round < 4; round++) {
        uint8_t *pixel = small + ROW + PIXEL;
        if (round == 1)
            CHECK(clEnqueueWriteImage(queue, in, CL_TRUE, corner, one, 0, 0, randomize(pixel, PIXEL), 0,
                                      nullptr, nullptr));
        if (round == 2)
            CHECK(clEnqueueFillImage(queue, in, (cl_uint[]){9, 9, 9, 9}, corner, one, 0, nullptr, nullptr));
        if (round == 3)
            CHECK(clEnqueueCopyBufferToImage(queue, other.memory, in, 0, corner, one, 0, nullptr, nullptr));
        if (round >= 2)
            memcpy(pixel, round == 2 ? (void *)"\t\t\t\t" : other.model, PIXEL);
        run(kernel, in, out, HEIGHT, 1);
        holds(1, "before", large, sizeof large);
        holds(1, "after", memcpy(large, small, sizeof small), sizeof large);
    }
}

/* A kernel changes the buffer between two that read it as an image. */
static void read_through_buffer(const char *name, cl_image_desc shape, size_t rows)
{
    cl_kernel kernel = image_kernel(name);
    struct array data = new_array();
    shape.buffer = data.memory;
    cl_mem view = clCreateImage(context, CL_MEM_READ_ONLY, &RGBA8, &shape, nullptr, nullptr), out = results();
    need(view);
    run(kernel, view, out, rows, 1);
    blend(new_blend(), new_array(), data, 1, nullptr);
    run(kernel, view, out, rows, 1);
    cl_uint4 seen[WIDTH];
    read_back(out, sizeof seen, seen);
    need(seen[1].s[0] == (data.model[1] & 255));
}

static void line_from_buffer(void)
{
    read_through_buffer("strip",
                        (cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = WIDTH}, 1);
}

static void plane_from_buffer(void)
{
    cl_image_desc shape = FLAT;
    shape.image_row_pitch = 256;
    need(device_says(CL_DEVICE_EXTENSIONS, "cl_khr_image2d_from_buffer"));
    read_through_buffer("plane", shape, HEIGHT);
}

static void samplers(void)
{
    cl_kernel kernel = image_kernel("sample");
    uint8_t pixels[PLANE];
    cl_mem in = image(CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, (cl_image_format){CL_RGBA, CL_UNORM_INT8},
                      FLAT, randomize(pixels, sizeof pixels));
    for (cl_addressing_mode mode = CL_ADDRESS_CLAMP_TO_EDGE; mode <= CL_ADDRESS_MIRRORED_REPEAT; mode++)
        for (cl_filter_mode filter = CL_FILTER_NEAREST; filter <= CL_FILTER_LINEAR; filter++) {
            cl_sampler how = clCreateSampler(context, mode >= CL_ADDRESS_REPEAT, mode, filter, nullptr);
            ARG(kernel, 2, how);
            run(kernel, in, results(), HEIGHT, 1);
            CHECK(clFinish(queue));
            CHECK(clReleaseSampler(how));
        }
}

/* A user event that has nothing to do with the launch must not cost its contents. */
static void beside_a_user_event(void)
{
    cl_event later = clCreateUserEvent(context, nullptr);
    read_padded("line", (cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE1D}, 1, 1, CL_MEM_COPY_HOST_PTR);
    CHECK(clSetUserEventStatus(later, CL_COMPLETE));
}

MAIN(CASE(types_copied), CASE(types_in_host_memory), CASE(types_hidden_from_the_host), CASE(every_format),
     CASE(written_and_changed), CASE(line_from_buffer), CASE(plane_from_buffer), CASE(samplers),
     CASE(beside_a_user_event))
