#include "analysis/parser/overlay.h"

#include "base/must.h"
#include "base/places.h"

#include <ctype.h>
#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWN_HEADERS "/clang-headers"

enum { OVERLAY_FILE = 1, WORKING_DIRECTORY = 3 };

static const char *arguments[] = {"-ivfsoverlay", nullptr,     "-Xclang", nullptr,
                                  "-isystem",     OWN_HEADERS, nullptr};

/* Clang would carry on without an overlay that it cannot read, so only plain names go into it. */
static int is_plain(const struct dirent *entry)
{
    for (const char *at = entry->d_name; *at; at++)
        if (iscntrl((unsigned char)*at) || *at == '"' || *at == '\\')
            return false;
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* From inside the root. Clang 14 crashes if "/" itself is mapped, so each of its entries is. */
static bool write_overlay(const char *path, struct failure *why)
{
    char *text =
        COPY("{version: 0, fallthrough: false, overlay-relative: true, use-external-names: false, roots: [\n"
             "{type: directory-remap, name: \"" OWN_HEADERS "\", external-contents: clang}");
    struct dirent **entries = nullptr;
    for (int i = 0, count = scandir(".", &entries, is_plain, nullptr); i < count; i++) {
        const char *name = entries[i]->d_name;
        struct stat status;
        text_append(&text, ",\n", "{type: %s, name: \"/%s\", external-contents: \"root/%s\"}",
                    !stat(name, &status) && S_ISDIR(status.st_mode) ? "directory-remap" : "file", name, name);
        free(entries[i]);
    }
    text_append(&text, "", "]}\n");
    bool written = write_new_file(path, text, strlen(text), why);
    free(entries);
    free(text);
    return written;
}

bool overlay_enter(const char *folder, const char *directory, struct failure *why)
{
    arguments[OVERLAY_FILE] = FORMAT("%s/overlay.yaml", folder);
    arguments[WORKING_DIRECTORY] = FORMAT("-working-directory=%s", directory);
    if (chdir(folder) || symlink(CLANG_HEADERS, "clang") || chdir("root"))
        return FAIL(why, "cannot prepare %s: %m", folder);
    /* Before it reads the overlay, clang looks from the real directory for a precompiled form of a forced
     * include. */
    return write_overlay(arguments[OVERLAY_FILE], why) &&
           (!directory[1] || !chdir(directory + 1) || FAIL(why, "cannot enter %s: %m", directory));
}

const char *const *overlay_arguments(void)
{
    return arguments;
}
