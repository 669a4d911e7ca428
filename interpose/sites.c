#include "interpose/sites.h"

#include "format/array.h"
#include "format/table.h"
#include "interpose/loader.h"
#include "interpose/recorder.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>

/* The depth includes clcap's and the loader's own frames, which are then left out. */
enum { DEPTH = 12, MOST_SITES = 65536 };

struct site {
    void *stack[DEPTH];
    uint64_t number;
    UT_hash_handle hh;
};

static void write_site(const struct site *site)
{
    Cap__Frame frames[DEPTH], *listed[DEPTH];
    Cap__Site record = CAP__SITE__INIT;
    char *program = realpath("/proc/self/exe", nullptr);
    record.frames = listed;
    for (size_t i = 0; i < DEPTH && site->stack[i]; i++) {
        Dl_info info;
        struct link_map *module = nullptr;
        if (!dladdr1(site->stack[i], &info, (void **)&module, RTLD_DL_LINKMAP) ||
            loader_is_plumbing(info.dli_fname))
            continue;
        Cap__Frame *frame = listed[record.n_frames++] = &frames[i];
        cap__frame__init(frame);
        frame->module = *module->l_name ? module->l_name : program;
        frame->address = (uintptr_t)site->stack[i] - module->l_addr;
        frame->symbol = (char *)info.dli_sname;
    }
    recorder_write(RECORD_SITE, site->number, &record, false);
    free(program);
}

uint64_t site_of_caller(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct site *sites;
    void *stack[DEPTH] = {};
    struct site *site = nullptr;
    backtrace(stack, DEPTH);
    pthread_mutex_lock(&lock);
    HASH_FIND(hh, sites, stack, sizeof stack, site);
    if (!site && HASH_COUNT(sites) < MOST_SITES && (site = malloc(sizeof *site))) {
        memcpy(site->stack, stack, sizeof stack);
        site->number = HASH_COUNT(sites) + 1;
        HASH_ADD(hh, sites, stack, sizeof stack, site);
        if (TABLE_ADDED(site)) {
            write_site(site);
        } else {
            free(site);
            site = nullptr;
        }
    }
    pthread_mutex_unlock(&lock);
    return site ? site->number : 0;
}
