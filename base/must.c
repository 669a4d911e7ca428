#include "base/must.h"

#include <protobuf-c/protobuf-c.h>
#include <stdarg.h>

void must_die(void)
{
    fputs("clcap: out of memory\n", stderr);
    exit(EXIT_TROUBLE);
}

char *must_format_list(const char *format, va_list arguments)
{
    char *text = nullptr;
    return must(vasprintf(&text, format, arguments) < 0 ? nullptr : text);
}

FILE *text_begin(struct text_stream *stream)
{
    return stream->file = must(open_memstream(&stream->text, &stream->size));
}

char *text_end(struct text_stream *stream)
{
    if (fclose(stream->file))
        must_die();
    return stream->text;
}

void text_append(char **text, const char *separator, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *more = must_format_list(format, arguments);
    va_end(arguments);
    size_t length = *text ? strlen(*text) : 0;
    separator = length ? separator : "";
    *text = must(realloc(*text, length + strlen(separator) + strlen(more) + 1));
    memcpy(stpcpy(*text + length, separator), more, strlen(more) + 1);
    free(more);
}

void *message_copy(const void *message)
{
    if (!message)
        return nullptr;
    uint8_t *packed = NEW_ARRAY(uint8_t, protobuf_c_message_get_packed_size(message));
    size_t size = protobuf_c_message_pack(message, packed);
    void *copy = must(
        protobuf_c_message_unpack(((const ProtobufCMessage *)message)->descriptor, nullptr, size, packed));
    free(packed);
    return copy;
}

void message_set_text(char **field, char *text)
{
    if (*field != protobuf_c_empty_string)
        free(*field);
    *field = text;
}
