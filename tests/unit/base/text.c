#include "tests/unit/unit.h"

#include "base/selection.h"
#include "base/text.h"
#include "base/words.h"
#include "format/array.h"

TEST(sizes_and_times_read_as_people_type_them)
{
    struct failure why;
    uint64_t value = 0;
    CU_ASSERT(parse_size("1.5G", &value, &why) && value == 1500000000);
    CU_ASSERT(parse_size("64 KiB", &value, &why) && value == 65536);
    CU_ASSERT(parse_size("200mb", &value, &why) && value == 200000000);
    CU_ASSERT(parse_duration("250ms", &value, &why) && value == 250000000);
    CU_ASSERT(parse_duration("0.5", &value, &why) && value == 500000000);
    static const char *const bad[] = {"", "-1", "0", "nan", "inf", "1e30", "1,5", "5 parsecs"};
    for (size_t i = 0; i < COUNT(bad); i++)
        CU_ASSERT(!parse_size(bad[i], &value, &why) && !parse_duration(bad[i], &value, &why) &&
                  !parse_count(bad[i], &value, &why));
}

TEST(selections_have_numbers_ranges_and_names)
{
    struct failure why;
    struct selection selection;
    CU_ASSERT_FATAL(selection_parse(&selection, "7, 3 - 5,12-,blur_*,last,build:2", &why));
    for (uint64_t number = 1; number < 20; number++)
        CU_ASSERT(selection_has_number(&selection, number) ==
                  (number == 7 || (number >= 3 && number <= 5) || number >= 12));
    CU_ASSERT(selection_has_kernel(&selection, "blur_x") && !selection_has_kernel(&selection, "blur") &&
              !selection_has_kernel(&selection, "last"));
    selection_free(&selection);
    static const char *const bad[] = {
        "", "1,,2", "0", "-3", "5-2", "3x", "build:", "build:x", "99999999999999999999"};
    for (size_t i = 0; i < COUNT(bad); i++)
        CU_ASSERT(!selection_parse(&selection, bad[i], &why));
}

TEST(options_split_at_spaces_outside_quotes)
{
    struct words words;
    CU_ASSERT_FATAL(words_split(&words, " -I\"a b\"\t-I c\n-DX=\"1 + 2\" ") && words.count == 4);
    size_t index = 0;
    CU_ASSERT_STRING_EQUAL(words_include_folder(&words, &index), "a b");
    index++;
    CU_ASSERT_STRING_EQUAL(words_include_folder(&words, &index), "c");
    CU_ASSERT(index == 2 && !strcmp(words.items[3].plain, "-DX=1 + 2") &&
              !strcmp(words.items[3].raw, "-DX=\"1 + 2\""));
    words_free(&words);
}
