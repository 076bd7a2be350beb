/* CSV and TSV. Every field is a number or a fixed word, so none needs quoting. */
#include <inttypes.h>

#include "batcher.h"
#include "listing.h"
#include "number.h"
#include "rows.h"

static bool has_channel_column(const struct listing *listing)
{
    return sparsehist_histogram_series_count(listing->histogram) > 1;
}

static void print_header(FILE *stream, const struct listing *listing, char separator)
{
    if (has_channel_column(listing))
        fprintf(stream, "channel%c", separator);
    uint32_t components = sparsehist_histogram_series(listing->histogram, 0)->components;
    for (uint32_t component = 0; component < components; component++)
        fprintf(stream, "%s%c", listing_column_name(listing, component), separator);
    fputs("count\n", stream);
}

static bool print_series(FILE *stream, const struct listing *listing,
                         const sparsehist_series *series, char separator)
{
    struct rows rows;
    if (!rows_select(&rows, series, listing->options->top))
        return false;
    bool has_channel = has_channel_column(listing);
    struct batcher batcher;
    batcher_start(&batcher, stream);
    for (uint64_t position = 0; position < rows.count; position++) {
        uint64_t row = rows_at(&rows, position);
        char *text = batcher_reserve(&batcher);
        if (has_channel) {
            text = put_unsigned(text, series->channel);
            *text++ = separator;
        }
        for (uint32_t component = 0; component < series->components; component++) {
            text = put_number(text, sparsehist_series_value(series, row, component),
                              listing->image->type);
            *text++ = separator;
        }
        text = put_unsigned(text, series->counts[row]);
        *text++ = '\n';
        batcher.end = text;
    }
    batcher_flush(&batcher);
    rows_free(&rows);
    return true;
}

static bool print_separated(FILE *stream, const struct listing *listing, char separator)
{
    if (!listing->options->distinct)
        print_header(stream, listing, separator);
    for (uint32_t i = 0; i < sparsehist_histogram_series_count(listing->histogram); i++) {
        const sparsehist_series *series = sparsehist_histogram_series(listing->histogram, i);
        if (listing->options->distinct)
            fprintf(stream, "%" PRIu64 "\n", series->distinct);
        else if (!print_series(stream, listing, series, separator))
            return false;
    }
    return true;
}

bool print_csv(FILE *stream, const struct listing *listing)
{
    return print_separated(stream, listing, ',');
}

bool print_tsv(FILE *stream, const struct listing *listing)
{
    return print_separated(stream, listing, '\t');
}
