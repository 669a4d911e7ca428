#include "export/literals.h"

#include "base/must.h"
#include "base/names.h"
#include "base/opencl.h"
#include "viewer/terminal.h"

#include <ctype.h>
#include <inttypes.h>

static bool is_plain(unsigned char letter)
{
    return letter >= ' ' && letter <= '~';
}

const char *literal_string(enum language language, const char *text)
{
    if (!text)
        return language == LANGUAGE_C ? "NULL" : "None";
    struct text_stream stream;
    FILE *out = text_begin(&stream);
    bool is_utf8 = language == LANGUAGE_PYTHON && !strcmp(valid_utf8(text), text);
    fputc('"', out);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (*at == '"' || *at == '\\' || (*at == '?' && language == LANGUAGE_C))
            fprintf(out, "\\%c", *at);
        else if (is_plain(*at) || (*at > 127 && is_utf8))
            fputc(*at, out);
        else
            fprintf(out, *at > 127 && language == LANGUAGE_PYTHON ? "\\udc%02x" : "\\%03o", *at);
    fputc('"', out);
    return transient(text_end(&stream));
}

const char *literal_remark(const char *text)
{
    enum { LONGEST = 200 };
    char *remark = must(strndup(text, LONGEST));
    for (char *at = remark; *at; at++)
        if (!is_plain(*at) || *at == '\\' || *at == '?')
            *at = '_';
    return transient(remark);
}

const char *literal_identifier(const char *name)
{
    enum { LONGEST = 60 };
    static const char *const taken =
        /* C, and its headers' macros */
        "auto break case char const continue default do double else enum extern float for goto if inline int "
        "long "
        "register restrict return short signed sizeof static struct switch typedef union unsigned void "
        "volatile "
        "while asm typeof typeof_unqual bool true false nullptr constexpr alignas alignof static_assert "
        "thread_local "
        "errno stdin stdout stderr linux unix i386 vector pixel size_t P_tmpdir L_tmpnam L_ctermid "
        /* Python */
        "False None True and as assert async await class def del elif except finally from global import in "
        "is "
        "lambda nonlocal not or pass raise try with yield bytes np cl "
        /* the templates */
        "kernel program buffer sub_buffer image shared_memory set_pointer set_memory set_value set_local "
        "set_sampler "
        "untouched_buffer create_kernel launch compare conclude";
    char *plain = must(strndup(name, LONGEST));
    for (char *at = plain; *at; at++)
        if (!is_plain(*at) || !isalnum((unsigned char)*at))
            *at = '_';
    bool has_small = false;
    for (const char *at = plain; *at; at++)
        has_small |= islower((unsigned char)*at) != 0;
    /* Names in capitals, and those that begin as OpenCL's or the compiler's do, may be macros. */
    bool risky = !isalpha((unsigned char)*plain) || text_starts(plain, "cl_") || text_starts(plain, "CL_") ||
                 (!has_small && strlen(plain) > 2);
    const char *result = transient(FORMAT(risky                         ? "arg_%s"
                                          : text_has_word(taken, plain) ? "%s_"
                                                                        : "%s",
                                          plain));
    free(plain);
    return result;
}

const char *literal_flags(enum language language, uint64_t flags, bool shared)
{
    const char *prefix = language == LANGUAGE_C ? "CL_MEM_" : shared ? "cl.svm_mem_flags." : "cl.mem_flags.";
    char *text = FORMAT("%s%s", prefix,
                        shared                      ? "READ_WRITE"
                        : flags & CL_MEM_READ_ONLY  ? "READ_ONLY"
                        : flags & CL_MEM_WRITE_ONLY ? "WRITE_ONLY"
                                                    : "READ_WRITE");
    if (shared && flags & CL_MEM_SVM_FINE_GRAIN_BUFFER)
        text_append(&text, " | ", "%sSVM_FINE_GRAIN_BUFFER", prefix);
    if (shared && flags & CL_MEM_SVM_ATOMICS)
        text_append(&text, " | ", "%sSVM_ATOMICS", prefix);
    return transient(text);
}

const char *literal_constant(enum language language, uint32_t value)
{
    static const struct {
        uint32_t last;
        const char *prefix, *family;
    } families[] = {{CL_ABGR, "CL_", "channel_order"},
                    {CL_FLOAT, "CL_", "channel_type"},
                    {CL_UNORM_INT_101010_2, nullptr, nullptr},
                    {CL_MEM_OBJECT_IMAGE1D_BUFFER, "CL_MEM_OBJECT_", "mem_object_type"},
                    {CL_ADDRESS_MIRRORED_REPEAT, "CL_ADDRESS_", "addressing_mode"},
                    {CL_FILTER_LINEAR, "CL_FILTER_", "filter_mode"}};
    const char *name = image_constant_name(value);
    if (name && language == LANGUAGE_C)
        return name;
    size_t i = 0;
    while (name && i + 1 < COUNT(families) && value > families[i].last)
        i++;
    /* PyOpenCL has no names for a few. */
    if (!name || !families[i].family || value == CL_ARGB || value == CL_DEPTH)
        return transient(FORMAT("0x%" PRIX32, value));
    return transient(FORMAT("cl.%s.%s", families[i].family, name + strlen(families[i].prefix)));
}

void literal_python_text(FILE *out, const char *text, size_t size)
{
    bool raw = !memmem(text, size, "'''", 3) && (!size || !strchr("'\\", text[size - 1]));
    for (size_t i = 0; i < size; i++)
        raw &= is_plain(text[i]) || text[i] == '\n' || text[i] == '\t';
    fputs(raw ? "rb'''" : "b'''", out);
    for (const unsigned char *at = (const unsigned char *)text; size--; at++)
        if (!raw && (*at == '\\' || *at == '\''))
            fprintf(out, "\\%c", *at);
        else
            fprintf(out,
                    is_plain(*at) || *at == '\n' || *at == '\t' ? "%c"
                    : *at == '\r'                               ? "\\r"
                                                                : "\\x%02x",
                    *at);
    fputs("'''", out);
}
