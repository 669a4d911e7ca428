/* Calls to look at in the page. With PLANT set, some kernels give other outputs from the same inputs. */
#include "cases.h"

#include <math.h>

enum { WIDTH = 96, HEIGHT = 40, SIDE = 1024, BODIES = 64 };

static const char *const SOURCE =
    "typedef struct { char tag; float3 position; short pair[2]; double mass; ulong id; } body;\n"
    "kernel void ramp(global const float *in, global float *out, float gain)\n"
    "{\n"
    "    int i = get_global_id(1) * get_global_size(0) + get_global_id(0);\n"
    "    out[i] = i == 777 ? NAN : i == 2000 ? INFINITY : in[i] * gain;\n"
    "#ifdef PLANT\n"
    "    out[i] += i == PLANT;\n"
    "#endif\n"
    "}\n"
    "kernel void kinds(global body *bodies, global const half *halves, global const float *field,\n"
    "                  read_only image2d_t picture)\n"
    "{\n"
    "    bodies[get_global_id(0)].tag = get_global_id(0);\n"
    "}\n";

#define SUBTLE_SOURCE                                                                         \
    "typedef struct { char kind; int length; } header;\n"                                     \
    "kernel void subtle(global ulong *keys, global header *packet, global header *records)\n" \
    "{\n"                                                                                     \
    "    keys[1] = (1UL << 63) + 3 * PLANT;\n"                                                \
    "    ((global char *)packet)[10] = ((global char *)records)[1] = 7 * PLANT;\n"            \
    "}\n"

static cl_program program(void)
{
    char options[64] = "-DUSUAL";
    const char *plant = getenv("PLANT");
    if (plant)
        snprintf(options, sizeof options, "-DPLANT=%d", atoi(plant));
    return build(SOURCE, options);
}

static cl_mem noise(size_t count)
{
    float *values = malloc(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = ldexpf(next_random() >> 8, -24);
    cl_mem made = buffer(0, count * sizeof *values, nullptr);
    CHECK(clEnqueueWriteBuffer(queue, made, CL_TRUE, 0, count * sizeof *values, values, 0, nullptr, nullptr));
    free(values);
    return made;
}

static cl_mem zeros(size_t count)
{
    cl_mem made = buffer(0, count * sizeof(float), nullptr);
    CHECK(clEnqueueFillBuffer(queue, made, &(float){0}, sizeof(float), 0, count * sizeof(float), 0, nullptr,
                              nullptr));
    return made;
}

static void ramp(cl_kernel kernel, cl_mem in, cl_mem out, size_t width, size_t height)
{
    float gain = 1.5F;
    ARG(kernel, 0, in), ARG(kernel, 1, out), ARG(kernel, 2, gain);
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, nullptr, (size_t[]){width, height}, (size_t[]){8, 4}, 0,
                                 nullptr, nullptr));
}

/* Its left half is red, and its right half blue. */
static cl_mem flag(void)
{
    static uint32_t pixels[8][16];
    for (int i = 0; i < 8 * 16; i++)
        pixels[i / 16][i % 16] = i % 16 < 8 ? 0xffc80000 : 0xff0000c8;
    cl_int status;
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 16, .image_height = 8};
    cl_mem made = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_BGRA, CL_UNORM_INT8},
                                &shape, pixels, &status);
    CHECK(status);
    return made;
}

static void small(void)
{
    static uint8_t bits[BODIES * 64];
    static uint16_t every_half[1 << 16];
    static float result[WIDTH * HEIGHT];
    for (size_t i = 0; i < COUNT(every_half); i++)
        every_half[i] = i;
    cl_program built = program();
    cl_kernel kinds = kernel_of(built, "kinds");
    cl_mem out = zeros(COUNT(result)), picture = flag(),
           bodies = buffer(CL_MEM_COPY_HOST_PTR, sizeof bits, randomize(bits, sizeof bits)),
           halves = buffer(CL_MEM_COPY_HOST_PTR, sizeof every_half, every_half);
    ramp(kernel_of(built, "ramp"), noise(COUNT(result)), out, WIDTH, HEIGHT);
    ARG(kinds, 0, bodies), ARG(kinds, 1, halves), ARG(kinds, 2, out), ARG(kinds, 3, picture);
    launch(kinds, BODIES);
    read_back(out, sizeof result, result);
}

/* Three calls of 8 MiB each that does not compress. */
static void large(void)
{
    cl_kernel kernel = kernel_of(program(), "ramp");
    for (int i = 0; i < 3; i++)
        ramp(kernel, noise(SIDE * SIDE), zeros(SIDE * SIDE), SIDE, SIDE);
}

/* Differences that are easy to lose: in the last bit of a ulong, in data where a header's type has padding,
 * and in true padding. */
static void subtle(void)
{
    cl_kernel kernel = kernel_of(
        build(getenv("PLANT") ? "#define PLANT 1\n" SUBTLE_SOURCE : "#define PLANT 0\n" SUBTLE_SOURCE, ""),
        "subtle");
    cl_mem keys = zeros(4), packet = zeros(5), records = zeros(4);
    ARG(kernel, 0, keys), ARG(kernel, 1, packet), ARG(kernel, 2, records);
    launch(kernel, 1);
}

/* Markup wherever a capture has text: a header's name, the options, the source and a failed build's log. */
static void markup(void)
{
    FILE *header = fopen("<img src=x onerror=window.ran=1>.h", "w");
    REQUIRE(header);
    fputs("/* --> </style><script>window.ran = 1</script> */\n", header);
    fclose(header);
    cl_kernel kernel =
        kernel_of(build("#include \"<img src=x onerror=window.ran=1>.h\"\r\n"
                        "/* </script><script>window.ran = 1</script> <!-- <script> \xff \xe2\x80\xae */\r\n"
                        "kernel void constructor(global int *toString) { *toString = 7; }\r\n",
                        "-I. -DTAG=</script><b>"),
                  "constructor");
    cl_mem out = zeros(1);
    ARG(kernel, 0, out);
    launch(kernel, 1);
    const char *broken = "#error </script><img src=x onerror=window.ran=1>\n";
    REQUIRE(clBuildProgram(clCreateProgramWithSource(context, 1, &broken, nullptr, nullptr), 0, nullptr, "",
                           nullptr, nullptr));
}

static void failed_build(void)
{
    const char *broken = "kernel void broken(void) { undeclared = 1; }\n";
    REQUIRE(clBuildProgram(clCreateProgramWithSource(context, 1, &broken, nullptr, nullptr), 0, nullptr, "",
                           nullptr, nullptr));
}

MAIN(CASE(small), CASE(large), CASE(subtle), CASE(markup), CASE(failed_build))
