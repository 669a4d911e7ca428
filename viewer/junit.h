/* Results as JUnit XML, for CI systems: a test case for each call and device. */
#ifndef VIEWER_JUNIT_H
#define VIEWER_JUNIT_H

#include "analysis/result.h"

struct junit;

struct junit *junit_create(const char *suite);
void junit_add(struct junit *junit, const struct result *result);

/* Writes the report, and frees it. */
void junit_finish(struct junit *junit, FILE *out);

#endif
