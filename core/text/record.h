/* One row of CSV, and its fields. */
#ifndef SPARSEHIST_TEXT_RECORD_H
#define SPARSEHIST_TEXT_RECORD_H

#include "text/scanner.h"

#define SEPARATORS "\t;,|"
#define MAX_RECORD_LENGTH 32768
#define MAX_FIELDS 64

struct record {
    uint64_t line;
    char text[MAX_RECORD_LENGTH + 1];
    const char *fields[MAX_FIELDS]; /* without their quotes and the spaces around them */
    unsigned field_count;           /* up to the last that is not empty */
    char parts[MAX_RECORD_LENGTH + 1];
};

/* A quote opens a field after any of `separators`. False at the end, or after a failure. */
bool record_read(struct record *record, struct scanner *scanner, const char *separators);

/* False if it has more than MAX_FIELDS. */
bool record_split(struct record *record, char separator);

#endif
