#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_describe(sparsehist_error *error, sparsehist_status status, const char *format, ...)
{
    if (!error)
        return;
    error->status = status;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}
