#include "base/dispatch.h"

#include <dlfcn.h>

void dispatch_fill(cl_icd_dispatch *table, void *library)
{
#define PASSED(version, result, name, ...) table->name = (typeof(table->name))dlsym(library, #name);
#define HOOKED PASSED
#include "base/entry_points.inc"
    PASSED("2.0", void, clSVMFree, )
    PASSED("1.0", cl_int, clUnloadCompiler, )
    dlerror();
}
