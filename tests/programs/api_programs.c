/* The ways to make a program. Cases write their headers in the current folder, and delete them. */
#include "cases.h"

#include <sys/stat.h>

/* Blend again, with its factor of 3 left to a header or another part. */
#define BLEND_BY(factor)                                                  \
    "kernel void blend(global const uint *a, global uint *b, uint k) {\n" \
    "    b[get_global_id(0)] = b[get_global_id(0)] * (" factor ") + a[get_global_id(0)] * k;\n}\n"

static void run_blend(cl_program program)
{
    struct array b = new_array();
    cl_kernel kernel = kernel_of(program, "blend");
    cl_event done = blend(kernel, new_array(), b, 2, nullptr);
    require_model(b);
    CHECK(clReleaseEvent(done));
    CHECK(clReleaseKernel(kernel));
}

static cl_program from_source(const char *text)
{
    return clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
}

static void save(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    REQUIRE(file && fputs(text, file) >= 0 && !fclose(file));
}

static void headers(void)
{
    static const char *const files[][2] = {
        {"include/outer.h", "\xef\xbb\xbf#include \"deep/inner.h\"\r\n"},
        {"include/deep/inner.h", "#pragma once\n  # include /* up */ \"../sibling.h\"\n"},
        {"include/sibling.h", "#define NESTED 1\n#define LATER(name) <name.h>\n"},
        {"include/named.h", "#define NAMED 1\n"},
        {"include/later.h", "#define LATE 1\n"},
        {"include/vendor.h", "#define VENDOR 0\n"},
        {"include/other.h", "#define VENDOR 0\n"},
        {"absolute.h", "#define ABSOLUTE 0\n"}};
    char source[8192], folder[4096];
    REQUIRE(getcwd(folder, sizeof folder) && !mkdir("include", 0700) && !mkdir("include/deep", 0700));
    for (size_t i = 0; i < COUNT(files); i++)
        save(files[i][0], files[i][1]);
    snprintf(source, sizeof source,
             "#include <outer.h>\n#define TEXT(x) #x\n#define QUOTE(x) TEXT(x)\n#include QUOTE(CHOSEN.h)\n"
             "#include LATER(later)\n#include \\\n \"%s/absolute.h\"\n"
             "#ifdef POCL_DEVICE_ADDRESS_BITS\n#include \"vendor.h\"\n#else\n#include \"other.h\"\n#endif\n"
             "#if 0\n#include \"missing.h\"\n#endif\n" BLEND_BY("NESTED + NAMED + LATE + VENDOR + ABSOLUTE"),
             folder);
    cl_program program = build(source, "-I include -DCHOSEN=named");
    for (size_t i = 0; i < COUNT(files); i++)
        REQUIRE(!remove(files[i][0]));
    REQUIRE(!remove("include/deep") && !remove("include"));
    run_blend(program);
}

/* One program, built again with another header and other options. */
static void rebuilt(void)
{
    cl_program program = from_source("#include \"part.h\"\n" BLEND_BY("PART + REST"));
    for (int round = 0; round < 2; round++) {
        save("part.h", round ? "#define PART 2\n" : "#define PART 1\n");
        CHECK(
            clBuildProgram(program, 1, &device, round ? "-I . -DREST=1" : "-I . -DREST=2", nullptr, nullptr));
        REQUIRE(!remove("part.h"));
        run_blend(program);
        CHECK(clFinish(queue));
    }
}

static cl_program compiled(const char *text, const char *options)
{
    cl_program program = from_source(text), header = from_source("uint factor(void);\n#define THREE 3\n");
    CHECK(clCompileProgram(program, 1, &device, options, 1, &header, &(const char *){"given.h"}, nullptr,
                           nullptr));
    CHECK(clReleaseProgram(header));
    return program;
}

static cl_program linked(cl_uint count, const cl_program *parts, const char *options)
{
    cl_int status;
    cl_program program = clLinkProgram(context, 1, &device, options, count, parts, nullptr, nullptr, &status);
    CHECK(status);
    while (count--)
        CHECK(clReleaseProgram(parts[count]));
    return program;
}

static void library(void)
{
    cl_program helper = compiled("#include \"given.h\"\nuint factor(void) { return THREE; }\n", "");
    cl_program parts[] = {compiled("#include \"given.h\"\n" BLEND_BY("factor()"), ""),
                          linked(1, &helper, "-create-library")};
    run_blend(linked(2, parts, ""));
}

static cl_program through_binary(cl_program program)
{
    size_t size = 0;
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr));
    unsigned char *bytes = malloc(size);
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr));
    CHECK(clReleaseProgram(program));
    program = clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char **)&bytes, nullptr,
                                        nullptr);
    free(bytes);
    CHECK(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
    return program;
}

