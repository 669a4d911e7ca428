#include "interpose/caches.h"

#include "base/run.h"
#include "base/tree.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RANDOM_PART "XXXXXX"

static char folder[64];
static pid_t owner;

static void name_folder(void)
{
    snprintf(folder, sizeof folder, P_tmpdir "/clcap-cache-%d-" RANDOM_PART, getpid());
}

void caches_bypass(void)
{
    name_folder();
    if (mkdtemp(folder))
        run_bypass_caches(folder);
}

void caches_recognize(void)
{
    const char *present = getenv("XDG_CACHE_HOME");
    name_folder();
    size_t length = strlen(folder), fixed = length - strlen(RANDOM_PART);
    if (present && strlen(present) == length && !strncmp(present, folder, fixed) &&
        !strchr(present + fixed, '/')) {
        memcpy(folder, present, length);
        owner = getpid();
    }
}

void caches_remove(void)
{
    if (owner && owner == getpid())
        remove_tree(folder);
}
