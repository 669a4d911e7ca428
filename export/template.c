#include "export/template.h"

#include "base/must.h"

const char template_repro_c[] = {
#embed "templates/repro.c.in" suffix(, 0)
};
const char template_repro_py[] = {
#embed "templates/repro.py.in" suffix(, 0)
};
const char template_cmakelists_txt[] = {
#embed "templates/CMakeLists.txt.in" suffix(, 0)
};

static bool has_any(const char *features, char *words)
{
    for (const char *word; (word = strsep(&words, " "));)
        if (text_has_word(features, word))
            return true;
    return false;
}

bool template_expand(FILE *out, const char *template, const char *mark, const char *features,
                     bool (*insert)(void *context, FILE *out, const char *name), void *context)
{
    char *copy = COPY(template), *rest = copy;
    int skipping = 0; /* how deep within the part that is left out */
    bool sound = true;
    for (char *line; sound && (line = strsep(&rest, "\n")) && rest;) {
        char *order = text_starts(line, mark) ? line + strlen(mark) : nullptr;
        if (!order && !skipping)
            fprintf(out, "%s\n", line);
        else if (order && text_starts(order, "if "))
            skipping += skipping || !has_any(features, order + strlen("if "));
        else if (order && !strcmp(order, "end"))
            skipping -= skipping > 0;
        else if (!skipping)
            sound = insert(context, out, order + strlen("insert "));
    }
    free(copy);
    return sound;
}
