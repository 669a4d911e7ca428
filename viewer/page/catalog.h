/* The records that describe calls and builds, without their memory. assets/shapes.d.ts gives their form. */
#ifndef VIEWER_PAGE_CATALOG_H
#define VIEWER_PAGE_CATALOG_H

#include "viewer/page/store.h"

struct catalog {
    struct store *store;
    struct reader *reader;
    struct memo *known; /* the records of what calls share */
    uint64_t limit;     /* of the store, past which sources and logs are left out */
};

/* Each returns a record. */
uint64_t catalog_call(struct catalog *catalog, const struct call *call, const struct typed_call *typed);
uint64_t catalog_build(struct catalog *catalog, uint64_t number);
uint64_t catalog_results(struct catalog *catalog, const struct result *results, size_t count,
                         uint64_t earlier);

/* Adds to what json_of_findings made the places of the findings in the recorded files. */
void catalog_place_findings(json_object *list, const struct findings *findings);

/* False if the call did not end. */
bool region_changed(const struct reader *reader, const struct call_region *region);

#endif
