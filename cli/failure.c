#include "failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 4, 0))) static void record(struct failure *failure,
                                                         enum exit_status status, const char *file,
                                                         const char *format, va_list arguments)
{
    if (failure->status != STATUS_DONE)
        return;
    failure->status = status;
    failure->file = file;
    failure->deserves_hint = status == STATUS_USAGE && !file;
    vsnprintf(failure->message, sizeof failure->message, format, arguments);
}

bool fail(struct failure *failure, const char *file, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(failure, STATUS_FILE, file, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_usage(struct failure *failure, const char *file, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(failure, STATUS_USAGE, file, format, arguments);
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

bool fail_library(struct failure *failure, const char *file, const sparsehist_error *error)
{
    switch (error->status) {
    case SPARSEHIST_ERROR_NO_DEVICE:
        fail(failure, NULL, "the device is not available: %s", error->message);
        failure->status = STATUS_NO_DEVICE;
        return false;
    case SPARSEHIST_ERROR_UNSUITED:
        return fail_usage(failure, file, "%s", error->message);
    case SPARSEHIST_ERROR_NEGATIVE:
        return fail(failure, file, "%s; use --color linked", error->message);
    default:
        return fail(failure, file, "%s", error->message);
    }
}

bool fail_quietly(struct failure *failure, enum exit_status status)
{
    failure->status = status;
    return false;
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
