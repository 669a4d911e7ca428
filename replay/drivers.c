#include "replay/drivers.h"

#include "base/must.h"
#include "base/places.h"

#include <ctype.h>
#include <dirent.h>
#include <libgen.h>
#include <unistd.h>

#define OCLGRIND "liboclgrind-rt-icd.so"

/* "libpocl.so.2" and "libpocl.so.2.12.0" are one library on the search path. */
static bool same_bare_name(const char *a, const char *b)
{
    const char *suffix = strstr(a, ".so");
    return suffix && !strchr(a, '/') && !strncmp(a, b, suffix + strlen(".so") - a);
}

/* Two files may register one driver. */
static void add(struct drivers *drivers, const char *library)
{
    char *real = strchr(library, '/') ? realpath(library, nullptr) : nullptr;
    bool known = !*library;
    for (size_t i = 0; !known && i < drivers->count; i++) {
        char *other = real ? realpath(drivers->libraries[i], nullptr) : nullptr;
        known = !strcmp(drivers->libraries[i], library) || same_bare_name(drivers->libraries[i], library) ||
                (other && !strcmp(other, real));
        free(other);
    }
    if (!known)
        APPEND(drivers->libraries, drivers->count, real && *library != '/' ? COPY(real) : COPY(library));
    free(real);
}

static void add_registered(struct drivers *drivers, const char *path)
{
    enum { LONGEST = 8192 };
    size_t size = 0;
    char *text = text_read_file(path, LONGEST, &size);
    if (!text)
        return;
    for (size = strcspn(text, "\n"); size && isspace((unsigned char)text[size - 1]);)
        size--;
    text[size] = '\0';
    add(drivers, text);
    free(text);
}

static bool add_folder(struct drivers *drivers, const char *folder)
{
    struct dirent **entries = nullptr;
    int count = scandir(folder, &entries, nullptr, alphasort);
    for (int i = 0; i < count; i++) {
        char *path = FORMAT("%s/%s", folder, entries[i]->d_name);
        if (text_ends(path, ".icd"))
            add_registered(drivers, path);
        free(path);
        free(entries[i]);
    }
    free(entries);
    return count >= 0;
}

static void add_oclgrind(struct drivers *drivers)
{
    static const char *const folders[] = {"lib/oclgrind", "lib", "lib64"};
    for (size_t i = 0; i < drivers->count; i++)
        if (text_ends(drivers->libraries[i], OCLGRIND))
            return;
    char *program = place_on_path("oclgrind"), *real = program ? realpath(program, nullptr) : nullptr;
    const char *prefix = real ? dirname(dirname(real)) : "/usr";
    for (size_t i = 0, before = drivers->count; i < COUNT(folders) && drivers->count == before; i++) {
        char *path = FORMAT("%s/%s/" OCLGRIND, prefix, folders[i]);
        if (!access(path, R_OK))
            add(drivers, path);
        free(path);
    }
    free(real);
    free(program);
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : nullptr;
}

struct drivers drivers_find(void)
{
    struct drivers drivers = {};
    char *files = COPY(variable("OCL_ICD_FILENAMES") ? variable("OCL_ICD_FILENAMES") : "");
    for (char *rest = files, *file; (file = strsep(&rest, ":"));)
        add(&drivers, file);
    free(files);
    const char *chosen = variable("OCL_ICD_VENDORS");
    const char *folder =
        variable("OPENCL_VENDOR_PATH") ? variable("OPENCL_VENDOR_PATH") : "/etc/OpenCL/vendors";
    if (!chosen) {
        add_folder(&drivers, folder);
        char *conda =
            variable("CONDA_PREFIX") ? FORMAT("%s/etc/OpenCL/vendors", variable("CONDA_PREFIX")) : nullptr;
        if (conda)
            add_folder(&drivers, conda);
        free(conda);
    } else if (text_ends(chosen, ".icd")) {
        char *path =
            strchr(chosen, '/') || !access(chosen, R_OK) ? COPY(chosen) : FORMAT("%s/%s", folder, chosen);
        add_registered(&drivers, path);
        free(path);
    } else if (!add_folder(&drivers, chosen)) {
        add(&drivers, chosen);
    }
    add_oclgrind(&drivers);
    return drivers;
}

void drivers_free(struct drivers *drivers)
{
    for (size_t i = 0; i < drivers->count; i++)
        free(drivers->libraries[i]);
    free(drivers->libraries);
    *drivers = (struct drivers){};
}
