/* All that goes to standard error. Each line is escaped, so any text is safe to pass. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "failure.h"

/* Prints "sparsehist: FILE: message". `file` may be NULL. */
void report(const char *file, const char *format, ...) PRINTF_LIKE(2);

void report_warnings(const struct failure *failure, bool is_quiet);

/* Prints the error, or else the warnings, unless that was done. Only the status is left. */
void report_failure(struct failure *failure, bool is_quiet);

#endif
