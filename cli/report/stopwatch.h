/* The time that each stage takes, for --verbose. */
#ifndef CLI_REPORT_STOPWATCH_H
#define CLI_REPORT_STOPWATCH_H

#include "messages.h"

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

void stopwatch_add(struct stopwatch *stopwatch, enum stage stage, double seconds);

/* Adds the time since the last lap to `stage`. */
void stopwatch_lap(struct stopwatch *stopwatch, enum stage stage);

/* What --verbose says: where the work ran and how long each stage took. */
void note_run(struct failure *failure, const char *file, const sparsehist_report *run,
              const struct stopwatch *stopwatch);

#endif
