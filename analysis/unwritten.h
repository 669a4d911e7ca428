/* Finds, from a capture's history, the memory that nothing had written yet when a call ran. */
#ifndef ANALYSIS_UNWRITTEN_H
#define ANALYSIS_UNWRITTEN_H

#include "format/call.h"

struct unwritten;

struct unwritten *unwritten_open(struct reader *reader);
void unwritten_close(struct unwritten *unwritten);

/* False wherever the history leaves a doubt. */
bool unwritten_holds(const struct unwritten *unwritten, const struct call *call, size_t region);

#endif
