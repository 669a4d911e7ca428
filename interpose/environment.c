/* bash has a getenv and a setenv of its own, which take the place of the C library's and do not work until it
 * has started. These are local to this library, and lead all of its calls past them. */
#include <dlfcn.h>
#include <stdlib.h>

char *getenv(const char *name)
{
    return secure_getenv(name);
}

int setenv(const char *name, const char *value, int replace)
{
    typeof(setenv) *following = dlsym(RTLD_NEXT, "setenv");
    return following(name, value, replace);
}
