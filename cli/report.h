/* All that goes to standard error. Each line is escaped, so any text is safe to pass. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "failure.h"

/* Prints "sparsehist: FILE: message". `file` may be NULL. */
void report(const char *file, const char *format, ...) PRINTF_LIKE(2);

void report_warnings(const struct failure *failure, bool is_quiet);

/* Prints the error, or else the warnings, unless that was done. Only the status is left. */
void report_failure(struct failure *failure, bool is_quiet);

/* From any moment. */
double seconds_now(void);

enum stage {
    STAGE_START,
    STAGE_READ,
    STAGE_COUNT,
    STAGE_CURVE,
    STAGE_APPLY,
    STAGE_WRITE,
    STAGES
};

struct stopwatch {
    double latest;
    double seconds[STAGES];
    bool ran[STAGES];
};

void stopwatch_start(struct stopwatch *stopwatch);

void stopwatch_book(struct stopwatch *stopwatch, enum stage stage, double seconds);

/* Books the time since the last lap to `stage`. */
void stopwatch_lap(struct stopwatch *stopwatch, enum stage stage);

/* What --verbose says: where the work ran and how long each stage took. */
void note_run(struct failure *failure, const char *file, const sparsehist_report *run,
              const struct stopwatch *stopwatch);

#endif
