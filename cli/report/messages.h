/* Failures in the command's words, and all that goes to standard error. */
#ifndef CLI_REPORT_MESSAGES_H
#define CLI_REPORT_MESSAGES_H

#include "io/failure.h"

enum exit_status {
    STATUS_DONE = 0,
    STATUS_FILE = 1,
    STATUS_USAGE = 2,
    STATUS_NO_DEVICE = 3,
};

enum {
    CAUSE_COMMAND_LINE = CAUSE_OF_CALLER, /* wrong usage, whatever the files */
    CAUSE_USAGE,
    CAUSE_NO_DEVICE,
};

/* Both return false. */
bool fail_usage(struct failure *failure, const char *file, const char *format, ...) PRINTF_LIKE(3);
bool fail_library(struct failure *failure, const char *file, const sparsehist_error *error);

enum exit_status exit_status_of(const struct failure *failure);

/* The failure's message, with the option that would help. */
struct explanation {
    char text[1024];
};

struct explanation explain(const struct failure *failure);

/* Prints "sparsehist: FILE: message", escaped, so any text is safe to pass. `file` may be NULL. */
void report(const char *file, const char *format, ...) PRINTF_LIKE(2);
void report_warnings(const struct failure *failure, bool is_quiet);

/* Prints the error, or else the warnings, unless that was done. Only the cause is left. */
void report_failure(struct failure *failure, bool is_quiet);

#endif
