/* What a build option is, for deciding which to pass to another driver. */
#ifndef ANALYSIS_OPTIONS_H
#define ANALYSIS_OPTIONS_H

#include "base/words.h"

enum option_class {
    OPTION_MACRO,
    OPTION_PATH,
    OPTION_LANGUAGE, /* -cl-std */
    OPTION_MATH,     /* allows results to change */
    OPTION_STANDARD, /* any other that every driver takes */
    OPTION_VENDOR,   /* harmless, but not taken everywhere */
    OPTION_UNSAFE,   /* unknown: it might name a file or load a plug-in, and is never passed on */
};

/* Classifies the option that starts at word `*index`, and moves `*index` to its last word. */
enum option_class option_classify(const struct words *words, size_t *index);

/* Drivers disagree on quoting, so a value that some could read as further options is not passed on. */
bool option_hides_another(const char *raw);

/* The options without those whose class is in the set `classes` (of 1 << class), for the caller to free.
 * Those are appended to `*removed`, unless that is null. */
char *options_without(const char *options, unsigned classes, char **removed);

#endif
