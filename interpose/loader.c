#include "interpose/loader.h"

#include "base/dispatch.h"
#include "base/settings.h"
#include "base/text.h"
#include "format/array.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

static Dl_info own_place(void)
{
    Dl_info info = {};
    dladdr((void *)own_place, &info);
    return info;
}

bool loader_is_plumbing(const char *path)
{
    /* dladdr names the program by its argv[0], which it may have cleared. */
    return path && (!strcmp(path, own_place().dli_fname) || text_starts(basename(path), "libOpenCL"));
}

/* Keeps a handle only if it leads to OpenCL functions that are not a copy of ours. */
static void *open_if_real(const char *path, int flags)
{
    void *library = dlopen(path, RTLD_LAZY | flags);
    if (library && (!dlsym(library, "clGetPlatformIDs") || dlsym(library, "clInitLayerWithProperties"))) {
        dlclose(library);
        return nullptr;
    }
    return library;
}

struct loaded {
    char **paths;
    size_t count;
};

static int note_loaded(struct dl_phdr_info *info, size_t, void *context)
{
    struct loaded *loaded = context;
    char *path = strdup(info->dlpi_name);
    if (path && !ARRAY_ADD(loaded->paths, loaded->count, path))
        free(path);
    return 0;
}

/* The folders in which an object looks for libraries, other than through the system's cache. */
static Dl_serinfo *search_path(const char *object)
{
    void *library = dlopen(*object ? object : nullptr, RTLD_LAZY | RTLD_NOLOAD);
    Dl_serinfo sizes, *folders = nullptr;
    if (library && !dlinfo(library, RTLD_DI_SERINFOSIZE, &sizes) && (folders = malloc(sizes.dls_size))) {
        *folders = sizes;
        dlinfo(library, RTLD_DI_SERINFO, folders);
    }
    if (library)
        dlclose(library);
    return folders;
}

static void *open_in(const char *folder, size_t length)
{
    char *path = text_format("%.*s/" LOADER_NAME, (int)length, folder);
    void *library = path && length ? open_if_real(path, 0) : nullptr;
    free(path);
    return library;
}

/* Tries the run path of a loaded object: the folders that it searches and the C library does not. */
static void *open_in_run_path(const char *object, const Dl_serinfo *common)
{
    Dl_serinfo *folders = search_path(object);
    void *library = nullptr;
    for (unsigned i = 0; folders && !library && i < folders->dls_cnt; i++) {
        const char *folder = folders->dls_serpath[i].dls_name;
        unsigned match = 0;
        while (match < common->dls_cnt && strcmp(common->dls_serpath[match].dls_name, folder) != 0)
            match++;
        if (match == common->dls_cnt)
            library = open_in(folder, strlen(folder));
    }
    free(folders);
    return library;
}

/* The launcher puts this library first on the path under the loader's name, so the dynamic linker's own
 * search finds it. This repeats that search, in its order, from the second place on. */
static void *search_past_ourselves(const struct loaded *loaded)
{
    void *library = nullptr;
    for (const char *path = getenv("LD_LIBRARY_PATH"); !library && path && *path;) {
        size_t length = strcspn(path, ":");
        library = open_in(path, length);
        path += length + (path[length] != '\0');
    }
    Dl_serinfo *common = search_path("libc.so.6");
    for (size_t i = 0; common && !library && i < loaded->count; i++)
        library = open_in_run_path(loaded->paths[i], common);
    free(common);
    const char *system = getenv(VARIABLE_SYSTEM_LOADER);
    return library || !system ? library : open_if_real(system, 0);
}

void *loader_find(void)
{
    /* The next definition may be Oclgrind's or another tool's, rather than a loader's. */
    Dl_info following = {};
    void *function = dlsym(RTLD_NEXT, "clGetPlatformIDs"), *library = nullptr;
    if (function && dladdr(function, &following) &&
        (library = open_if_real(following.dli_fname, RTLD_NOLOAD)))
        return library;

    /* Python loads it privately, and a wheel may bring its own under another name. */
    struct loaded loaded = {};
    dl_iterate_phdr(note_loaded, &loaded);
    for (size_t i = loaded.count; !library && i-- > 0;)
        if (text_starts(basename(loaded.paths[i]), "libOpenCL"))
            library = open_if_real(loaded.paths[i], RTLD_NOLOAD);
    if (!library && !(library = open_if_real(LOADER_NAME, 0)))
        library = search_past_ourselves(&loaded);
    for (size_t i = 0; i < loaded.count; i++)
        free(loaded.paths[i]);
    free(loaded.paths);
    return library;
}

bool loader_preloaded_us(void)
{
    const char *preload = getenv("LD_PRELOAD");
    return preload && strstr(preload, basename(own_place().dli_fname));
}

static void get_ahead_of_oclgrind(char **arguments)
{
    Dl_info first = {};
    void *function = dlsym(RTLD_DEFAULT, "clEnqueueNDRangeKernel");
    const char *own = own_place().dli_fname, *preload = getenv("LD_PRELOAD");
    /* LD_PRELOAD splits at spaces; the launcher has made the bare name enough. */
    own = strchr(own, ' ') ? basename(own) : own;
    if (!function || !dladdr(function, &first) || !text_starts(basename(first.dli_fname), "liboclgrind-rt") ||
        !preload || text_starts(preload, own))
        return;
    char *reordered = text_format("%s:%s", own, preload);
    /* For a script, the arguments are by now its interpreter's. */
    char *program = realpath("/proc/self/exe", nullptr);
    if (reordered && program && !setenv("LD_PRELOAD", reordered, true))
        execv(program, arguments);
    free(reordered);
    free(program);
}

void loader_take_position(char **arguments)
{
    get_ahead_of_oclgrind(arguments);
    /* Our run path holds a link to this library under that name. Finding it there makes the name ours,
     * so that the program's own dlopen of it comes here, whatever the loader does with layers. */
    dlopen("libOpenCL.so", RTLD_LAZY | RTLD_NOLOAD);
    dlerror();
    /* A dlopen by any other name or path is seen as a layer. The last one is nearest the program. */
    char *own = realpath(own_place().dli_fname, nullptr);
    const char *layers = getenv("OPENCL_LAYERS");
    if (own && !(layers && strstr(layers, basename(own)))) {
        char *list = layers && *layers ? text_format("%s:%s", layers, own) : strdup(own);
        if (list)
            setenv("OPENCL_LAYERS", list, true);
        free(list);
    }
    free(own);
}
