/* A program's macros, and which of the device's or the compiler's own each one depends on. */
#ifndef ANALYSIS_PARSER_MACROS_H
#define ANALYSIS_PARSER_MACROS_H

#include "analysis/types.pb-c.h"

/* A bit for each open macro: one that only a driver's compiler knows. The last stands for all further ones.
 */
typedef uint64_t causes;
enum { MOST_OPEN = 63 };

/* A macro that the device's record settles, and that another device may have otherwise. */
constexpr causes CAUSE_DEVICE = UINT64_C(1) << MOST_OPEN;

struct open_macro {
    const char *name;
    bool valued; /* its value counts, and not only whether it is defined */
};

/* Never freed: the parser ends after one answer. */
struct macros {
    struct macro *table;
    const char *version; /* the program's -cl-std, or null */
    uint64_t visit;
    char **met; /* the names that the last test or use came across */
    size_t met_count;
    bool pastes; /* it came across ## */
    struct open_macro open[MOST_OPEN];
    size_t open_count;
    char **tested; /* the device's macros and the open ones that some #if depends on */
    size_t tested_count;
};

struct macros *macros_create(const Type__Request *request);

/* `text` is the rest of a #define. */
struct macro *macros_define(struct macros *macros, const char *text);

/* The source defines it if nothing else has, as with an include guard. */
void macros_note_guard(struct macros *macros, const char *name);

/* Whether OpenCL compilers define it. */
enum answer { NEVER, MAYBE, ALWAYS };
enum answer macros_defined(struct macros *macros, const char *name);

/* Returns whether any is new. */
bool macro_add_causes(struct macro *macro, causes added);

/* The causes of an #if's expression, and of other text. Only once every definition has been noted. */
causes macros_test(struct macros *macros, const char *text);
causes macros_use(struct macros *macros, const char *text);

/* Whether the last of those came across a name, in its text or through macros. */
bool macros_met(struct macros *macros, const char *name);

#endif
