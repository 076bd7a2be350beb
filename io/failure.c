#include "failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 4, 0))) static void record(struct failure *failure, unsigned cause,
                                                         const char *file, const char *format,
                                                         va_list arguments)
{
    if (failure->cause)
        return;
    failure->cause = cause;
    failure->file = file;
    vsnprintf(failure->message, sizeof failure->message, format, arguments);
}

bool fail(struct failure *failure, const char *file, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(failure, CAUSE_OTHER, file, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_because(struct failure *failure, unsigned cause, const char *file, const char *format,
                  ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(failure, cause, file, format, arguments);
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

__attribute__((format(printf, 3, 0))) static void
keep(struct failure *failure, struct warning warning, const char *format, va_list arguments)
{
    vsnprintf(warning.message, sizeof warning.message, format, arguments);
    for (unsigned i = 0; i < failure->warning_count; i++) {
        if (strcmp(failure->warnings[i].message, warning.message) == 0)
            return;
    }
    if (failure->warning_count < MAX_WARNINGS)
        failure->warnings[failure->warning_count++] = warning;
}

void add_note(struct failure *failure, const char *file, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    keep(failure, (struct warning){file, .is_note = true}, format, arguments);
    va_end(arguments);
}

void add_warning(struct failure *failure, const char *file, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    keep(failure, (struct warning){.file = file}, format, arguments);
    va_end(arguments);
}
