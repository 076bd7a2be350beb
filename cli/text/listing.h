/* A histogram as text. A new format is one file and a row in listing.c. */
#ifndef CLI_LISTING_H
#define CLI_LISTING_H

#include <stdio.h>

#include "bytes.h"
#include "options.h"

struct listing {
    const struct options *options;
    const uint32_t *channels; /* that were chosen */
    size_t channel_count;
    bool names_pages; /* the file has several histograms, or may have */
    bool names_channels;
    bool follows_another;

    const struct image *image;
    const sparsehist_histogram *histogram;
    const uint64_t *pages; /* that were counted, from 1; if they are named */
    uint64_t page_count;
};

/* `print` returns false if it runs out of memory. Write errors stay with the stream. */
struct text_format {
    const char *name;
    bool (*print)(FILE *stream, const struct listing *listing);
    bool has_columns;
};

bool print_table(FILE *stream, const struct listing *listing);
bool print_csv(FILE *stream, const struct listing *listing);
bool print_tsv(FILE *stream, const struct listing *listing);
bool print_json(FILE *stream, const struct listing *listing);

enum {
    TEXT_FORMATS = 4
};

extern const struct text_format histogram_formats[TEXT_FORMATS], statistics_formats[TEXT_FORMATS];

/* NULL if no format has that name, in any letter case. */
const struct text_format *text_format_named(const struct text_format formats[TEXT_FORMATS],
                                            const char *name);

/* The heading of one component of a value: its channel's name in a colour, otherwise "value". */
struct channel_name listing_column_name(const struct listing *listing, uint32_t component);

struct channel_name listing_series_name(const struct listing *listing,
                                        const sparsehist_series *series);

/* How each format says which file and pages are listed. For CSV, the start of every row. */
struct bytes listing_lead(const struct listing *listing, char separator);
void print_json_subject(FILE *stream, const struct listing *listing);
void print_table_title(FILE *stream, const struct listing *listing);

#endif
