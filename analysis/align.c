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

struct aligner {
    const struct sequences *sequences;
    bool stopped;
    struct side {
        size_t rest;       /* items that are not yet taken */
        size_t start, end; /* of those among them that were read */
        struct likeness items[2 * WIDEST_WINDOW];
    } sides[2];
};

/* The next `count` items, which stay in place until the next look. */
static const struct likeness *look(struct aligner *aligner, int which, size_t count)
{
    struct side *side = &aligner->sides[which];
    if (side->start + count > COUNT(side->items)) {
        memmove(side->items, side->items + side->start, (side->end -= side->start) * sizeof *side->items);
        side->start = 0;
    }
    while (side->end < side->start + count)
        side->items[side->end++] = aligner->sequences->read(aligner->sequences->context, which);
    return side->items + side->start;
}

static void take(struct aligner *aligner, bool first, bool second)
{
    aligner->stopped =
        aligner->stopped || !aligner->sequences->take(aligner->sequences->context, first, second);
    for (int which = !first; which <= second; which++) {
        aligner->sides[which].start++;
        aligner->sides[which].rest--;
    }
}

/* Fills a window that sees past a long stretch that only one side has, and returns its side. */
static size_t open_window(struct window *window, struct aligner *aligner)
{
    size_t a_rest = aligner->sides[0].rest, b_rest = aligner->sides[1].rest;
    size_t size = WINDOW, surplus = a_rest > b_rest ? a_rest - b_rest : b_rest - a_rest;
    while (size < WIDEST_WINDOW && size / 2 < surplus)
        size *= 4;
    for (;; size *= 4) {
        window->a = look(aligner, 0, window->rows = a_rest < size ? a_rest : size);
        window->b = look(aligner, 1, window->columns = b_rest < size ? b_rest : size);
        fill(window);
        if (*window->best >= (window->rows < window->columns ? window->rows : window->columns) ||
            size >= WIDEST_WINDOW)
            return size;
    }
}

/* Follows the best path through the first half of a window; the second half is there to steer it. */
static void cross_window(struct aligner *aligner)
{
    struct window window = {};
    size_t a_rest = aligner->sides[0].rest, b_rest = aligner->sides[1].rest;
    size_t size = open_window(&window, aligner), row = 0, column = 0, columns_taken = 0;
    bool whole = window.rows == a_rest && window.columns == b_rest;
    while (row < window.rows && column < window.columns && (whole || (row < size / 2 && column < size / 2))) {
        uint32_t own = score(&window.a[row], &window.b[column]), best = *cell(&window, row, column);
        bool down = best == *cell(&window, row + 1, column), across = best == *cell(&window, row, column + 1);
        if (own && best == own + *cell(&window, row + 1, column + 1)) {
            for (; columns_taken < column; columns_taken++)
                take(aligner, false, true);
            take(aligner, true, true);
            row++;
            columns_taken = ++column;
        } else if (down && (!across || a_rest - row > b_rest - column)) {
            take(aligner, true, false);
            row++;
        } else {
            column++;
        }
    }
    for (; columns_taken < column; columns_taken++)
        take(aligner, false, true);
    free(window.best);
}

void align_sequences(const struct sequences *sequences)
{
    struct aligner *aligner = NEW(struct aligner);
    struct side *a = &aligner->sides[0], *b = &aligner->sides[1];
    aligner->sequences = sequences;
    a->rest = sequences->counts[0];
    b->rest = sequences->counts[1];
    while (!aligner->stopped && (a->rest || b->rest)) {
        const struct likeness *x = a->rest ? look(aligner, 0, 1) : nullptr,
                              *y = b->rest ? look(aligner, 1, 1) : nullptr;
        if (x && y && score(x, y) != SAME_INPUTS)
            cross_window(aligner);
        else
            take(aligner, x != nullptr, y != nullptr);
    }
    free(aligner);
}
