/* Puts the page's HTML, CSS and JavaScript around its data. */
#ifndef VIEWER_PAGE_DOCUMENT_H
#define VIEWER_PAGE_DOCUMENT_H

#include <stdint.h>
#include <stdio.h>

/* The files of viewer/assets, which the build embeds; the last has no name. */
extern const struct asset {
    const char *name, *text;
} PAGE_ASSETS[];

/* What a page takes beside its data. */
size_t document_overhead(void);

/* `data` is a store's text, and `root` the piece of it that the scripts start from. The text from offset
 * `urgent` on goes before the scripts, and the rest after them. */
void document_write(FILE *out, const char *data, size_t size, size_t urgent, uint64_t root);

#endif
