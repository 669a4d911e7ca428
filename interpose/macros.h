/* Works out which files `#include MACRO` may name.
 *
 * No condition is evaluated, so a macro may have several definitions. Expansions are tried in every order
 * and with every definition, which finds the compiler's answer among a few wrong ones. */
#ifndef INTERPOSE_MACROS_H
#define INTERPOSE_MACROS_H

struct macros {
    struct macro *table; /* starts null */
};

/* `definition` is what follows #define. These return false when out of memory. */
bool macros_define(struct macros *macros, const char *definition);

/* Calls `found` with each "name" or <name> that `text` may expand to, without those marks. */
bool macros_expand(const struct macros *macros, const char *text,
                   bool (*found)(void *context, const char *name), void *context);

void macros_free(struct macros *macros);

#endif