static void own_binary(void)
{
    run_blend(through_binary(build(BLEND_SOURCE, "")));
}

static void CL_CALLBACK note_built(cl_program, void *flag)
{
    *(_Atomic bool *)flag = true;
}

static void built_with_a_callback(void)
{
    static _Atomic bool built;
    const char *pieces[] = {BLEND_SOURCE "not part of it", "\n"};
    cl_program program =
        clCreateProgramWithSource(context, 2, pieces, (size_t[]){strlen(BLEND_SOURCE), 0}, nullptr);
    CHECK(clBuildProgram(program, 0, nullptr, nullptr, note_built, (void *)&built));
    AWAIT(built);
    run_blend(program);
}

static void failed_build(void)
{
    REQUIRE(clBuildProgram(from_source(BLEND_BY("no_such_name")), 1, &device, "", nullptr, nullptr));
    run_blend(build(BLEND_SOURCE, ""));
}

static void given_options(void)
{
    need(getenv("TEST_OPTIONS"));
    run_blend(build(BLEND_SOURCE, getenv("TEST_OPTIONS")));
}

/* $TEST_SPIRV is blend with specialization constant 7 for its factor. */
static void spirv(void)
{
    static char code[1 << 16];
    const char *path = getenv("TEST_SPIRV");
    FILE *file = path ? fopen(path, "rb") : nullptr;
    need(file && device_says(CL_DEVICE_IL_VERSION, "SPIR-V"));
    cl_program program = clCreateProgramWithIL(context, code, fread(code, 1, sizeof code, file), nullptr);
    fclose(file);
    CHECK(clSetProgramSpecializationConstant(program, 7, sizeof(cl_uint), &(cl_uint){99}));
    CHECK(clSetProgramSpecializationConstant(program, 7, sizeof(cl_uint), &(cl_uint){3}));
    CHECK(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
    run_blend(program);
}

static const char *const COUNTER = "global uint total = 10;\n"
                                   "kernel void count(global uint *out) { *out = total += *out; }\n";

static const char *language_with_variables(void)
{
    /* PoCL 3 and Oclgrind have them, and do not say so. */
    need(device_says(CL_DEVICE_NAME, "Oclgrind") || device_says(CL_DEVICE_VERSION, "PoCL") ||
         device_number(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE));
    return clBuildProgram(from_source(COUNTER), 1, &device, "-cl-std=CL2.0", nullptr, nullptr)
               ? "-cl-std=CL3.0"
               : "-cl-std=CL2.0";
}

static void run_counter(cl_program program)
{
    cl_kernel kernel = kernel_of(program, "count");
    for (cl_uint round = 0, total = 10; round < 3; round++) {
        struct array out = new_array();
        ARG(kernel, 0, out.memory);
        expect("complete match");
        *out.model = total += *out.model;
        holds(0, "after", out.model, BYTES);
        launch(kernel, 1);
        require_model(out);
    }
}

static void variables(void)
{
    run_counter(build(COUNTER, language_with_variables()));
}

static void variables_linked(void)
{
    cl_program part = compiled(COUNTER, language_with_variables());
    run_counter(linked(1, &part, ""));
}

static void variables_in_a_binary(void)
{
    run_counter(through_binary(build(COUNTER, language_with_variables())));
}

/* These two need a compiler made from Clang. */
static void bug_compiler_crashes(void)
{
    build("#pragma clang __debug crash\n" BLEND_SOURCE, "");
}

static void bug_compiler_hangs(void)
{
    /* The condition has 2^34 terms. */
    build("#define F(x) x+x+x+x+x+x+x+x+x+x+x+x+x+x+x+x\n"
          "#define A F(0)\n#define B A+A+A+A+A+A+A+A\n#define C B+B+B+B+B+B+B+B\n#define D C+C+C+C+C+C+C+C\n"
          "#define E D+D+D+D+D+D+D+D\n#define G E+E+E+E+E+E+E+E\n#define H G+G+G+G+G+G+G+G\n"
          "#define I H+H+H+H+H+H+H+H\n#define J I+I+I+I+I+I+I+I\n#define K J+J+J+J+J+J+J+J\n"
          "#if K+K+K+K+K+K+K+K\n#endif\n" BLEND_SOURCE,
          "");
}

MAIN(CASE(headers), CASE(rebuilt), CASE(library), CASE(own_binary), CASE(built_with_a_callback),
     CASE(failed_build), CASE(given_options), CASE(spirv), CASE(variables), CASE(variables_linked),
     CASE(variables_in_a_binary), CASE(bug_compiler_crashes), CASE(bug_compiler_hangs))
