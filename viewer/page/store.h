/* A page's data, which assets/store.js reads. It is all base64, so nothing in a capture can become markup.
 *
 * A piece is one line, known by its offset: a digit, then a zlib stream of words of that many bytes, split
 * into byte planes. A record is a JSON value, known by its number from 1; many share a piece, so that they
 * compress well and the browser parses only those that it shows. */
#ifndef VIEWER_PAGE_STORE_H
#define VIEWER_PAGE_STORE_H

#include "viewer/json.h"
#include "viewer/page/memo.h"

struct store;

struct store *store_create(void);
void store_free(struct store *store);

/* The bytes taken so far, with a guess for records that are not yet in a piece. */
uint64_t store_size(const struct store *store);

/* The same bytes are stored once. `word` is 1, 2, 4 or 8. */
uint64_t store_piece(struct store *store, const void *data, size_t size, size_t word);

/* Whether there is a piece for the bytes with this hash. */
bool store_has_piece(const struct store *store, struct hash hash, uint64_t *piece);

/* Gives a stored piece a second hash to be found by. */
void store_know_piece(struct store *store, struct hash hash, uint64_t piece);

/* Rows that are structs of doubles. Returns a list of pieces, one for each column. */
json_object *store_table(struct store *store, const void *rows, size_t count, size_t row_size);

/* Drops the pieces added since a mark. No record may have been added meanwhile. */
uint64_t store_mark(const struct store *store);
void store_rewind(struct store *store, uint64_t mark);

/* Takes over the value. */
uint64_t store_record(struct store *store, json_object *value);

/* Takes over `root`, adds to it where the records are, and writes the whole page. The pieces from the mark
 * `urgent` on come first, so that the page can start before the rest has loaded. */
void store_write(struct store *store, json_object *root, uint64_t urgent, FILE *out);

static inline size_t base64_size(size_t size)
{
    return (size + 2) / 3 * 4;
}
void base64_encode(const void *data, size_t size, char *out);

#endif
