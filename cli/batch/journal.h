/* What is said of each file: its messages, its line of --report or of a dry run, and the totals. */
#ifndef CLI_BATCH_JOURNAL_H
#define CLI_BATCH_JOURNAL_H

#include <stdio.h>

#include "files.h"
#include "report/progress.h"

struct journal {
    const struct options *options;
    struct progress *progress;
    FILE *report;
    int report_error;
    double start;
    uint64_t totals[OUTCOMES];
    unsigned cause; /* of the latest file that failed */
};

struct entry {
    const char *input;
    const char *output; /* NULL unless the file has one of its own */
    enum outcome outcome;
    const struct failure *failure;
    bool is_one_of_many;
};

bool journal_open(struct journal *journal, const struct options *options, struct progress *progress,
                  struct failure *failure);
void journal_record(struct journal *journal, const struct entry *entry);

/* Adds to the report alone the file at which the whole run failed. */
void journal_note_stop(struct journal *journal, const char *input, const struct failure *failure);
void journal_summarize(const struct journal *journal);

/* Accepts a zeroed one. */
void journal_close(struct journal *journal, struct failure *failure);

#endif
