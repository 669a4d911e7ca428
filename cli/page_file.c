#include "cli/page_file.h"

#include <fnmatch.h>
#include <sys/stat.h>

bool page_file_open(struct output *output, const char *path, bool force)
{
    struct stat status;
    bool precious = fnmatch("*.htm?(l)", path, FNM_CASEFOLD | FNM_EXTMATCH) != 0 && !stat(path, &status) &&
                    status.st_size;
    return output_open(output, path, force, precious);
}
