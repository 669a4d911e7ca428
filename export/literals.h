/* Spells what a capture holds in C or Python, so that none of it can become code. */
#ifndef EXPORT_LITERALS_H
#define EXPORT_LITERALS_H

#include "analysis/typing.h"

#include <stdio.h>

enum language { LANGUAGE_C, LANGUAGE_PYTHON };

/* The strings here are transient, as viewer/terminal.h has it. */

/* A string literal; for null, the language's null. */
const char *literal_string(enum language language, const char *text);

/* Text that can follow // or # on a line. */
const char *literal_remark(const char *text);

/* The name, if a variable may have it in either language; else something like it. */
const char *literal_identifier(const char *name);

const char *literal_flags(enum language language, uint64_t flags, bool shared);

/* An image's type, channel order or channel type, or a sampler's mode. */
const char *literal_constant(enum language language, uint32_t value);

/* The layout of one element, as Python's struct module has it. */
const char *literal_layout(const Type__Type *type);

/* Declares a variable that has the bytes of a value, by its type where that can be exact. Returns whether
 * Python's struct module is needed. */
bool literal_declare(enum language language, FILE *out, const char *name, const struct typed_argument *typed,
                     ProtobufCBinaryData value);

/* A Python bytes literal, as readable as the bytes allow. */
void literal_python_text(FILE *out, const char *text, size_t size);

#endif
