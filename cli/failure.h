/* Why a job stopped. A function that can fail returns false and has filled one of these. */
#ifndef CLI_FAILURE_H
#define CLI_FAILURE_H

#include <sparsehist.h>
#include <stdbool.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

enum exit_status {
    STATUS_DONE = 0,
    STATUS_FILE = 1,
    STATUS_USAGE = 2,
    STATUS_NO_DEVICE = 3,
};

enum {
    MAX_WARNINGS = 12
};

struct warning {
    const char *file;
    bool is_note; /* of --verbose */
    char message[256];
};

struct failure {
    enum exit_status status;
    const char *file; /* NULL if no file is to blame */
    char message[768];
    bool is_truncation;
    bool deserves_hint; /* at --help: it is wrong usage, whatever the files */
    /* They wait here, because a job that fails is to say only why. */
    struct warning warnings[MAX_WARNINGS];
    unsigned warning_count;
};

/* Each returns false. The first failure stands: later ones are its consequences. */
bool fail(struct failure *failure, const char *file, const char *format, ...) PRINTF_LIKE(3);
bool fail_usage(struct failure *failure, const char *file, const char *format, ...) PRINTF_LIKE(3);
bool fail_errno(struct failure *failure, const char *file, const char *action, int code);
bool fail_memory(struct failure *failure, const char *file);
bool fail_library(struct failure *failure, const char *file, const sparsehist_error *error);

/* For what has been reported already. */
bool fail_quietly(struct failure *failure, enum exit_status status);

void add_note(struct failure *failure, const char *file, const char *format, ...) PRINTF_LIKE(3);

/* Each different warning is given once. */
void add_warning(struct failure *failure, const char *file, const char *format, ...) PRINTF_LIKE(3);

#endif
