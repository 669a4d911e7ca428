/* Chooses the versions of a call's memory that the page shows, and keeps their portraits. */
#ifndef VIEWER_PAGE_GALLERY_H
#define VIEWER_PAGE_GALLERY_H

#include "viewer/page/portrait.h"

struct gallery {
    struct studio studio;
    const struct reader *reader;
    struct memo *portraits;
    uint64_t work; /* about how many bytes have been read */
};

/* The values are those of assets/capture.js. */
enum fidelity { FIDELITY_NONE, FIDELITY_REDUCED, FIDELITY_EXACT };

/* Returns a record that lists a portrait, or 0, for each of extents_of_call. What differs in a result has the
 * first claim on the allowance, then what the call changed. */
uint64_t gallery_add(struct gallery *gallery, const struct call *call, const struct typed_call *typed,
                     const struct result *results, size_t count, struct allowance allowance,
                     enum fidelity *fidelity);

void gallery_close(struct gallery *gallery);

#endif
