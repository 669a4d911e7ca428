/* Dynamic programming over a window that slides along both sequences, so that time grows with their length.
 */
#include "analysis/align.h"

#include "base/must.h"

/* A pair with the same inputs outweighs several that are only alike: a loop's calls all are. */
enum { WINDOW = 256, WIDEST_WINDOW = 4096, SAME_KERNEL = 2, SAME_SHAPE = 3, SAME_INPUTS = 15 };

static uint32_t score(const struct likeness *a, const struct likeness *b)
{
    if (a->levels[0] != b->levels[0])
        return 0;
    return a->levels[1] != b->levels[1]   ? SAME_KERNEL
           : a->levels[2] != b->levels[2] ? SAME_SHAPE
                                          : SAME_INPUTS;
}

struct window {
    const struct likeness *a, *b;
    size_t rows, columns;
    uint16_t *best; /* for each pair of places, the score of what follows */
};

static uint16_t *cell(const struct window *window, size_t row, size_t column)
{
    return &window->best[row * (window->columns + 1) + column];
}

static void fill(struct window *window)
{
    free(window->best);
    window->best = NEW_ARRAY(uint16_t, (window->rows + 1) * (window->columns + 1));
    for (size_t row = window->rows; row-- > 0;)
        for (size_t column = window->columns; column-- > 0;) {
            uint32_t own = score(&window->a[row], &window->b[column]),
                     paired = own ? own + *cell(window, row + 1, column + 1) : 0;
            uint32_t down = *cell(window, row + 1, column), across = *cell(window, row, column + 1),
                     skipped = down > across ? down : across;
            *cell(window, row, column) = (uint16_t)(paired > skipped ? paired : skipped);
        }
}

/* Fills a window that sees past a long stretch that only one side has, and returns its side. */
static size_t open_window(struct window *window, size_t a_rest, size_t b_rest)
{
    size_t size = WINDOW, surplus = a_rest > b_rest ? a_rest - b_rest : b_rest - a_rest;
    while (size < WIDEST_WINDOW && size / 2 < surplus)
        size *= 4;
    for (;; size *= 4) {
        window->rows = a_rest < size ? a_rest : size;
        window->columns = b_rest < size ? b_rest : size;
        fill(window);
        if (*window->best >= (window->rows < window->columns ? window->rows : window->columns) ||
            size >= WIDEST_WINDOW)
            return size;
    }
}

size_t *align_sequences(const struct likeness *a, size_t a_count, const struct likeness *b, size_t b_count)
{
    size_t *partners = NEW_ARRAY(size_t, a_count), i = 0, j = 0;
    memset(partners, 0xff, a_count * sizeof *partners);
    while (i < a_count && j < b_count) {
        if (score(&a[i], &b[j]) == SAME_INPUTS) {
            partners[i++] = j++;
            continue;
        }
        struct window window = {.a = a + i, .b = b + j};
        size_t size = open_window(&window, a_count - i, b_count - j), row = 0, column = 0;
        bool whole = i + window.rows == a_count && j + window.columns == b_count;
        while (row < window.rows && column < window.columns &&
               (whole || (row < size / 2 && column < size / 2))) {
            uint32_t own = score(&window.a[row], &window.b[column]), best = *cell(&window, row, column);
            bool down = best == *cell(&window, row + 1, column),
                 across = best == *cell(&window, row, column + 1);
            if (own && best == own + *cell(&window, row + 1, column + 1))
                partners[i + row++] = j + column++;
            else if (down && (!across || a_count - i - row > b_count - j - column))
                row++;
            else
                column++;
        }
        i += row;
        j += column;
        free(window.best);
    }
    return partners;
}
