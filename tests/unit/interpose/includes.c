#include "base/directives.h"
#include "interpose/macros.h"
#include "tests/unit/unit.h"

#include <string.h>

TEST(directives_are_found_only_where_a_compiler_finds_them)
{
    const char text[] = "\xef\xbb\xbf#include <a//b.h>\r\n"
                        "/* \n#include \"commented.h\" */\n"
                        "// \\\n#include \"continued.h\"\n"
                        "char *s = \"/*\";\n"
                        " /* x */ # inc\\\nlude /* y */ \"c.h\" // z";
    struct directive found;
    size_t position = 0;
    CU_ASSERT_FATAL(directive_next(text, sizeof text - 1, &position, &found));
    CU_ASSERT_STRING_EQUAL(found.rest, "<a//b.h>");
    CU_ASSERT_FATAL(directive_next(text, sizeof text - 1, &position, &found));
    CU_ASSERT_STRING_EQUAL(found.keyword, "include");
    CU_ASSERT_STRING_EQUAL(found.rest, "\"c.h\"");
    CU_ASSERT(found.length == 5 && !memcmp(text + found.offset, "\"c.h\"", 5));
    CU_ASSERT_FALSE(directive_next(text, sizeof text - 1, &position, &found));
}

static bool cross_off(void *context, const char *name)
{
    const char **wanted = context;
    if (*wanted && !strcmp(*wanted, name))
        *wanted = nullptr;
    return true;
}

static bool may_name(const char *text, const char *name)
{
    static const char *const definitions[] = {
        "TEXT(x) #x",     "QUOTE(x) TEXT(x)",       "KIND fast", "KIND exact", "JOIN(a, b) a ## b",
        "LOOP LOOP LOOP", "PATH(...) <__VA_ARGS__>"};
    struct macros macros = {};
    for (size_t i = 0; i < sizeof definitions / sizeof *definitions; i++)
        CU_ASSERT(macros_define(&macros, definitions[i]));
    CU_ASSERT(macros_expand(&macros, text, cross_off, &name));
    macros_free(&macros);
    return !name;
}

TEST(a_computed_include_names_a_file_for_each_definition)
{
    CU_ASSERT(may_name("QUOTE(math/KIND.h)", "math/fast.h"));
    CU_ASSERT(may_name("QUOTE(math/KIND.h)", "math/exact.h"));
    CU_ASSERT(may_name("QUOTE(JOIN(in, c).h)", "inc.h"));
    CU_ASSERT(may_name("PATH(KIND.h)", "fast.h"));
    CU_ASSERT_FALSE(may_name("LOOP", "LOOP"));
}
