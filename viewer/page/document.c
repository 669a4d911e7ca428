#include "viewer/page/document.h"

#include "base/must.h"
#include "viewer/page/store.h"

#include <inttypes.h>

#define STYLES_MARK "<!-- styles -->"
#define SCRIPTS_MARK "<!-- data and scripts -->"

static void write_styles(FILE *out)
{
    for (const struct asset *asset = PAGE_ASSETS; asset->name; asset++)
        if (text_ends(asset->name, ".css"))
            fprintf(out, "<style>\n%s</style>\n", asset->text);
}

/* An import map lets the modules find one another inside one file, so that the build needs no bundler. */
static void write_scripts(FILE *out)
{
    const char *separator = "";
    fputs("<script type=\"importmap\">{\"imports\": {", out);
    for (const struct asset *asset = PAGE_ASSETS; asset->name; asset++) {
        if (!text_ends(asset->name, ".js"))
            continue;
        size_t size = strlen(asset->text);
        char *encoded = must(malloc(base64_size(size) + 1));
        base64_encode(asset->text, size, encoded);
        fprintf(out, "%s\n\"clcap/%s\": \"data:text/javascript;base64,%.*s\"", separator, asset->name,
                (int)base64_size(size), encoded);
        free(encoded);
        separator = ",";
    }
    fputs("}}</script>\n<script type=\"module\" async>import \"clcap/main.js\";</script>\n", out);
}

/* Writes the text up to a mark, and returns what follows the mark. */
static const char *write_until(FILE *out, const char *text, const char *mark)
{
    const char *found = strstr(text, mark);
    fwrite(text, 1, found - text, out);
    return found + strlen(mark);
}

void document_write(FILE *out, const char *data, size_t size, size_t urgent, uint64_t root)
{
    const struct asset *frame = PAGE_ASSETS;
    while (strcmp(frame->name, "page.html") != 0)
        frame++;
    const char *rest = write_until(out, frame->text, STYLES_MARK);
    write_styles(out);
    rest = write_until(out, rest, SCRIPTS_MARK);
    fprintf(out, "<script type=\"text/plain\" id=\"urgent\" data-from=\"%zu\" data-root=\"%" PRIu64 "\">",
            urgent, root);
    fwrite(data + urgent, 1, size - urgent, out);
    fputs("</script>\n", out);
    write_scripts(out);
    fputs("<script type=\"text/plain\" id=\"bulk\">", out);
    fwrite(data, 1, urgent, out);
    fputs("</script>", out);
    fputs(rest, out);
}

size_t document_overhead(void)
{
    struct text_stream stream;
    document_write(text_begin(&stream), "", 0, 0, UINT64_MAX);
    free(text_end(&stream));
    return stream.size;
}
