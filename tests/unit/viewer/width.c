#include "viewer/page/width.h"

#include "tests/unit/unit.h"

/* For a kernel that takes a buffer of floats and an int. */
static uint64_t guess(uint64_t elements, uint64_t columns, uint64_t rows, const char *name, int32_t value)
{
    Cap__Argument memory = {.kind = CAP__ARGUMENT__KIND__BUFFER},
                  number = {.kind = CAP__ARGUMENT__KIND__VALUE, .value = {sizeof value, (uint8_t *)&value}};
    Cap__Call launch = {.n_global_size = rows ? 2 : 1,
                        .global_size = (uint64_t[]){columns, rows},
                        .n_arguments = 2,
                        .arguments = (Cap__Argument *[]){&memory, &number}};
    struct typed_argument arguments[] = {{.name = "data", .type = type_builtin("float")},
                                         {.name = name, .type = type_builtin("int")}};
    struct extent extent = {.size = elements * sizeof(float), .type = arguments->type};
    return width_guess(&(struct call){.launch = &launch}, &(struct typed_call){.arguments = arguments},
                       &extent)
        .elements;
}

TEST(the_range_gives_the_width)
{
    CU_ASSERT_EQUAL(guess(96 * 40, 96, 40, "k", 12), 96);
    CU_ASSERT_EQUAL(guess(96 * 40, 24, 40, "k", 12), 96);
}

TEST(a_stride_outranks_the_range)
{
    CU_ASSERT_EQUAL(guess(128 * 40, 100, 40, "dst_step", 512), 128);
    CU_ASSERT_EQUAL(guess(128 * 40, 100, 40, "src_step_in_pixel", 128), 128);
    CU_ASSERT_EQUAL(guess(128 * 40, 100, 40, "lda", 128), 128);
}

TEST(a_named_width_serves_where_the_range_is_rounded_up_or_flat)
{
    CU_ASSERT_EQUAL(guess(100 * 30, 112, 32, "imageWidth", 100), 100);
    CU_ASSERT_EQUAL(guess(100 * 30, 3000, 0, "cols", 100), 100);
}

TEST(with_no_hint_it_is_about_square)
{
    CU_ASSERT_EQUAL(guess(4096, 4096, 0, "width", -1), 64);
    CU_ASSERT_EQUAL(guess(10, 0, 5, "stride", 0), 10);
    CU_ASSERT_EQUAL(guess(0, 1, 0, "k", 0), 1);
}
