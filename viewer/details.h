/* The lines under a result: where it differs, what was found, what the driver said. */
#ifndef VIEWER_DETAILS_H
#define VIEWER_DETAILS_H

#include "analysis/result.h"

/* What follows the verdict on its own line, or "". Transient. */
const char *result_remark(const struct result *result);

void print_details(FILE *out, int indent, const struct result *result);
void print_findings(FILE *out, int indent, const struct findings *findings);

/* "out[17].y". Transient. */
const char *mismatch_place(const struct difference *difference, const struct mismatch *mismatch);

/* "3 of 1,024 float4", or "of 64 bytes". Transient. */
const char *share_of_elements(uint64_t count, const struct extent *extent);

#endif
