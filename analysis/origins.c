#include "analysis/origins.h"

const Cap__Build *build_behind(struct reader *reader, uint64_t number, struct failure *why)
{
    const Cap__Build *build = reader_definition(reader, RECORD_BUILD, number, why);
    for (size_t i = 0; build && i < build->n_binaries; i++) {
        uint64_t origin = build->binaries[i]->origin;
        /* An origin came earlier, which also ends a damaged capture's circles. */
        if (origin < number && reader_find(reader, RECORD_BUILD, origin)) {
            build = reader_definition(reader, RECORD_BUILD, number = origin, why);
            i = SIZE_MAX;
        }
    }
    return build;
}
