#include "report.h"

#include <stdarg.h>
#include <stdio.h>

#include "text/style.h"

void report(const char *file, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    fputs("sparsehist: ", stderr);
    if (file) {
        print_escaped(stderr, ESCAPE_TERMINAL, file);
        fputs(": ", stderr);
    }
    print_escaped(stderr, ESCAPE_TERMINAL, message);
    fputc('\n', stderr);
}

void report_warnings(const struct failure *failure, bool is_quiet)
{
    for (unsigned i = 0; i < failure->warning_count; i++) {
        if (!is_quiet || failure->warnings[i].is_note)
            report(failure->warnings[i].file, "%s", failure->warnings[i].message);
    }
}

void report_failure(struct failure *failure, bool is_quiet)
{
    if (*failure->message)
        report(failure->file, "%s", failure->message);
    else
        report_warnings(failure, is_quiet);
    *failure = (struct failure){failure->status, .deserves_hint = failure->deserves_hint};
}
