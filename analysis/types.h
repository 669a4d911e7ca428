/* Types that need no parser, and the names of the values within an element. */
#ifndef ANALYSIS_TYPES_H
#define ANALYSIS_TYPES_H

#include "analysis/scalars.h"
#include "format/block.h"

#define BUILTIN_TYPE_NAMES                                                                                   \
    "char, uchar, short, ushort, int, uint, long, ulong, half, float, double (each also with 2, 3, 4, 8 or " \
    "16) and byte"

/* These types last as long as the process. */
const Type__Type *type_of_bytes(void);

/* A scalar or vector type, such as "uint", "unsigned int" or "float4"; else null. */
const Type__Type *type_builtin(const char *name);

/* Null for a format that clcap does not know. */
const Type__Type *type_of_pixel(const Cap__Image *image);

/* Whether fields lie in order within the type, so that it is safe to use. */
bool type_valid(const Type__Type *type);

/* The one field of a type that has no other and no padding, or null. */
const Type__Field *type_dense_field(const Type__Type *type);

bool type_has_floats(const Type__Type *type);
bool type_has_padding(const Type__Type *type);

/* Whether some part of it is of unknown meaning, as a union is. */
bool type_has_bytes(const Type__Type *type);

/* Whether two types have the same scalars at the same places, whatever their names. */
bool types_agree(const Type__Type *a, const Type__Type *b);

/* Whether two protobuf-c messages, such as types, hold the same. Either may be null. */
bool messages_equal(const void *a, const void *b);

/* How many scalars an element has. */
uint64_t type_width(const Type__Type *type);

/* What follows an element's name for one of its values: "", ".y", ".bias[2]". For the caller to free. */
char *field_path(const Type__Field *field, uint64_t index);

/* One element as a person would write it: 3, (1, 2, 4), {tag = 7, gain = 2}. Long arrays are cut after
 * `most` values. For the caller to free. */
char *element_text(const Type__Type *type, const void *bytes, uint64_t most);

#endif
