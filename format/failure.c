#include "format/failure.h"

#include <stdarg.h>
#include <stdio.h>

void failure_set(struct failure *why, const char *format, ...)
{
    struct failure made;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.text, sizeof made.text, format, arguments);
    va_end(arguments);
    *why = made;
}
