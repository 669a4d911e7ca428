/* Finds the parts of a source that may be built otherwise by another device or compiler: the #if chains that
 * test their macros, and all that uses a macro defined in one. It reads every branch that may be taken,
 * so it errs towards more, and holds for every parse. */
#ifndef ANALYSIS_PARSER_CONDITIONS_H
#define ANALYSIS_PARSER_CONDITIONS_H

#include "analysis/parser/macros.h"
#include "analysis/parser/texts.h"

/* A macro of this name stands for every #pragma pack. */
#define PACKING "pack"

struct place {
    const struct text *text;
    size_t offset;
};

/* Never freed: the parser ends after one answer. */
struct conditions {
    struct texts texts;
    struct macros *macros;
    struct chain *chains, **varying; /* the latter have causes */
    struct definition *definitions;
    size_t chain_count, varying_count, definition_count;
};

void conditions_find(struct conditions *all, const Type__Request *request);

/* The causes of the chains that reach into a stretch of text. What lies at `built`, if that has a text, was
 * built wherever the kernel runs; so was any chain of one branch around it. */
causes conditions_between(const struct conditions *all, struct place start, size_t end, struct place built);

/* Each header that a stretch of text may include, and then null. `*position` starts at 0. */
const struct text *conditions_next_header(const struct conditions *all, struct place start, size_t end,
                                          size_t *position);

#endif
