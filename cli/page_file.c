#include "cli/page_file.h"

#include "viewer/page.h"

#include <fnmatch.h>
#include <sys/stat.h>

bool page_file_open(struct output *output, const char *path, bool force)
{
    struct stat status;
    bool precious = fnmatch("*.htm?(l)", path, FNM_CASEFOLD | FNM_EXTMATCH) != 0 && !stat(path, &status) &&
                    status.st_size;
    return output_open(output, path, force, precious);
}

bool page_parse_budget(const char *text, uint64_t *budget, struct failure *why)
{
    return parse_size(text, budget, why) &&
           ((*budget >= PAGE_LEAST_BUDGET && *budget <= PAGE_MOST_BUDGET) ||
            FAIL(why, "a page takes from %s to %s, the most that browsers can load",
                 human_size(PAGE_LEAST_BUDGET), human_size(PAGE_MOST_BUDGET)));
}
