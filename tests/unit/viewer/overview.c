#include "viewer/page/overview.h"

#include "tests/unit/unit.h"

#include <math.h>
#include <string.h>

/* No side is a multiple of the tile, and the last row is short. */
enum { WIDTH = 23, ELEMENTS = WIDTH * 17 + 5, TILES = 20, WINDOW = 50 };

static void shrink(struct overview *overview, const char *type, float *expected, float *actual)
{
    size_t values = type_builtin(type)->size / sizeof(float), elements = ELEMENTS / values;
    overview_open(overview, type_builtin(type), elements, WIDTH, TILES, 2);
    overview->layers[1].base = 0;
    for (size_t first = 0; first < elements; first += WINDOW)
        overview_add(overview,
                     (uint8_t *[]){(uint8_t *)&expected[first * values], (uint8_t *)&actual[first * values]},
                     first, elements - first < WINDOW ? elements - first : WINDOW);
}

TEST(a_lone_element_stands_for_its_tile_wherever_it_is)
{
    const struct {
        float value;
        unsigned marks;
    } plants[] = {
        {-0.0F, MARK_DIFFERS}, {NAN, MARK_DIFFERS | MARK_NAN}, {-INFINITY, MARK_DIFFERS | MARK_INFINITY}};
    for (size_t plant = 0; plant < 3; plant++)
        for (size_t at = 0; at < ELEMENTS; at++) {
            float expected[ELEMENTS] = {}, actual[ELEMENTS] = {};
            struct overview overview;
            actual[at] = plants[plant].value;
            shrink(&overview, "float", expected, actual);
            size_t own = at / WIDTH / overview.tile * overview.columns + at % WIDTH / overview.tile;
            CU_ASSERT(overview.tiles <= TILES && overview.picks[own] == at);
            CU_ASSERT(!memcmp(overview.layers[1].samples + own * sizeof *actual, (uint8_t *)&actual[at],
                              sizeof *actual));
            for (size_t tile = 0; tile < overview.tiles; tile++)
                CU_ASSERT(!overview.layers[0].marks[tile] &&
                          overview.layers[1].marks[tile] == (tile == own ? plants[plant].marks : 0));
            overview_close(&overview);
        }
}

TEST(a_tile_keeps_the_marks_of_elements_that_do_not_stand_for_it)
{
    float expected[ELEMENTS] = {INFINITY}, actual[ELEMENTS] = {INFINITY, 1, NAN};
    struct overview overview;
    shrink(&overview, "float", expected, actual);
    CU_ASSERT_EQUAL(overview.picks[0], 2);
    CU_ASSERT_EQUAL(overview.layers[0].marks[0], MARK_INFINITY);
    CU_ASSERT_EQUAL(overview.layers[1].marks[0], MARK_INFINITY | MARK_NAN | MARK_DIFFERS);
    overview_close(&overview);
}

TEST(padding_leaves_no_mark)
{
    float expected[ELEMENTS] = {}, actual[ELEMENTS] = {0, 0, 0, NAN};
    struct overview overview;
    shrink(&overview, "float3", expected, actual);
    CU_ASSERT_EQUAL(overview.layers[1].marks[0], 0);
    overview_close(&overview);
}
