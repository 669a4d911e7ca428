/* Takes out of records what tells of the recording machine: paths, the command line, the host's name. */
#ifndef EXPORT_SCRUB_H
#define EXPORT_SCRUB_H

#include "format/reader.h"
#include "format/writer.h"

/* For a message that record_free will free. Its blobs are not touched. */
void scrub_record(enum block_kind kind, void *message);

/* Gives the build's folders neutral names, in its paths, options and texts alike, so that it builds as
 * before. A folder that an include names relatively keeps its name. The blobs move to `writer`. */
bool scrub_build(Cap__Build *build, struct reader *reader, struct writer *writer, struct failure *why);

#endif
