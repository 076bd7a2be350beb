/* One row of CSV, and its fields. */
#ifndef SPARSEHIST_TEXT_RECORD_H
#define SPARSEHIST_TEXT_RECORD_H

#include "scanner.h"

#define SEPARATORS "\t;,|"
#define LONGEST_RECORD 32768
#define MOST_FIELDS 64

struct record {
    uint64_t line;
    char text[LONGEST_RECORD + 1];
    const char *fields[MOST_FIELDS]; /* without their quotes and the spaces around them */
    unsigned field_count;            /* up to the last that is not empty */
    char parts[LONGEST_RECORD + 1];
};

/* A quote opens a field after any of `separators`. False at the end, or after a failure. */
bool record_read(struct record *record, struct scanner *scanner, const char *separators);

/* False if it has more than MOST_FIELDS. */
bool record_split(struct record *record, char separator);

#endif
