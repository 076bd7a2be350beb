/* A histogram as text. A new format is one file and a row in formats.c. */
#ifndef CLI_REPORT_LISTING_H
#define CLI_REPORT_LISTING_H

#include <stdio.h>

#include "base/labels.h"
#include "options/options.h"

struct listing {
    const struct options *options;
    const sparsehist_histogram *histogram;
    sparsehist_save_options subject; /* which file and pages, and which columns say so */
    struct image_summary summary;    /* of what was counted, for people */
    const struct sheet *sheet;       /* only for a comparison */
};

/* `print` returns false if it runs out of memory. Write errors stay with the stream. */
struct text_format {
    const char *name;
    bool (*print)(FILE *stream, const struct listing *listing);
    sparsehist_text_format saved_as;
    bool holds_one; /* histogram */
};

static inline bool format_has_columns(const struct text_format *format)
{
    return format->saved_as != SPARSEHIST_TEXT_JSON;
}

/* Each ends with a row without a name. */
extern const struct text_format histogram_formats[], statistics_formats[], comparison_formats[];

/* NULL if no format has that name, in any letter case. */
const struct text_format *text_format_named(const struct text_format *formats, const char *name);

bool print_table(FILE *stream, const struct listing *listing);
bool print_svg(FILE *stream, const struct listing *listing);
bool print_gpl(FILE *stream, const struct listing *listing);

/* What --bins and --distinct make of CSV, TSV and JSON. */
bool print_summary(FILE *stream, const struct listing *listing);

static inline bool listing_follows_another(const struct listing *listing)
{
    return listing->subject.flags & SPARSEHIST_SAVE_NO_HEADER;
}

struct channel_name listing_series_name(const struct listing *listing,
                                        const sparsehist_series *series);
void print_table_title(FILE *stream, const struct listing *listing);
void buffered_start_on(struct buffered_writer *out, FILE *stream);

#endif
