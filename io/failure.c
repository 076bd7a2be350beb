#include "failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool fail_because(struct failure *failure, unsigned cause, const char *file, const char *format,
                  ...)
{
    if (failure->cause)
        return false;
    failure->cause = cause;
    failure->file = file;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure->message, sizeof failure->message, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_errno(struct failure *failure, const char *file, const char *action, int code)
{
    return fail(failure, file, "cannot %s: %s", action, strerror(code));
}

bool fail_memory(struct failure *failure, const char *file)
{
    return fail(failure, file, "out of memory");
}

void add_remark(struct failure *failure, bool is_note, const char *file, const char *format, ...)
{
    struct warning warning = {file, .is_note = is_note};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.message, sizeof warning.message, format, arguments);
    va_end(arguments);
    for (unsigned i = 0; i < failure->warning_count; i++) {
        if (strcmp(failure->warnings[i].message, warning.message) == 0)
            return;
    }
    if (failure->warning_count < MAX_WARNINGS)
        failure->warnings[failure->warning_count++] = warning;
}
