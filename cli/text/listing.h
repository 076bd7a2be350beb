/* A histogram as text. A new format is one file and a row in listing.c. */
#ifndef CLI_LISTING_H
#define CLI_LISTING_H

#include <stdio.h>

#include "options.h"

struct listing {
    const struct options *options;
    const struct image *image;
    const sparsehist_histogram *histogram;
};

/* `print` returns false if it runs out of memory. Write errors stay with the stream. */
struct text_format {
    const char *name;
    bool (*print)(FILE *stream, const struct listing *listing);
};

bool print_table(FILE *stream, const struct listing *listing);
bool print_csv(FILE *stream, const struct listing *listing);
bool print_tsv(FILE *stream, const struct listing *listing);
bool print_json(FILE *stream, const struct listing *listing);

/* NULL if no format has that name, in any letter case. */
const struct text_format *text_format_named(const char *name);

/* The heading of one component of a value: its channel's name in a colour, otherwise "value". */
const char *listing_column_name(const struct listing *listing, uint32_t component);

#endif
