/* A kernel's names and source end up in Oclgrind's log, so the log is a stranger's text. */
#include "analysis/oclgrind_log.h"

#include "base/must.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = must(strndup((const char *)data, size));
    struct oclgrind_log log = oclgrind_log_parse(text);
    for (size_t i = 0; i < log.count; i++) {
        const struct log_entry *entry = &log.entries[i];
        const char *lines[] = {entry->headline,        entry->space,          entry->detail,
                               entry->actors[0].file,  entry->actors[1].file, entry->actors[0].quoted,
                               entry->actors[1].quoted};
        for (size_t k = 0; k < COUNT(lines); k++)
            if (lines[k] && strchr(lines[k], '\n'))
                abort();
    }
    free(log.entries);
    free(text);
    return 0;
}
