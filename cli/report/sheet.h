/* Named fields, a row of them for each series, as a table, CSV, TSV or JSON. */
#ifndef CLI_REPORT_SHEET_H
#define CLI_REPORT_SHEET_H

#include "io/util/bytes.h"
#include "listing.h"

struct field {
    struct number_text name; /* of a percentile, its number */
    bool is_percentile;
    bool is_count;
    sparsehist_number value; /* of kind NONE if it is undefined */
    sparsehist_type type;
};

/* Zero is empty. Every row has the same fields, of which the first is the channel. */
struct sheet {
    struct bytes fields;
    size_t rows;
    bool has_percentiles; /* JSON has an object for them, even if there are none */
};

void sheet_start_row(struct sheet *sheet, const sparsehist_series *series);

/* A name that is a number is that of a percentile. */
void sheet_add(struct sheet *sheet, const char *name, sparsehist_number value,
               sparsehist_type type);
void sheet_add_count(struct sheet *sheet, const char *name, uint64_t count);
void sheet_add_real(struct sheet *sheet, const char *name, double value);

/* Of a sheet that has rows, and whose `fields` have not failed. */
void sheet_add_separated(struct buffered_writer *out, const struct sheet *sheet,
                         const struct listing *listing);
void sheet_add_json(struct buffered_writer *out, const struct sheet *sheet);
void sheet_print_table(FILE *stream, const struct sheet *sheet, const struct listing *listing);

#endif
