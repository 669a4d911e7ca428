/* What `clcap why` concludes about one call or build. */
#ifndef WHY_ANSWER_H
#define WHY_ANSWER_H

#include "analysis/result.h"
#include "why/variants.h"

#include <json-c/json.h>

enum cause {
    CAUSE_NONE,
    CAUSE_ROUNDING,
    CAUSE_UNDECIDED,
    CAUSE_KERNEL,
    CAUSE_HOST,
    CAUSE_OPTIONS,
    CAUSE_DRIVER
};

/* A failure that can be brought about again, which is what `reduce` must keep. */
struct symptom {
    enum symptom_kind {
        SYMPTOM_NONE,
        SYMPTOM_GUARD,    /* the first finding, between guard bands */
        SYMPTOM_OCLGRIND, /* the first finding, under Oclgrind */
        SYMPTOM_CRASH,
        SYMPTOM_HANG,
        SYMPTOM_NAN,
        SYMPTOM_DIFFERENCE /* from what the reference gives */
    } kind;
    struct target *target, *reference;
    enum variant variant; /* of the reference's build */
};

struct lines {
    char **items;
    size_t count;
};

struct answer {
    uint64_t number;
    bool is_build;
    const char *kernel;
    enum cause cause;
    char *summary; /* null until something is concluded */
    char *chosen;  /* why this call was picked, if the user named none */
    struct findings findings;
    struct lines evidence, ruled_out, unchecked;
    char *next; /* a command, or advice */
    struct symptom symptom;
    bool simulable; /* Oclgrind can check the call */
};

[[gnu::format(printf, 2, 3)]]
void lines_add(struct lines *lines, const char *format, ...);
void lines_free(struct lines *lines);

/* Replaces any earlier conclusion. */
[[gnu::format(printf, 3, 4)]]
void answer_conclude(struct answer *answer, enum cause cause, const char *format, ...);
[[gnu::format(printf, 2, 3)]]
void answer_suggest(struct answer *answer, const char *format, ...);

const char *cause_name(enum cause cause);
enum exit_status cause_status(enum cause cause);

/* The summary and the lines under it, safe for a terminal; for the caller to free. */
char *answer_text(const struct answer *answer);
json_object *answer_json(const struct answer *answer);
void answer_free(struct answer *answer);

#endif
