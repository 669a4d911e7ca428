#include "why/kernels.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

static void expect(const char *source, const char *left)
{
    char *text = strdup(source);
    source_remove_kernels(text, "k");
    CU_ASSERT_STRING_EQUAL(text, left ? left : source);
    free(text);
}

TEST(other_kernels_go)
{
    expect("__kernel void a(int x) { if (x) { } }\nkernel void k() {}\nkernel void b() { /* } */ '}'; }\n",
           "kernel void k() {}\n");
    expect("kernel __attribute__((reqd_work_group_size(1, 1, 1))) void a() {\n#if X\n#else\n#endif\n}\n", "");
}

TEST(what_is_doubtful_stays)
{
    expect("kernel void a() {}\nkernel void k() { a(); }\n", nullptr);
    expect("#define MAKE(n) \\\r\n kernel void n() {}\n// kernel void c() {}\n", nullptr);
    expect("#if X\nkernel void a(int x)\n#else\nkernel void b(long x)\n#endif\n{}\n", nullptr);
    expect("kernel void a();\nint f() {}\nkernel void open() { /*", nullptr);
    expect("kernel void NAME(x)(int y) {}\n", nullptr);
}

TEST(divisions_are_told_from_comments_and_paths)
{
    CU_ASSERT(source_divides("a /= b;") && source_divides("#define R(a, b) a % (b)\n"));
    CU_ASSERT_FALSE(source_divides("#include <a/b.h>\n/* a/b */ a / 2; a %= 3; printf(\"%d\"); // a/b"));
}
