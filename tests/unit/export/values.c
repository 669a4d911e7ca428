#include "tests/unit/unit.h"

#include "analysis/npy.h"
#include "analysis/values.h"
#include "base/must.h"
#include "export/literals.h"
#include "tests/fuzz/sample_types.h"

/* The element as text, or the failure, must contain `wanted`. */
static void expect(const char *type_name, const char *path, const char *text, bool accepted,
                   const char *wanted)
{
    const Type__Type *type = type_name ? type_builtin(type_name) : body_type();
    char element[128] = {};
    struct failure why = {""};
    bool assigned = values_assign(type, path, text, element, &why);
    char *got = assigned ? element_text(type, element, 16) : COPY(why.text);
    bool right = assigned == accepted && (accepted ? !strcmp(got, wanted) : strstr(got, wanted) != nullptr);
    if (!right)
        fprintf(stderr, "%s gave %s\n", text, got);
    CU_ASSERT(right);
    free(got);
}

TEST(numbers_are_read_as_people_type_them)
{
    static const char *const cases[][3] = {{"int", "3", "3"},
                                           {"int", " +0x10 ", "16"},
                                           {"int", "0xffffffff", "-1"},
                                           {"int", "1e6", "1000000"},
                                           {"int", "true", "1"},
                                           {"uint", "7u", "7"},
                                           {"uchar", "0b101", "5"},
                                           {"char", "','", "44"},
                                           {"int", "\u22124", "-4"},
                                           {"long", "-9223372036854775808", "-9223372036854775808"},
                                           {"ulong", "18446744073709551615", "18446744073709551615"},
                                           {"float", "0.5f", "0.5"},
                                           {"float", "1e-3", "0.001"},
                                           {"float", "-inf", "-inf"},
                                           {"float", "0x10", "16"},
                                           {"half", "1.5h", "1.5"},
                                           {"float3", "(1,2,3)", "(1, 2, 3)"},
                                           {"float3", "(float3)(1, 2, 3)", "(1, 2, 3)"},
                                           {"int2", "4", "(4, 4)"},
                                           {"int2", "{y=4}", "(0, 4)"}};
    for (size_t i = 0; i < COUNT(cases); i++)
        expect(cases[i][0], "", cases[i][1], true, cases[i][2]);
}

TEST(wrong_numbers_name_what_was_expected)
{
    static const char *const cases[][3] = {{"uchar", "256", "0 to 255"},
                                           {"uint", "-1", "0 to 4294967295"},
                                           {"int", "1.5", "whole number"},
                                           {"int", "010", "octal"},
                                           {"ulong", "18446744073709551616", "out of range"},
                                           {"int", "", "1 value is"},
                                           {"float", "1e39", "3.4e+38"},
                                           {"half", "70000", "65504"},
                                           {"float", "1e-60", "out of range"},
                                           {"float", "0,5", "1 value is"},
                                           {"int", "1,000", "1 value is"},
                                           {"float3", "(1,2)", "3 values"},
                                           {"float3", "(1,2,3", "brackets"},
                                           {"float", "half", "not a number"},
                                           {"int", "--1", "whole number"},
                                           {"int", "0x", "whole number"}};
    for (size_t i = 0; i < COUNT(cases); i++)
        expect(cases[i][0], "", cases[i][1], false, cases[i][2]);
}

TEST(a_struct_is_set_whole_or_by_name)
{
    const char *whole = "{tag = 7, at = (1, 2, 3), bias = [4, 5]}";
    expect(nullptr, "", whole, true, whole);
    expect(nullptr, "", "{7, (1,2,3), {4,5}}", true, whole);
    expect(nullptr, "", "{.at.z = 3, bias[1] = 5,}", true, "{tag = 0, at = (0, 0, 3), bias = [0, 5]}");
    expect(nullptr, ".at.s1", "2", true, "{tag = 0, at = (0, 2, 0), bias = [0, 0]}");
    expect(nullptr, ".a", "2", false, ".tag, .at.x to .at.z, .bias[0] to .bias[1]");
    expect(nullptr, ".bias[2]", "2", false, "no part");
    expect(nullptr, "", "{tag = 1, 2}", false, "no name");
}

static bool read_npy(const char *header, const void *data, size_t size, const Type__Type *type,
                     uint64_t count, void *elements, struct failure *why)
{
    struct text_stream stream;
    FILE *out = text_begin(&stream);
    fprintf(out, "\x93NUMPY%c%c%c%c%s", 1, 0, (int)strlen(header), 0, header);
    fwrite(data, 1, size, out);
    char *file = text_end(&stream);
    bool read = npy_read(file, stream.size, type, count, elements, why);
    free(file);
    return read;
}

TEST(npy_vectors_come_with_or_without_their_padding)
{
    const float values[] = {1, 2, 3, 4, 5, 6, 7, 8};
    float out[8] = {};
    struct failure why;
    const Type__Type *type = type_builtin("float3");
    CU_ASSERT(read_npy("{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3)}", values, 24, type, 2, out,
                       &why));
    CU_ASSERT(out[2] == 3 && out[4] == 4);
    CU_ASSERT(
        read_npy("{'descr': '<f4', 'fortran_order': True, 'shape': (2, 3)}", values, 24, type, 2, out, &why));
    CU_ASSERT(out[1] == 3 && out[4] == 2);
    CU_ASSERT(
        read_npy("{'descr': '<f4', 'fortran_order': False, 'shape': (8,)}", values, 32, type, 2, out, &why));
    CU_ASSERT(out[4] == 5);
    CU_ASSERT(
        !read_npy("{'descr': '<f4', 'fortran_order': False, 'shape': (8,)}", values, 31, type, 2, out, &why));
    CU_ASSERT(
        !read_npy("{'descr': '|O', 'fortran_order': False, 'shape': (4,)}", values, 32, type, 2, out, &why));
}

TEST(npy_records_fill_a_struct)
{
    const uint8_t packed[17] = {7, [3] = 0x80, 0x3f, [15] = 5};
    char out[48] = {};
    struct failure why;
    CU_ASSERT(read_npy("{'descr': [('t', '|i1'), ('a', '<f4', (3,)), ('b', '<i2', (2,))], 'shape': ()}",
                       packed, sizeof packed, body_type(), 1, out, &why));
    char *text = element_text(body_type(), out, 16);
    CU_ASSERT_STRING_EQUAL(text, "{tag = 7, at = (1, 0, 0), bias = [0, 5]}");
    free(text);
}

TEST(text_from_a_capture_stays_text)
{
    const char *text = "\"); exit(1); //\\\n?"
                       "?/\xff";
    CU_ASSERT_STRING_EQUAL(literal_string(LANGUAGE_C, text), "\"\\\"); exit(1); //\\\\\\012\\?\\?/\\377\"");
    CU_ASSERT_STRING_EQUAL(literal_string(LANGUAGE_PYTHON, text), "\"\\\"); exit(1); //\\\\\\012?"
                                                                  "?/\\udcff\"");
    CU_ASSERT_STRING_EQUAL(literal_remark(text), "\"); exit(1); //____/_");
    CU_ASSERT_STRING_EQUAL(literal_identifier("x; exit(1)"), "x__exit_1_");
    CU_ASSERT_STRING_EQUAL(literal_identifier("lambda"), "lambda_");
    CU_ASSERT_STRING_EQUAL(literal_identifier("EOF"), "arg_EOF");
    CU_ASSERT_STRING_EQUAL(literal_layout(body_type()), "b15x3f4x2h12x");
}
