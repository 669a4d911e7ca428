#include "analysis/sums.h"

#include <float.h>
#include <math.h>
#include <string.h>

#ifdef __x86_64__
#define WIDENED [[gnu::target_clones("avx2", "default")]]
#else
#define WIDENED
#endif

#define REAL float
#define WORD int32_t
#define NATURAL uint32_t
#define LIMIT(name) FLT_##name
#define NAMED(name) name##_floats
#include "analysis/sums.inc"

#define REAL double
#define WORD int64_t
#define NATURAL uint64_t
#define LIMIT(name) DBL_##name
#define NAMED(name) name##_doubles
#include "analysis/sums.inc"
