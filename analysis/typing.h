/* Gives each argument of a call its name and type, from the best evidence that the capture has. */
#ifndef ANALYSIS_TYPING_H
#define ANALYSIS_TYPING_H

#include "analysis/types.h"
#include "format/call.h"

enum type_origin { TYPE_UNKNOWN, TYPE_FROM_SOURCE, TYPE_FROM_DRIVER, TYPE_FROM_IMAGE, TYPE_FROM_USER };

struct typed_argument {
    const char *name;       /* "" if unknown */
    const char *declared;   /* its type as the source or the driver spells it, or "" */
    const Type__Type *type; /* of the value or of each element; bytes if the origin is TYPE_UNKNOWN */
    enum type_origin origin;
    const char *doubt; /* why a type that was found is not used, or null */
};

struct typed_call {
    struct typed_argument *arguments;
    const Type__Signature *signature; /* null unless the source gave one that fits the call */
    const Type__Reply *program;       /* all that the same parse found */
    uint64_t source_build;            /* where that was found */
    struct failure why_not;           /* why there is none */
};

/* Parses each build at most once. What it returns is valid until it closes. */
struct typing;

/* `overrides` are the user's ARG=TYPE, and must outlive it. */
struct typing *typing_open(struct reader *reader, char *const *overrides, size_t count);
void typing_close(struct typing *typing);

/* An override by its place, or null after the last. */
const char *typing_override(const struct typing *typing, size_t index);

/* Whether each override names an argument and a type of some chosen call. */
struct choice;
bool typing_check(struct typing *typing, const struct choice *choice, struct failure *why);

void typing_apply(struct typing *typing, const struct call *call, struct typed_call *typed);

/* Without a parse: only what the driver told. */
void typing_apply_quickly(const struct call *call, struct typed_call *typed);

/* Keeps only the types that hold for both calls, which have `count` arguments. */
void typed_call_reconcile(struct typed_call *typed, const struct typed_call *other, size_t count);

void typed_call_free(struct typed_call *typed);

/* An argument by its index or name. */
bool typed_call_find(const struct typed_call *typed, const struct call *call, const char *text, size_t *index,
                     struct failure *why);

/* Its name, or else "arg3"; valid until the next call. */
const char *argument_label(const struct typed_call *typed, size_t index);

/* Why an argument's origin is TYPE_UNKNOWN; the words follow "since". */
const char *argument_why_untyped(const struct typed_call *typed, size_t index);

#endif
