/* Copies chosen calls into another capture, with all that they need. Numbers are kept. */
#ifndef FORMAT_EXTRACT_H
#define FORMAT_EXTRACT_H

#include "format/reader.h"
#include "format/writer.h"

struct extraction {
    struct reader *from;
    struct writer *to;
    struct failure *why;
    struct copied_record *copied; /* starts null */
};

/* Copies one record, unless it is missing or was copied before, and the definitions that it refers to.
 * A call brings its inputs and outputs, and a build its result. */
bool extract_record(struct extraction *extraction, enum block_kind kind, uint64_t number);

/* The same for every record of a kind from number `first` on. */
bool extract_all(struct extraction *extraction, enum block_kind kind, uint64_t first);

bool extract_has(const struct extraction *extraction, enum block_kind kind, uint64_t number);

void extraction_free(struct extraction *extraction);

#endif
